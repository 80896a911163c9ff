import { Agent, FormData, request } from 'undici';
import { codeOf, messageOf, StagewatchError } from '../core/model/errors.js';
import { isJsonObject, type JsonObject, textOrNull, tryParseJson } from '../core/model/json.js';
import { MINUTE } from '../core/model/units.js';
import { VERSION } from '../core/model/version.js';
import { firstLine } from '../core/model/wording.js';
import { basicAuthorization, credentialsFor } from '../runtime/credentials.js';
import { DEFAULT_SPACE } from './objects.js';

export interface KibanaOptions {
  url: string;
  space: string;
  apiKey?: string | undefined;
  username?: string | undefined;
  password?: string | undefined;
  /** PEM text. */
  ca?: string | undefined;
}

export interface Answer {
  status: number;
  body: JsonObject;
  /** Why Kibana said no; null if it did not. */
  refusal: string | null;
}

const TIMEOUT_MS = MINUTE;
const MOST_ANSWER_BYTES = 8 * 1024 * 1024;

/** Returns Kibana's answers, refusals included. Throws if Kibana cannot be reached or rejects the credentials. */
export class KibanaClient {
  readonly space: string;
  /** The space's address, without credentials. */
  readonly location: string;
  private readonly headers: Record<string, string>;
  private readonly dispatcher: Agent;

  constructor(options: KibanaOptions) {
    const { origin, pathname } = new URL(options.url);
    // An address copied from the browser goes on to name a space and an app.
    const [, basePath = '', inUrl] = /^(.*?)(?:\/s\/([\w-]+))?(?:\/app\/.*|\/*)$/.exec(pathname) ?? [];
    this.space = options.space === DEFAULT_SPACE ? (inUrl ?? DEFAULT_SPACE) : options.space;
    this.location = origin + basePath + (this.space === DEFAULT_SPACE ? '' : `/s/${this.space}`);
    this.headers = { 'kbn-xsrf': 'true', 'user-agent': `stagewatch/${VERSION}`, ...authorizationOf(options) };
    this.dispatcher = new Agent({ connect: { ca: options.ca }, maxResponseSize: MOST_ANSWER_BYTES });
  }

  send(method: 'GET' | 'POST' | 'PUT', path: string, body?: object): Promise<Answer> {
    return this.exchange(method, path, body && JSON.stringify(body));
  }

  upload(path: string, filename: string, text: string): Promise<Answer> {
    const form = new FormData();
    form.set('file', new Blob([text]), filename);
    return this.exchange('POST', path, form);
  }

  close(): Promise<void> {
    return this.dispatcher.destroy();
  }

  private async exchange(method: string, path: string, payload?: string | FormData): Promise<Answer> {
    const { location, dispatcher } = this;
    let status: number, text: string;
    try {
      const response = await request(location + path, {
        method,
        dispatcher,
        body: payload,
        headers: {
          ...this.headers,
          ...(typeof payload === 'string' && { 'content-type': 'application/json' }),
        },
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      [status, text] = [response.statusCode, await response.body.text()];
    } catch (cause) {
      const detail = messageOf(cause);
      const fix = /cert|self.signed/i.test(`${detail} ${codeOf(cause) ?? ''}`)
        ? 'Name its CA with --kibana-ca-file.'
        : 'Check that it is running, and check --url.';
      const message = `Cannot reach Kibana at ${location}: ${detail}. ${fix}`;
      throw new StagewatchError('unavailable', message, { cause });
    }

    const body = tryParseJson(text);
    if (status === 401) {
      const fix = 'Set STAGEWATCH_KIBANA_API_KEY, or STAGEWATCH_KIBANA_USERNAME and _PASSWORD.';
      throw new StagewatchError('unavailable', `Kibana at ${location} refused the credentials (401). ${fix}`);
    }
    if (!isJsonObject(body) || (status >= 300 && status < 400)) throw this.notKibana(status);
    const reason = firstLine(textOrNull(body.message) ?? textOrNull(body.error) ?? 'no reason given', 500);
    return { status, body, refusal: status < 300 ? null : `${reason.replace(/\.$/, '')} (${status})` };
  }

  /** The error for an answer that is not from Kibana's API, such as a login form, a proxy or Elasticsearch. */
  notKibana(status: number): StagewatchError {
    const fix =
      status >= 500 ? 'Check that it is ready.' : "Check --url, which must include Kibana's base path.";
    const message = `${this.location} answered ${status}, and not as Kibana does. ${fix}`;
    return new StagewatchError('unavailable', message);
  }
}

function authorizationOf({ url, apiKey, ...given }: KibanaOptions): Record<string, string> {
  return apiKey === undefined
    ? basicAuthorization(credentialsFor(url, given))
    : { authorization: `ApiKey ${apiKey}` };
}

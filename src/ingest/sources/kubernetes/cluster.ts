import { type IncomingMessage, request as httpRequest } from 'node:http';
import { request as httpsRequest, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import type { V1ListMeta, V1Pod } from '@kubernetes/client-node';
import { messageOf, StagewatchError } from '../../../core/model/errors.js';
import { isJsonObject, textOrNull, tryParseJson } from '../../../core/model/json.js';
import type { Clock } from '../../../runtime/clock.js';
import { Credentials } from './credentials.js';

export type Resource = 'pods' | 'events';
export type Query = Record<string, string | undefined>;

interface List<Item> {
  items: Item[];
  metadata?: V1ListMeta;
}

const HEADERS_TIMEOUT_MS = 10_000;
const SILENCE_CHECK_MS = 1000;

export class ClusterError extends StagewatchError {
  constructor(
    readonly status: number | null,
    message: string,
    cause?: unknown,
  ) {
    super('unavailable', message, { cause });
  }
}

/** The pods and Events of one namespace. The requests are our own, because the client's log and watch helpers hide errors. */
export class Cluster {
  readonly namespace: string;
  private readonly credentials: Credentials;
  private readonly server: string;

  constructor(namespace: string | undefined, clock: Clock) {
    this.credentials = new Credentials(clock);
    this.server = this.credentials.server.replace(/\/$/, '');
    this.namespace = namespace ?? this.credentials.namespace;
  }

  async list<Item>(resource: Resource, query: Query, stop: AbortSignal): Promise<List<Item>> {
    return JSON.parse(await text(await this.open(resource, query, stop, HEADERS_TIMEOUT_MS))) as List<Item>;
  }

  /** Null if there is no pod of that name. */
  async pod(name: string, stop: AbortSignal): Promise<V1Pod | null> {
    try {
      return JSON.parse(await text(await this.open(`pods/${name}`, {}, stop, HEADERS_TIMEOUT_MS))) as V1Pod;
    } catch (error) {
      if (error instanceof ClusterError && error.status === 404) return null;
      throw error;
    }
  }

  /** The body of a 200, which is destroyed with an error once it has been silent for `silenceMs`. */
  async open(path: string, query: Query, stop: AbortSignal, silenceMs: number): Promise<IncomingMessage> {
    const url = new URL(`${this.server}/api/v1/namespaces/${encodeURIComponent(this.namespace)}/${path}`);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, value);

    let response: IncomingMessage;
    try {
      response = await send(url, { ...(await this.credentials.requestOptions()), signal: stop }, silenceMs);
    } catch (cause) {
      const message = `Cannot reach the Kubernetes API at ${this.server}: ${messageOf(cause)}. Check KUBECONFIG and the cluster.`;
      throw new ClusterError(null, message, cause);
    }
    if (response.statusCode === 200) return response;
    if (response.statusCode === 401) this.credentials.renew();
    throw this.refusal(path, response.statusCode ?? 0, await text(response).catch(() => ''));
  }

  private refusal(path: string, status: number, body: string): ClusterError {
    const answer = tryParseJson(body);
    const detail = ((isJsonObject(answer) ? textOrNull(answer.message) : null) ?? body).slice(0, 400).trim();
    const fixes: Record<number, string> = {
      401: ' Renew the credentials in KUBECONFIG.',
      403:
        path === 'events'
          ? ` Logs are followed all the same. Grant list and watch on events in ${this.namespace}.`
          : ` Grant get, list and watch on pods, and get on pods/log, in ${this.namespace}.`,
    };
    return new ClusterError(
      status,
      `The Kubernetes API answered ${status}: ${messageOf({ message: detail })}.${fixes[status] ?? ''}`,
    );
  }
}

export class SilenceError extends Error {}

function send(url: URL, options: RequestOptions, silenceMs: number): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const request = (url.protocol === 'http:' ? httpRequest : httpsRequest)(url, options);
    const timer = setTimeout(
      () => request.destroy(new Error('it did not answer in time')),
      HEADERS_TIMEOUT_MS,
    );
    request.on('close', () => clearTimeout(timer));
    request.on('error', reject);
    request.on('response', (response) => {
      clearTimeout(timer);
      destroyWhenSilent(response, silenceMs);
      // Whoever reads the body meets its error. Until then it must not go unhandled.
      response.on('error', () => undefined);
      resolve(response);
    });
    request.end();
  });
}

/** A body that waits for its reader is not silent, and neither is one that a busy process has not looked at. */
function destroyWhenSilent(response: IncomingMessage, silenceMs: number): void {
  const { socket } = response;
  let [bytesRead, silentMs] = [socket.bytesRead, 0];
  const timer = setInterval(() => {
    const isSilent = socket.bytesRead === bytesRead && response.readableLength === 0;
    [bytesRead, silentMs] = [socket.bytesRead, isSilent ? silentMs + SILENCE_CHECK_MS : 0];
    if (silentMs >= silenceMs) response.destroy(new SilenceError('it went silent'));
  }, SILENCE_CHECK_MS).unref();
  response.on('close', () => clearInterval(timer));
}

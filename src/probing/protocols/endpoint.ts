import { codeOf, messageOf } from '../../core/model/errors.js';
import { tryParseJson } from '../../core/model/json.js';
import type { FailureClass } from '../../core/model/measurements.js';
import { SECOND } from '../../core/model/units.js';
import { VERSION } from '../../core/model/version.js';
import { firstLine, spokenBytes } from '../../core/model/wording.js';
import { MASK, maskSecrets } from '../../core/parse/secrets.js';
import { basicAuthorization, credentialsFor } from '../../runtime/credentials.js';
import type { Endpoint, Reply, Target } from '../probes.js';
import { type Connection, Connections, type Connector } from './connections.js';
import { type Body, exchange } from './exchange.js';
import { type Dialect, dialectOf, errorIn, NO_COUNTS } from './protocols.js';
import { ReplyReader } from './reply-reader.js';

const RESETS = ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET', 'UND_ERR_RES_CONTENT_LENGTH_MISMATCH'];
const MOST_QUOTED_CHARS = 16_384;
const SHORTEST_SECRET = 4;
/** Triton's word for a model that may give many replies, as vLLM's do. Its /infer refuses them. */
const DECOUPLED = /decoupled/;
const HINTS: [refusal: RegExp, hint: string][] = [
  [DECOUPLED, 'Such a model is served at /generate, in place of /infer'],
  [/ignore_eos/, 'Leave that field out with --no-ignore-eos, or "ignore_eos": false'],
];
const PLAIN_HEADERS = /^(?:accept|content-type|host|user-agent)$/;

/** An inference server. Redirects are not followed, and a request that reached it is not sent again. */
export class HttpEndpoint implements Endpoint {
  url: URL;
  private dialect: Dialect;
  private readonly headers: Record<string, string>;
  private readonly secrets: string[];
  private readonly connections: Connections;

  constructor(
    private readonly target: Target,
    connector?: Connector,
  ) {
    this.url = new URL(target.url);
    this.dialect = dialectOf(target);
    this.connections = new Connections(target, connector);
    const credentials = credentialsFor(this.url);
    this.headers = {
      'content-type': 'application/json',
      'user-agent': `stagewatch/${VERSION}`,
      ...basicAuthorization(credentials),
      ...target.headers,
    };
    const given = Object.entries(this.headers).flatMap(([name, value]) =>
      PLAIN_HEADERS.test(name) ? [] : [value, value.replace(/^\S+ +/, '')],
    );
    const query = [...this.url.searchParams.values()].flatMap((value) => [value, encodeURIComponent(value)]);
    this.secrets = [...given, ...query, credentials?.password || (credentials?.username ?? '')].filter(
      ({ length }) => length >= SHORTEST_SECRET,
    );
  }

  async send(prompt: string, onText: () => void): Promise<Reply> {
    const { url, target } = this;
    const reply = await this.sendOn(this.connections.take(), prompt, onText);
    if (reply.failure?.class !== 'status' || !DECOUPLED.test(reply.failure.reason)) return reply;
    if (target.fallback_url === null || url.href === target.fallback_url) return reply;
    this.url = new URL(target.fallback_url);
    this.dialect = dialectOf({ ...target, url: target.fallback_url });
    return this.send(prompt, onText);
  }

  close(): void {
    this.connections.close();
  }

  /** A healthy server closes idle connections, and a request can cross the close. It is then sent once more, on a new one. */
  private async sendOn(first: Connection, prompt: string, onText: () => void): Promise<Reply> {
    const { connections } = this;
    const { timeout_s } = this.target;
    let connection = first;
    const timer = setTimeout(() => connections.drop(connection), timeout_s * SECOND);
    const head: { status: number | null; hasBegun: boolean } = { status: null, hasBegun: false };
    const request = {
      path: this.url.pathname + this.url.search,
      headers: this.headers,
      body: JSON.stringify(this.dialect.body(prompt)),
    };
    const onHead = (status: number, type: string): Body<Reply> => {
      head.status = status;
      return status < 300
        ? this.replyBody(status, type.includes('event-stream'), onText)
        : this.refusalBody(status);
    };
    const attempt = async (): Promise<Reply> => {
      try {
        const reply = await exchange(connection.client, request, onHead, () => (head.hasBegun = true));
        connections.release(connection);
        return reply;
      } catch (error) {
        const { status } = head;
        if (!connections.isOpen(connection))
          return this.failed(status, 'timeout', `no whole reply within ${timeout_s} s`);
        connections.drop(connection);
        const [kind, reason] = this.classOf(error, status);
        if (kind !== 'reset' || head.hasBegun || !connection.isReused)
          return this.failed(status, kind, reason);
        connection = connections.connect();
        return { ...(await attempt()), wasResent: true };
      }
    };
    return attempt().finally(() => clearTimeout(timer));
  }

  private replyBody(status: number, isStream: boolean, onText: () => void): Body<Reply> {
    const reader = new ReplyReader(this.dialect, isStream || this.target.stream, onText);
    return {
      push: (chunk) => {
        reader.push(chunk);
        return reader.failure === null;
      },
      end: () => {
        const reply = reader.end();
        return reply.failure === null
          ? { ...reply, status }
          : this.failed(status, reply.failure.class, reply.failure.reason);
      },
    };
  }

  private refusalBody(status: number): Body<Reply> {
    const chunks: Buffer[] = [];
    return {
      push: (chunk) => chunks.push(chunk) > 0,
      end: () => {
        const text = Buffer.concat(chunks).toString();
        const detail =
          status < 400 ? 'redirects are not followed' : (errorIn(tryParseJson(text)) ?? text.trim());
        const hint = HINTS.find(([pattern]) => pattern.test(detail))?.[1];
        return this.failed(status, 'status', `status ${status}${detail && `: ${detail}`}`, hint);
      },
    };
  }

  private classOf(error: unknown, status: number | null): [FailureClass, string] {
    const code = codeOf(error) ?? '';
    if (status !== null && status >= 300) return ['status', `status ${status}`];
    if (code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE')
      return ['too_large', `the reply is over ${spokenBytes(this.target.most_reply_bytes)}`];
    if (code === 'UND_ERR_HEADERS_OVERFLOW') return ['too_large', "the reply's headers are too long"];
    if (status !== null) return ['cut', 'the connection closed within the reply'];
    if (code === 'ECONNREFUSED') return ['refused', `connection refused by ${this.url.host}`];
    if (RESETS.includes(code)) return ['reset', 'the connection was reset before any reply'];
    if ((error as Error).name === 'HTTPParserError') return ['malformed', 'the reply is not HTTP'];
    return ['unreachable', `cannot reach ${this.url.host}: ${messageOf(error)}`];
  }

  /** A server may echo what it was sent, credentials included. */
  private failed(status: number | null, kind: FailureClass, said: string, hint?: string): Reply {
    const clean = this.secrets
      .reduce((text, secret) => text.replaceAll(secret, MASK), said)
      .slice(0, MOST_QUOTED_CHARS);
    const reason = firstLine(maskSecrets(clean).replace(/\s+/g, ' ')).replace(/\.$/, '');
    return {
      ...NO_COUNTS,
      failure: { class: kind, reason: hint === undefined ? reason : `${reason}. ${hint}` },
      status,
      choices: null,
    };
  }
}

import { unescape } from 'node:querystring';
import { Client, type Dispatcher } from 'undici';
import { codeOf, messageOf } from '../model/errors.js';
import { tryParseJson } from '../model/json.js';
import type { FailureClass } from '../model/measurements.js';
import type { Endpoint, Reply, Target } from '../model/probes.js';
import { VERSION } from '../model/version.js';
import { firstLine, spokenBytes } from '../model/wording.js';
import { MASK, maskSecrets } from '../parse/secrets.js';
import { dialectOf, errorIn, type Dialect } from './protocols.js';
import { ReplyReader } from './reply-reader.js';

const RESETS = ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET', 'UND_ERR_RES_CONTENT_LENGTH_MISMATCH'];
const MOST_QUOTED_CHARS = 16_384;
const SHORTEST_SECRET = 4;
const PLAIN_HEADERS = /^(?:accept|content-type|host|user-agent)$/;

/** An inference server. Each request in flight has a connection of its own, which the next one reuses. No redirect is followed. */
export class HttpEndpoint implements Endpoint {
  private readonly url: URL;
  private readonly dialect: Dialect;
  private readonly headers: Record<string, string>;
  private readonly secrets: string[];
  private readonly clients = new Set<Client>();
  private readonly idle: Client[] = [];

  constructor(private readonly target: Target) {
    this.url = new URL(target.url);
    this.dialect = dialectOf(target);
    const [user, password] = [unescape(this.url.username), unescape(this.url.password)];
    this.headers = {
      'content-type': 'application/json',
      'user-agent': `stagewatch/${VERSION}`,
      ...(user + password !== '' && {
        authorization: `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`,
      }),
      ...target.headers,
    };
    const given = Object.entries(this.headers).flatMap(([name, value]) =>
      PLAIN_HEADERS.test(name) ? [] : [value, value.replace(/^\S+ +/, '')],
    );
    const query = [...this.url.searchParams.values()].flatMap((value) => [value, encodeURIComponent(value)]);
    this.secrets = [...given, ...query, password || user].filter(({ length }) => length >= SHORTEST_SECRET);
  }

  async send(prompt: string, onText: () => void): Promise<Reply> {
    const { timeout_s } = this.target;
    const client = this.idle.pop() ?? this.connect();
    // Unlike an abort signal, this also ends a request that is still connecting.
    const timer = setTimeout(() => this.drop(client), timeout_s * 1000);
    let status: number | null = null;
    try {
      const response = await client.request({
        method: 'POST',
        path: this.url.pathname + this.url.search,
        headers: this.headers,
        body: JSON.stringify(this.dialect.body(prompt)),
      });
      status = response.statusCode;
      const reply = await (status < 300 ? this.read(response, onText) : this.readRefusal(response));
      if (this.clients.has(client)) this.idle.push(client);
      return reply;
    } catch (error) {
      const isLate = !this.clients.has(client);
      this.drop(client);
      if (isLate) return this.failed(status, 'timeout', `no whole reply within ${timeout_s} s`);
      return this.failed(status, ...this.classOf(error, status));
    } finally {
      clearTimeout(timer);
    }
  }

  close(): void {
    for (const client of this.clients) this.drop(client);
    this.idle.length = 0;
  }

  private connect(): Client {
    const { ca, timeout_s, most_reply_bytes } = this.target;
    const client = new Client(this.url.origin, {
      headersTimeout: 0,
      bodyTimeout: 0,
      maxResponseSize: most_reply_bytes,
      connect: { ca: ca ?? undefined, timeout: Math.ceil(timeout_s * 1000) + 2000 },
    });
    this.clients.add(client);
    return client;
  }

  private drop(client: Client): void {
    if (this.clients.delete(client)) void client.destroy();
  }

  private async read(
    { statusCode: status, headers, body }: Dispatcher.ResponseData,
    onText: () => void,
  ): Promise<Reply> {
    const type = String(headers['content-type']);
    const reader = new ReplyReader(
      this.dialect,
      type.includes('event-stream') || (this.target.stream && !type.includes('json')),
      onText,
    );
    for await (const chunk of body) {
      reader.push(chunk as Buffer);
      if (reader.failure !== null) break;
    }
    const reply = reader.end();
    return reply.failure === null
      ? { ...reply, status }
      : this.failed(status, reply.failure.class, reply.failure.reason);
  }

  private async readRefusal({ statusCode: status, body }: Dispatcher.ResponseData): Promise<Reply> {
    const text = await body.text().catch(() => '');
    const detail = status < 400 ? 'redirects are not followed' : (errorIn(tryParseJson(text)) ?? text.trim());
    return this.failed(status, 'status', `status ${status}${detail && `: ${detail}`}`);
  }

  private classOf(error: unknown, status: number | null): [FailureClass, string] {
    const code = codeOf(error) ?? '';
    if (code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE')
      return ['too_large', `the reply is over ${spokenBytes(this.target.most_reply_bytes)}`];
    if (status !== null) return ['cut', 'the connection closed within the reply'];
    if (code === 'ECONNREFUSED') return ['refused', `connection refused by ${this.url.host}`];
    if (RESETS.includes(code)) return ['reset', 'the connection was reset before any reply'];
    if ((error as Error).name === 'HTTPParserError') return ['malformed', 'the reply is not HTTP'];
    return ['unreachable', `cannot reach ${this.url.host}: ${messageOf(error)}`];
  }

  /** A server may echo what it was sent, credentials included. */
  private failed(status: number | null, kind: FailureClass, said: string): Reply {
    const clean = this.secrets
      .reduce((text, secret) => text.replaceAll(secret, MASK), said)
      .slice(0, MOST_QUOTED_CHARS);
    const reason = firstLine(maskSecrets(clean).replace(/\s+/g, ' ')).replace(/\.$/, '');
    return {
      failure: { class: kind, reason },
      status,
      input_tokens: null,
      output_tokens: null,
      choices: null,
    };
  }
}

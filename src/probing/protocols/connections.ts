import { once } from 'node:events';
import { buildConnector, Client } from 'undici';
import { SECOND } from '../../core/model/units.js';
import type { Target } from '../probes.js';

export type Connector = buildConnector.connector;

export interface Connection {
  client: Client;
  /** The last reply on its socket was a stream. False for a new socket. */
  hasStreamed: boolean;
}

/** A server that hangs up after a stream does so at once. This leaves room for a busy machine. */
const HANG_UP_MS = 500;

/** One connection for each request in flight, which the next one reuses. */
export class Connections {
  private readonly open = new Set<Connection>();
  private readonly idle: Connection[] = [];
  /** Some servers, such as llama.cpp's, hang up after every stream without saying that they will. */
  private afterStreams: 'unknown' | 'stays' | 'hangs up' = 'unknown';

  private readonly connector: Connector;

  constructor(
    private readonly target: Target,
    connector?: Connector,
  ) {
    const { ca, timeout_s } = target;
    this.connector =
      connector ??
      buildConnector({ ca: ca ?? undefined, timeout: Math.ceil(timeout_s * SECOND) + 2 * SECOND });
  }

  take(): Connection {
    const connection = this.idle.pop() ?? this.connect();
    if (!connection.hasStreamed || this.afterStreams !== 'hangs up') return connection;
    this.drop(connection);
    return this.take();
  }

  release(connection: Connection, hasStreamed: boolean): void {
    if (connection.hasStreamed && this.afterStreams === 'unknown') this.afterStreams = 'stays';
    connection.hasStreamed = hasStreamed;
    if (this.isOpen(connection)) this.idle.push(connection);
  }

  /** Whether a reset may only mean that the server closes its connection after each stream. */
  mayHaveHungUp({ hasStreamed }: Connection): boolean {
    return hasStreamed && this.afterStreams !== 'stays';
  }

  /** Whether the server closes after each stream. It finds out by leaving idle a connection that has just streamed. */
  async hangsUp({ client }: Connection): Promise<boolean> {
    if (this.afterStreams === 'hangs up') return true;
    const isGone =
      !client.stats.connected ||
      (await once(client, 'disconnect', { signal: AbortSignal.timeout(HANG_UP_MS) }).then(
        () => true,
        () => false,
      ));
    this.afterStreams = isGone ? 'hangs up' : 'stays';
    return isGone;
  }

  isOpen(connection: Connection): boolean {
    return this.open.has(connection);
  }

  /** Unlike an abort signal, this also ends a request that is still connecting. */
  drop(connection: Connection): void {
    if (this.open.delete(connection)) void connection.client.destroy();
  }

  close(): void {
    for (const connection of this.open) this.drop(connection);
    this.idle.length = 0;
  }

  connect(): Connection {
    const { url, most_reply_bytes } = this.target;
    const client = new Client(new URL(url).origin, {
      headersTimeout: 0,
      bodyTimeout: 0,
      maxResponseSize: most_reply_bytes,
      connect: this.connector,
    });
    const connection = { client, hasStreamed: false };
    client.on('connect', () => (connection.hasStreamed = false));
    this.open.add(connection);
    return connection;
  }
}

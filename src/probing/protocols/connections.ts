import { buildConnector, Client } from 'undici';
import { SECOND } from '../../core/model/units.js';
import type { Target } from '../probes.js';

export type Connector = buildConnector.connector;

export interface Connection {
  client: Client;
  /** Its socket has carried a reply before. */
  isReused: boolean;
}

/** One connection for each request in flight, which the next one reuses. */
export class Connections {
  private readonly open = new Set<Connection>();
  private readonly idle: Connection[] = [];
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
    return this.idle.pop() ?? this.connect();
  }

  release(connection: Connection): void {
    connection.isReused = true;
    if (this.isOpen(connection)) this.idle.push(connection);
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
    const connection = { client, isReused: false };
    client.on('connect', () => (connection.isReused = false));
    this.open.add(connection);
    return connection;
  }
}

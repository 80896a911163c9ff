import type { PushedStream } from '../model/source.js';
import type { Store } from '../model/store.js';
import type { Metrics, Tracer } from '../model/telemetry.js';
import type { Changes } from './changes.js';
import type { Monitor } from './monitor.js';
import type { ProbeQueue } from './probe-queue.js';
import type { Pushes } from './pushes.js';
import type { Queries } from './queries.js';
import type { Silences } from './silences.js';

/** All that the HTTP server offers. */
export interface Service {
  store: Store;
  queries: Queries;
  silences: Silences;
  monitor: Monitor;
  changes: Changes;
  metrics: Metrics;
  tracer: Tracer | null;
  /** Null on a read-only replica. */
  writer: Writer | null;
}

export interface Writer {
  pushes: Pushes;
  probes: ProbeQueue;
  /** UTF-8, from text in any encoding that is known. */
  readText: (body: Buffer) => Promise<Buffer>;
  readOtlp: (body: Buffer, encoding: 'json' | 'protobuf') => Promise<PushedStream[]>;
  start: () => Promise<void>;
  stop: () => Promise<void>;
}

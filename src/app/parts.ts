import type { Silences } from '../alerting/silences.js';
import type { Monitor } from '../health/monitor.js';
import type { Pushes } from '../ingest/pushes.js';
import type { PushedStream } from '../ingest/sources/source.js';
import type { ProbeQueue } from '../probing/queue.js';
import type { Queries } from '../query/queries.js';
import type { Changes } from '../runtime/changes.js';
import type { Metrics, Tracer } from '../runtime/tracing.js';
import type { Store } from '../storage/store.js';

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

export { IngestCounters, type LineCounts, type UnknownTrend } from './counters.js';
export { Monitor, type WriterStatus } from './monitor.js';
export type { Status } from './status.js';

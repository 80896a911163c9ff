import { SqliteStore } from './sqlite/store.js';
import { ThreadedWriter } from './sqlite/threaded-writer.js';
import type { BulkWriter, Store } from './store.js';

/** A larger batch outlives the young generation, and collecting it then takes a fifth of the time. */
const REMOTE_BATCH_BYTES = 256 * 1024;

/** A way to write to the store that leaves this thread free. Elasticsearch's own way does. */
export function bulkWriterFor(store: Store): BulkWriter {
  if (store instanceof SqliteStore) return new ThreadedWriter(store);
  return {
    mostAtOnce: 1,
    batchBytes: REMOTE_BATCH_BYTES,
    write: (batch) => store.write(batch),
    close: () => Promise.resolve(),
  };
}

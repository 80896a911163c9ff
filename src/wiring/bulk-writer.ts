import type { BulkWriter, Store } from '../model/store.js';
import { SqliteStore } from '../stores/sqlite/store.js';
import { ThreadedWriter } from '../stores/sqlite/threaded-writer.js';

/** A way to write to the store that leaves this thread free. Elasticsearch's own way does. */
export function bulkWriterFor(store: Store): BulkWriter {
  if (store instanceof SqliteStore) return new ThreadedWriter(store);
  return { mostAtOnce: 1, write: (batch) => store.write(batch), close: () => Promise.resolve() };
}

import type { Store } from '../model/store.js';
import { SqliteStore } from '../stores/sqlite/store.js';
import { ThreadedWriter } from '../stores/sqlite/threaded-writer.js';

/** A way to write to the store that leaves this thread free. Elasticsearch's own way does. Closing it leaves the store open. */
export function bulkWriterFor(store: Store): Pick<Store, 'write' | 'close'> {
  if (store instanceof SqliteStore) return new ThreadedWriter(store);
  return { write: (batch) => store.write(batch), close: () => Promise.resolve() };
}

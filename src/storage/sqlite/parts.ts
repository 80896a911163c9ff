import type { Database } from 'better-sqlite3';
import { type Batch, batchWith } from '../../core/model/observations.js';
import { SqliteAlertJournal } from './alert-journal.js';
import { type JournalContext, SqliteJournal } from './journal.js';
import { SqliteOutbox } from './outbox.js';
import { SqliteStore } from './store.js';

/** What shares a connection to a journal's file. */
export interface Parts {
  store: SqliteStore;
  journal: SqliteJournal;
  alertJournal: SqliteAlertJournal;
  outbox: SqliteOutbox | null;
}

/** `outboxBytes` is given where the store is remote. The file then keeps working copies, and no events. */
export function partsOf(database: Database, outboxBytes: number | undefined, context: JournalContext): Parts {
  const store = new SqliteStore(database, context.clock);
  const outbox = outboxBytes === undefined ? null : new SqliteOutbox(database, outboxBytes);
  const keep = (batch: Batch): void => {
    outbox?.append(batch);
    store.writer.apply(
      outbox === null ? batch : batchWith({ observations: batch.observations, records: batch.records }),
    );
  };
  return {
    store,
    outbox,
    journal: new SqliteJournal(database, keep, context),
    alertJournal: new SqliteAlertJournal(database, keep, context.clock),
  };
}

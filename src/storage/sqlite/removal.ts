import type { Database } from 'better-sqlite3';
import type { Removed } from '../store.js';

/** The caller holds the transaction. */
export function removeSubmission(database: Database, key: string): Removed {
  const remove = (rows: string): number => database.prepare(`DELETE FROM ${rows}`).run(key).changes;
  for (const table of ['stages', 'summaries', 'submissions', 'dossiers', 'reviews'])
    remove(`${table} WHERE key = ?`);
  remove("deliveries WHERE alert ->> 'submission' = ?");
  return {
    events: remove('events WHERE submission = ?'),
    alerts: remove("records WHERE kind = 'alert' AND submission = ?"),
    probes: remove("records WHERE kind = 'probe' AND submission = ?"),
  };
}

import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { Database } from 'better-sqlite3';
import type { Cutoffs } from '../store.js';
import { atomically } from './database.js';

const OLD_KEYS = 'SELECT key FROM dossiers WHERE active_ms < @before ORDER BY key LIMIT 500';

/** Each round is one short transaction, and is repeated until its last statement finds nothing. */
const ROUNDS: Record<keyof Cutoffs, string[][]> = {
  events: [
    [
      `DELETE FROM events WHERE rowid IN (
        SELECT rowid FROM events WHERE time_ms < @before AND coalesce(undated_since_ms, 0) < @before LIMIT 5000)`,
    ],
  ],
  timelines: [
    ['stages', 'summaries', 'submissions', 'dossiers'].map(
      (table) => `DELETE FROM ${table} WHERE key IN (${OLD_KEYS})`,
    ),
    ["DELETE FROM records WHERE time_ms < @before AND state NOT IN ('firing', 'active')"],
  ],
};

export async function expire(database: Database, cutoffs: Cutoffs): Promise<void> {
  for (const part of ['events', 'timelines'] as const) {
    const before = cutoffs[part];
    for (const statements of before === undefined ? [] : ROUNDS[part]) {
      for (let deleted = 1; deleted > 0 && database.open;) {
        atomically(database, () => {
          for (const sql of statements) deleted = database.prepare(sql).run({ before }).changes;
        });
        await yieldTurn();
      }
    }
  }
}

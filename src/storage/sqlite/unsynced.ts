import type { Database } from 'better-sqlite3';
import { atomically } from './database.js';

/**
 * One transaction that does not wait for the disk. It survives a kill. A power cut can undo it, together with all that
 * followed, so it suits work that would then be done again.
 */
export function atomicallyUnsynced(database: Database, work: () => void): void {
  database.pragma('synchronous = NORMAL');
  try {
    atomically(database, work);
  } finally {
    database.pragma('synchronous = FULL');
  }
}

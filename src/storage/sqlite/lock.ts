import Sqlite from 'better-sqlite3';
import { codeOf, StagewatchError } from '../../core/model/errors.js';
import type { Clock } from '../../runtime/clock.js';
import { translated } from './faults.js';

/** A service that was told to stop may take this long over it. */
const TIMEOUT_MS = 8000;

/** Keeps other services off a journal, since each would send its alerts. The system lets go when the process ends, however it does. */
export async function lockJournal(
  path: string,
  clock: Clock,
  fix: string = 'Stop it, choose another --data-dir, or give --read-only.',
): Promise<{ close(): void }> {
  const lock = translated(path, () => new Sqlite(`${path}.lock`, { timeout: 0 }));
  const deadline = clock.now() + TIMEOUT_MS;
  while (clock.now() < deadline) {
    try {
      lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
      return lock;
    } catch (error) {
      if (codeOf(error) !== 'SQLITE_BUSY') throw error;
    }
    await clock.sleep(200);
  }
  lock.close();
  throw new StagewatchError('conflict', `Another service is writing to ${path}. ${fix}`);
}

import { existsSync } from 'node:fs';
import { codeOf, messageOf, StagewatchError } from '../../core/model/errors.js';

const AFTER_DAMAGE =
  'The file is damaged. Stop stagewatch, and move the file away with its -wal and -shm files. Then put a backup in its place, or start without one, which reads files and pods from their start.';

/** SQLite notices damage only in the pages that a statement touches. So it is remembered, by path, for the life of the process. */
const damage = new Map<string, string>();

export function noteDamage(path: string, why: string): void {
  damage.set(path, why);
}

/** SQLite goes on writing to a file that has been deleted, and those lines would be lost at the next start. */
function noteIfGone(path: string): void {
  if (path === ':memory:' || damage.has(path) || existsSync(path)) return;
  noteDamage(
    path,
    `The store ${path} was deleted or moved while in use. Stop stagewatch, put the file or a backup in its place, and start it again.`,
  );
}

export function damageOf(path: string): string | null {
  noteIfGone(path);
  return damage.get(path) ?? null;
}

/** Lines that were written to a damaged file would be lost with it, so their senders must keep them. */
export function refuseIfDamaged(path: string): void {
  const why = damageOf(path);
  if (why !== null) throw new StagewatchError('damaged', why);
}

/** For reads at start-up. A service must start on a damaged file, so that it can alert on it. */
export function unlessDamaged<Result>(read: () => Result): Result | null {
  try {
    return read();
  } catch (error) {
    if (error instanceof StagewatchError && error.fault === 'damaged') return null;
    throw error;
  }
}

/** Runs `work`, and turns what SQLite or the file system throws into an error that says what to do. */
export function translated<Result>(path: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    const code = codeOf(cause);
    if (code === null) throw cause;
    if (/^SQLITE_(?:BUSY|FULL|IOERR)|^ENOSPC/.test(code)) {
      const fix = code.includes('BUSY')
        ? 'Wait for the process that is writing to it.'
        : 'Free some space on its disk.';
      throw new StagewatchError('unavailable', `Cannot use ${path}: ${messageOf(cause)}. ${fix}`, { cause });
    }
    const what = `Cannot use ${path} as a store: ${messageOf(cause)}.`;
    if (/^SQLITE_(?:CORRUPT|NOTADB)/.test(code)) {
      noteDamage(path, `${what} ${AFTER_DAMAGE}`);
      refuseIfDamaged(path);
    }
    const fix =
      code === 'ERR_DLOPEN_FAILED'
        ? 'After a change of Node, run `npm rebuild better-sqlite3`.'
        : 'Choose a writable folder with --data-dir.';
    throw new StagewatchError('bad_input', `${what} ${fix}`, { cause });
  }
}

import { closeSync, existsSync, fsyncSync, mkdirSync, openSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite from 'better-sqlite3';
import { codeOf, messageOf, StagewatchError } from '../../core/model/errors.js';
import { isReadOnly, openReadOnly } from './read-only.js';

export interface BackupSummary {
  file: string;
  bytes: number;
  submissions: number;
  events: number;
}

/** SQLite starts a backup again whenever another process writes, so all pages are copied in one step. */
const ALL_PAGES = 2 ** 31 - 1;

/** Copies a store as it was at one moment. It is not upgraded first, so the version that wrote it can open the copy. */
export async function backUp(path: string, file: string): Promise<BackupSummary> {
  const partial = `${file}.${process.pid}.partial`;
  try {
    mkdirSync(dirname(file), { recursive: true });
    const source = isReadOnly(path) ? openReadOnly(path) : new Sqlite(path, { fileMustExist: true });
    await source.backup(partial, { progress: () => ALL_PAGES }).finally(() => source.close());
    const counts = checked(partial);
    const descriptor = openSync(partial, 'r+');
    fsyncSync(descriptor);
    closeSync(descriptor);
    renameSync(partial, file);
    return { file, bytes: statSync(file).size, ...counts };
  } catch (cause) {
    if (codeOf(cause) === null) throw cause;
    throw new StagewatchError('bad_input', `Cannot back ${path} up to ${file}: ${messageOf(cause)}.`, {
      cause,
    });
  } finally {
    if (existsSync(partial)) rmSync(partial);
  }
}

/** A copy of a damaged store must not replace a good backup. */
function checked(path: string): Pick<BackupSummary, 'submissions' | 'events'> {
  const copy = new Sqlite(path);
  try {
    if (copy.pragma('quick_check(1)', { simple: true }) !== 'ok')
      throw new StagewatchError(
        'bad_input',
        'The store is damaged, so no backup was written. Restore an earlier one.',
      );
    const count = (table: string): number =>
      copy.prepare(`SELECT count(*) FROM ${table}`).pluck().get() as number;
    return { submissions: count('submissions'), events: count('events') };
  } finally {
    copy.close();
  }
}

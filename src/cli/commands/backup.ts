import { existsSync, realpathSync, statSync } from 'node:fs';
import { loadSettings } from '../../app/settings/load.js';
import { StagewatchError } from '../../core/model/errors.js';
import { counted, spokenBytes } from '../../core/model/wording.js';
import { embeddedPath, isRemote } from '../../storage/open.js';
import { backUp } from '../../storage/sqlite/backup.js';
import type { Flags } from '../flags.js';
import { print, printJson } from '../output.js';

export async function backup(file: string, flags: Flags): Promise<void> {
  const settings = loadSettings(flags, process.env);
  const path = embeddedPath(settings);
  const refusal = isRemote(settings)
    ? `backup copies the embedded store. For Elasticsearch, take a snapshot of ${settings.index_prefix}-*.`
    : faultOf(path, file, flags.force === true);
  if (refusal !== null) throw new StagewatchError('bad_input', refusal);

  const done = await backUp(path, file);
  await (flags.json === true
    ? printJson(done)
    : print([
        `Copied ${counted(done.submissions, 'submission')} and ${counted(done.events, 'event')} to ${file} (${spokenBytes(done.bytes)}).`,
        'To restore it, copy it into an empty folder as stagewatch.db, and use that as --data-dir.',
      ]));
}

function faultOf(path: string, file: string, mayReplace: boolean): string | null {
  if (!existsSync(path)) return `There is no store at ${path}. Check --data-dir.`;
  // SQLite would apply another store's write-ahead log to the copy.
  if (existsSync(`${file}-wal`))
    return `${file} is a store that is in use, or was not closed. Choose another file.`;
  if (!existsSync(file)) return null;
  if (realpathSync(file) === realpathSync(path)) return `${file} is the store itself. Choose another file.`;
  const stats = statSync(file);
  if (!stats.isFile()) return `${file} is not a file. Give the name of the file to write.`;
  return mayReplace || stats.size === 0 ? null : `${file} exists. Choose another file, or add --force.`;
}

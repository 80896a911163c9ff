import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { loadSettings } from '../../app/settings/load.js';
import { counted, listed } from '../../core/model/wording.js';
import { requireSubmissionRecord } from '../../query/index.js';
import { printable } from '../../runtime/printable.js';
import { isRemote, journalPath } from '../../storage/open.js';
import { openDatabase } from '../../storage/sqlite/database.js';
import { SqliteStore } from '../../storage/sqlite/store.js';
import { withQueries } from '../asking.js';
import type { Flags } from '../flags.js';
import { CHECK_FAILED, print, printJson, tell } from '../output.js';

export function deleteCommand(id: string, flags: Flags): Promise<void> {
  return withQueries(flags, async ({ store }, location) => {
    const { key } = await requireSubmissionRecord(store, id);
    const question = `Delete ${printable(key)} from ${location}, with its events and alerts? [y/N] `;
    if (process.stdin.isTTY && flags.yes !== true && !(await isConfirmed(question))) {
      tell('Nothing was deleted.');
      process.exitCode = CHECK_FAILED;
      return;
    }
    await removeWorkingCopy(key, flags);
    const removed = await store.remove(key);
    const parts = [
      counted(removed.events, 'event'),
      counted(removed.alerts, 'alert'),
      counted(removed.probes, 'probe'),
    ];
    await (flags.json === true
      ? printJson({ submission: key, ...removed })
      : print([`Deleted ${printable(key)}, with ${listed(parts)}.`]));
  });
}

async function isConfirmed(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  // Ctrl-C and Ctrl-D mean no.
  const answer = await terminal.question(question).catch(() => '');
  terminal.close();
  return /^y(?:es)?$/i.test(answer.trim());
}

/** A service that writes to Elasticsearch keeps recent submissions in its journal, and would send their alerts again. */
async function removeWorkingCopy(key: string, flags: Flags): Promise<void> {
  const settings = loadSettings(flags, process.env);
  if (!isRemote(settings) || !existsSync(journalPath(settings))) return;
  const journal = new SqliteStore(openDatabase(journalPath(settings)));
  await journal.remove(key).finally(() => journal.close());
}

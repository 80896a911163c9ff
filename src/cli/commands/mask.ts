import { existsSync } from 'node:fs';
import { loadSettings } from '../../app/settings/load.js';
import { useOwnPatterns } from '../../core/parse/secrets.js';
import type { CopySummary } from '../../storage/copy.js';
import { maskStore } from '../../storage/mask.js';
import { journalPath, openStorage, openStore } from '../../storage/open.js';
import type { StorageSettings } from '../../storage/settings.js';
import type { Flags } from '../flags.js';
import { print, printJson, reportRefusals, tell } from '../output.js';
import { inWords } from './migrate.js';

export async function maskCommand(flags: Flags): Promise<void> {
  const settings = loadSettings(flags, process.env);
  useOwnPatterns(settings.mask_patterns);
  const isDryRun = flags.dryRun === true;
  const hasJournal = existsSync(journalPath(settings));
  const done = await (hasJournal && !isDryRun ? maskWithJournal(settings) : maskAlone(settings, isDryRun));
  reportRefusals(done.refused, 'Elasticsearch', 'mask');
  if (!hasJournal)
    tell(`There is nothing at ${journalPath(settings)}. To mask a service's files, give its --data-dir.`);
  await (flags.json === true
    ? printJson(done)
    : print([`${isDryRun ? 'Found' : 'Masked'} secrets in ${inWords(done)}.`]));
}

async function maskAlone(settings: StorageSettings, isDryRun: boolean): Promise<CopySummary> {
  const store = await openStore(settings, 'existing');
  return maskStore(store, isDryRun).finally(() => store.close());
}

/** A running service would write back what it holds in memory, so this takes its lock. */
async function maskWithJournal(settings: StorageSettings): Promise<CopySummary> {
  const storage = await openStorage(settings);
  try {
    await storage.lock('Stop the service first, or it will store the secrets again.');
    const done = await maskStore(storage.store, false);
    if (storage.outbox !== null) await maskStore(storage.local, false);
    storage.scrub();
    return done;
  } finally {
    await storage.close();
  }
}

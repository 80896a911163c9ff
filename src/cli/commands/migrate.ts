import { existsSync } from 'node:fs';
import { loadSettings } from '../../app/settings/load.js';
import { StagewatchError } from '../../core/model/errors.js';
import { counted } from '../../core/model/wording.js';
import { copyStore, type CopySummary } from '../../storage/copy.js';
import { embeddedPath, isRemote, openStorage, openStore } from '../../storage/open.js';
import type { Flags } from '../flags.js';
import { print, printJson, reportRefusals } from '../output.js';

export async function migrateCommand(flags: Flags): Promise<void> {
  const settings = loadSettings(flags, process.env);
  const path = embeddedPath(settings);
  if (!isRemote(settings)) throw new StagewatchError('bad_input', 'Say where to, with --elasticsearch.');
  if (!existsSync(path))
    throw new StagewatchError('bad_input', `There is no store at ${path}. Check --data-dir.`);

  const from = await openStore(
    { ...settings, elasticsearch: undefined, elasticsearch_cloud_id: undefined },
    'existing',
  );
  const to = await openStorage(settings);
  const show = (text: string): unknown => process.stderr.isTTY && process.stderr.write(`\r${text}\x1b[K`);
  try {
    await to.store.prepare();
    // First, so that whatever a running service adds meanwhile is read again and not skipped.
    to.adoptEmbeddedJournal();
    const done = await copyStore(from, to.store, (progress) => show(inWords(progress))).finally(() =>
      show(''),
    );
    reportRefusals(done.refused, to.store.location, 'migrate');
    const next = `${path} is as it was. Run \`stagewatch serve\` with the same --data-dir and --elasticsearch, and it reads on from there.`;
    await (flags.json === true
      ? printJson(done)
      : print([`Copied ${inWords(done)} to ${to.store.location}.`, next]));
  } finally {
    await Promise.all([from.close(), to.close()]);
  }
}

export function inWords({ events, timelines, records }: CopySummary): string {
  return `${counted(events, 'event')}, ${counted(timelines, 'timeline')} and ${counted(records, 'alert, silence or probe', 'alerts, silences and probes')}`;
}

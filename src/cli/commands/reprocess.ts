import { loadSettings } from '../../app/settings/load.js';
import { counted } from '../../core/model/wording.js';
import { createEngine } from '../../ingest/engine.js';
import { reprocess } from '../../ingest/reprocess.js';
import { systemClock } from '../../runtime/clock.js';
import { openStore, remoteStore } from '../../storage/open.js';
import type { Flags } from '../flags.js';
import { importedAlerts } from '../imported-alerts.js';
import { print, printJson, warn } from '../output.js';

export async function reprocessCommand(flags: Flags): Promise<void> {
  const settings = loadSettings(flags, process.env);
  const engine = createEngine(settings);
  const remote = await remoteStore(settings);
  const store = remote ?? (await openStore(settings, 'existing'));
  const summary = await Promise.resolve(remote?.restartSubmissionRecords())
    .then(() => reprocess(store, engine, systemClock))
    .then(async (read) => ({ ...read, alerts: await importedAlerts(store, settings).explainStored() }))
    .finally(() => store.close());
  const { streams, events, changed, unknown, skipped, alerts } = summary;
  for (const stream of skipped)
    warn(
      `Left ${stream} as it was. Either its first lines have expired, or it mixes two files that begin with the same lines.`,
    );
  const words = `Read ${counted(events, 'event')} of ${counted(streams, 'stream')} again: ${changed} changed, and ${unknown} are still unknown.`;
  const explained =
    alerts === 0 ? [] : [`Gave ${counted(alerts, 'stored alert')} a cause. Nobody was notified.`];
  await (flags.json === true ? printJson(summary) : print([words, ...explained]));
}

import { counted } from '../../model/wording.js';
import { loadSettings } from '../../settings/load.js';
import { reprocess } from '../../usecases/reprocess.js';
import { createEngine } from '../../wiring/engine.js';
import { openStore } from '../../wiring/storage.js';
import type { Flags } from '../flags.js';
import { print, printJson, warn } from '../output.js';

export async function reprocessCommand(flags: Flags): Promise<void> {
  const settings = loadSettings(flags, process.env);
  const engine = createEngine(settings);
  const store = await openStore(settings, 'existing');
  const summary = await reprocess(store, engine).finally(() => store.close());
  const { streams, events, changed, unknown, skipped } = summary;
  for (const stream of skipped)
    warn(`Left ${stream} as it was: two files that begin alike share it, or its first lines have expired.`);
  const words = `Read ${counted(events, 'event')} of ${counted(streams, 'stream')} again: ${changed} changed, and ${unknown} are still unknown.`;
  await (flags.json === true ? printJson(summary) : print([words]));
}

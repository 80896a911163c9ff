import { Batcher } from '../../read/batcher.js';
import { loadSettings } from '../../settings/load.js';
import { inputsAt } from '../../wiring/inputs.js';
import { readInputs } from '../../usecases/read-inputs.js';
import { createEngine } from '../../wiring/engine.js';
import type { Flags } from '../flags.js';
import { printJsonLines, reportFault, warn } from '../output.js';

/** Small, so that events are printed while they are young and cheap to collect. */
const BATCH_BYTES = 64 * 1024;

export async function parse(paths: string[], flags: Flags): Promise<void> {
  const reading = { ...createEngine(loadSettings(flags, process.env)), batcher: new Batcher('events') };
  const observer = { onFault: reportFault, onWarning: warn };
  for await (const { events } of readInputs(inputsAt(paths, reportFault), reading, BATCH_BYTES, observer)) {
    await printJsonLines(events);
  }
}

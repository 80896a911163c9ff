import type { Journal } from '../model/journal.js';
import type { Log } from '../model/source.js';
import type { Store } from '../model/store.js';
import type { LoadedSettings } from '../settings/load.js';
import type { Changes } from '../usecases/changes.js';
import type { ProbeQueue } from '../usecases/probe-queue.js';

export interface ProbeQueueParts {
  settings: LoadedSettings;
  store: Store;
  /** The journal's own copy of the records and dossiers that this process wrote. */
  local: Store;
  journal: Journal;
  changes: Changes;
  log: Log;
}

export function createProbeQueue(parts: ProbeQueueParts): ProbeQueue {
  return { run: () => Promise.resolve(void parts) };
}

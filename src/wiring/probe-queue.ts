import type { Journal } from '../model/journal.js';
import type { Log } from '../model/source.js';
import type { Store } from '../model/store.js';
import type { LoadedSettings } from '../settings/load.js';
import { AutoProbes } from '../usecases/auto-probes.js';
import type { Changes } from '../usecases/changes.js';
import { ProbeQueue } from '../usecases/probe-queue.js';
import type { Vitals } from '../usecases/vitals.js';
import { probeInThread, probePolicy } from './prober.js';

export interface ProbeQueueParts {
  settings: LoadedSettings;
  store: Store;
  /** The journal's own copy of the records and dossiers that this process wrote. */
  local: Store;
  journal: Journal;
  changes: Changes;
  vitals: Vitals;
  log: Log;
}

export function createProbeQueue({ settings, changes, ...parts }: ProbeQueueParts): ProbeQueue {
  const policy = probePolicy(settings);
  const queue = new ProbeQueue({ ...parts, prober: probeInThread, policy, allowed: settings.probe_allow });
  const { probe_auto_url: url, probe_auto_check: check, probe_auto_profile: profile = null } = settings;
  if (url !== undefined) {
    const automatic = new AutoProbes({ ...parts, url, check, profile, queue, policy });
    changes.on('timelines', (timelines) => automatic.consider(timelines));
  }
  return queue;
}

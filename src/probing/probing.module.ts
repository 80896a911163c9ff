import type { LoadedSettings } from '../app/settings/load.js';
import type { IngestCounters } from '../ingest/counters.js';
import type { Log } from '../ingest/sources/source.js';
import type { Changes } from '../runtime/changes.js';
import type { Journal } from '../storage/journal.js';
import type { Store } from '../storage/store.js';
import { AutoProbes } from './auto-probes.js';
import { probeInThread, probePolicy } from './prober.js';
import { ProbeQueue } from './queue.js';

export interface ProbeQueueParts {
  settings: LoadedSettings;
  store: Store;
  /** The journal's own copy of the records and submission records that this process wrote. */
  local: Store;
  journal: Journal;
  changes: Changes;
  counters: IngestCounters;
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

import { existsSync } from 'node:fs';
import { loadSettings } from '../app/settings/load.js';
import type { Settings } from '../app/settings/schema.js';
import type { Batch } from '../core/model/observations.js';
import type { Measurement } from '../core/model/timeline.js';
import { addressOf } from '../probing/plan.js';
import { probeInThread } from '../probing/prober.js';
import type { ProbeKind, ProbeObserver } from '../probing/probes.js';
import { foundNoServer } from '../probing/results.js';
import { batchOfRun, finished, prepareProbe } from '../probing/runs.js';
import { systemClock } from '../runtime/clock.js';
import { journalPath, openStorage, openStore } from '../storage/open.js';
import { hasService } from '../storage/service-heartbeat.js';
import type { Refusal, Store } from '../storage/store.js';
import { importedAlerts } from './imported-alerts.js';
import { CHECK_FAILED, EXIT_CODES, reportRefusals, tell } from './output.js';
import { policyFrom, type ProbeFlags, requestFrom } from './probe-flags.js';

// What `stress` and `profile` share.

export interface Display<Result> extends ProbeObserver {
  /** The last chance to refuse, before the first request. */
  onStart?: () => void;
  onEnd: (result: Result) => Promise<void>;
}

const INTERRUPTED = 130;
const SIGNALS = ['SIGINT', 'SIGTERM'];

/** Measures, shows the result, and stores it. The first Ctrl-C keeps what there is. */
export async function runProbe<Result extends Measurement>(
  kind: ProbeKind,
  url: string,
  flags: ProbeFlags,
  display: Display<Result>,
): Promise<void> {
  const settings = loadSettings(flags, process.env);
  const [request, policy] = [requestFrom(kind, url, flags), policyFrom(settings, flags)];
  addressOf(request, policy);
  const store = await openStore(settings, 'create');
  const stopping = new AbortController();
  // npx passes on the signal that the terminal has also sent, so a second one must not end the process.
  const stop = (): void => stopping.abort();
  try {
    await store.prepare();
    const { plan, run, submission } = await prepareProbe(store, request, policy, systemClock.now());
    display.onStart?.();
    for (const signal of SIGNALS) process.on(signal, stop);
    const result = (await probeInThread(plan, display, stopping.signal)) as Result;

    // Neither a store that is away nor a closed pipe may cost the other copy.
    const storing = storeResult(
      batchOfRun(finished(run, result), submission, systemClock.now()),
      store,
      settings,
    );
    await storing.catch(() => undefined);
    await display.onEnd(result);
    conclude(result);
    reportRefusals(await storing, store.location, 'measure');
  } finally {
    for (const signal of SIGNALS) process.off(signal, stop);
    await store.close();
  }
}

/** A service on the same journal sends the result's alerts. Without one, they are only recorded. */
async function storeResult(batch: Batch, store: Store, settings: Settings): Promise<Refusal[]> {
  const isHandedOver = await handOver(batch, settings);
  const refusals = await store.write(batch);
  await store.refresh();
  const alerts = importedAlerts(store, settings);
  for (const observation of batch.observations) alerts.note(observation);
  if (!isHandedOver) await alerts.record();
  return refusals;
}

async function handOver(batch: Batch, settings: Settings): Promise<boolean> {
  if (!existsSync(journalPath(settings))) return false;
  const storage = await openStorage(settings);
  try {
    if (!hasService(storage.journal, systemClock.now())) return false;
    await storage.journal.commit({ batch });
    return true;
  } finally {
    await storage.close();
  }
}

function conclude(result: Measurement): void {
  for (const note of result.notes) tell(note);
  if (result.state === 'cancelled') {
    tell('Interrupted. What was finished is kept.');
    process.exitCode = INTERRUPTED;
  } else if (result.error !== null) {
    tell(`stagewatch: ${result.error}`);
    process.exitCode = foundNoServer(result) ? EXIT_CODES.unavailable : CHECK_FAILED;
  }
}

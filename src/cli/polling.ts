import { loadSettings } from '../app/settings/load.js';
import { StagewatchError } from '../core/model/errors.js';
import { Queries } from '../query/queries.js';
import { systemClock } from '../runtime/clock.js';
import { openStore } from '../storage/open.js';
import { demoHint, hasOnlyDemoStore } from './demo-store.js';
import type { Flags } from './flags.js';
import { tell, warn } from './output.js';

const LEAST_PAUSE_MS = 500;
/** The pause grows with the last round's time, so that polling cannot keep a slow store busy. */
const PAUSE_RATIO = 4;

/** Repeats `round` until it returns true, or `stop`. The store need not exist yet, and may go away for a while. */
export async function poll(
  flags: Flags,
  round: (queries: Queries) => Promise<boolean>,
  stop: AbortSignal = new AbortController().signal,
): Promise<void> {
  const settings = loadSettings(flags, process.env);
  if (hasOnlyDemoStore(settings)) tell(demoHint(settings));
  let store = await openStore(settings, 'existing');
  try {
    for (let wasAnswered = false, isAway = false; ; wasAnswered = true) {
      const began = systemClock.now();
      try {
        if (await round(new Queries(store, systemClock))) return;
        isAway = false;
      } catch (error) {
        if (!wasAnswered || !(error instanceof StagewatchError) || error.fault !== 'unavailable') throw error;
        if (!isAway) warn(`${error.message} Still trying.`);
        isAway = true;
      }
      if (stop.aborted) return;
      await systemClock.sleep(
        Math.max(LEAST_PAUSE_MS, isAway ? 0 : PAUSE_RATIO * (systemClock.now() - began)),
        stop,
      );
      if (store.location !== ':memory:') continue;
      await store.close();
      store = await openStore(settings, 'existing');
    }
  } finally {
    await store.close();
  }
}

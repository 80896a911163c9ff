import { Silences } from '../alerting/silences.js';
import type { AbandonedStages } from '../ingest/abandoned-stages.js';
import type { Log } from '../ingest/sources/source.js';
import { pause, repeat } from '../runtime/waiting.js';
import type { Journal } from './journal.js';
import type { Store } from './store.js';

export interface Housekeeping {
  store: Store;
  /** The journal's working copies, where the store is another. */
  workingCopies: Store | null;
  journal: Journal;
  orphans: AbandonedStages;
  retention: { eventsDays: number | undefined; timelinesDays: number | undefined };
  log: Log;
}

const DAY_MS = 86_400_000;
/** Longer than any stage can be corrected, or any alert can fire unchanged. */
const WORKING_COPY_DAYS = 7;
const FIRST_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 600_000;

/** Deletes what is past its time and closes what nobody reads: soon after the start, and then ever more seldom. */
export async function keepHouse(
  { store, workingCopies, journal, orphans, retention, log }: Housekeeping,
  stop: AbortSignal,
): Promise<void> {
  const daysAgo = (days: number | undefined): number | undefined =>
    days === undefined ? undefined : Date.now() - days * DAY_MS;
  const chores: Record<string, () => Promise<void>> = {
    'close abandoned stages': () => orphans.close(),
    'delete what is old': async () => {
      journal.tidy(Date.now());
      await workingCopies?.expire({ timelines: daysAgo(WORKING_COPY_DAYS) });
      await new Silences(store).tidy();
      await store.expire({
        events: daysAgo(retention.eventsDays),
        timelines: daysAgo(retention.timelinesDays),
      });
    },
  };
  await pause(FIRST_WAIT_MS, stop);
  await Promise.all(
    Object.entries(chores).map(([what, chore]) => {
      let waitMs = FIRST_WAIT_MS;
      return repeat(chore, () => pause((waitMs = Math.min(LONGEST_WAIT_MS, 2 * waitMs)), stop), {
        what,
        log,
        stop,
      });
    }),
  );
}

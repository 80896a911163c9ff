import { groupBy } from '../core/model/collections.js';
import { counted } from '../core/model/wording.js';
import type { Log } from '../ingest/sources/source.js';
import { pause, repeat } from '../runtime/waiting.js';
import type { AlertJournal } from '../storage/journal.js';

const LOOK_AGAIN_MS = 3_600_000;
const KEPT_MS = 7 * 86_400_000;

/** Tells of notifications that wait for a notifier which is no longer set. They are kept a while, in case it comes back. */
export function watchUndeliverable(
  notifiers: string[],
  journal: AlertJournal,
  log: Log,
  stop: AbortSignal,
): Promise<void> {
  const round = (): Promise<void> => {
    for (const [notifier, waiting] of groupBy(journal.undeliverable(notifiers), (each) => each.notifier)) {
      const isGivenUp = waiting.every(({ alert }) => Date.now() - Date.parse(alert.last_at) > KEPT_MS);
      if (isGivenUp) journal.strike(waiting);
      const fate = isGivenUp ? 'A week has passed, so the wait is given up.' : 'Set it again within a week.';
      log.warn(
        { notifier, alerts: waiting.slice(0, 20).map(({ alert }) => alert.id) },
        `${counted(waiting.length, 'notification waits', 'notifications wait')} for the notifier "${notifier}", which is no longer set. ${fate}`,
      );
    }
    return Promise.resolve();
  };
  return repeat(round, () => pause(LOOK_AGAIN_MS, stop), {
    what: 'look for stranded notifications',
    log,
    stop,
  });
}

import { DAY } from '../core/model/units.js';
import type { Clock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import { repeatSeldom } from '../runtime/waiting.js';
import type { Storage } from './open.js';
import type { StorageSettings } from './settings.js';

/** Longer than any stage can be corrected, or any alert can fire unchanged. */
const WORKING_COPY_DAYS = 7;

/** Deletes what is older than the retention settings allow, and what the journal no longer needs. */
export class Retention {
  constructor(
    private readonly context: { storage: Storage; settings: StorageSettings; clock: Clock; log: Log },
  ) {}

  run(stop: AbortSignal): Promise<void> {
    const { storage, settings, clock } = this.context;
    const daysAgo = (days: number | undefined): number | undefined => days && clock.now() - days * DAY;
    const round = async (): Promise<void> => {
      await storage.journal.tidy(clock.now());
      if (storage.outbox !== null) await storage.local.expire({ timelines: daysAgo(WORKING_COPY_DAYS) });
      await storage.store.expire({
        events: daysAgo(settings.retention_events_days),
        timelines: daysAgo(settings.retention_timelines_days),
      });
    };
    return repeatSeldom('delete what is old', round, this.context, stop);
  }
}

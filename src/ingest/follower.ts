import { messageOf } from '../core/model/errors.js';
import type { Monitor, WriterStatus } from '../health/index.js';
import type { Storage } from '../storage/open.js';
import type { StorageSettings } from '../storage/settings.js';
import type { Shipper } from '../storage/shipper.js';
import { type IntakeContext, JournalIntake } from './intake.js';
import type { Followed } from './sources/configured.js';

export interface FollowerContext extends Omit<IntakeContext, 'stop'> {
  followed: Followed;
  storage: Storage;
  shipper: Shipper | null;
  monitor: Monitor;
  settings: Pick<StorageSettings, 'journal_limit_mb'>;
}

/** Follows the sources into the journal, and tells the monitor how that goes. */
export class Follower {
  private breakdown: string | null = null;

  constructor(private readonly context: FollowerContext) {
    context.monitor.writer = this;
  }

  get status(): WriterStatus {
    const { followed, storage, shipper, counters, settings, clock } = this.context;
    const { batches = 0, bytes = 0 } = storage.outbox?.backlog() ?? {};
    return {
      journal: {
        trouble: counters.journalTrouble(clock.now()),
        backlog_batches: batches,
        backlog_bytes: bytes,
        limit_bytes: settings.journal_limit_mb * 1e6,
        refused: storage.outbox?.refusedCount() ?? 0,
        undelivered_alerts: storage.alertJournal.undelivered(),
      },
      sources: followed.sources.flatMap(({ state }) => state ?? []),
      shipping: shipper?.trouble ?? null,
      breakdown: this.breakdown,
    };
  }

  async run(stop: AbortSignal): Promise<void> {
    const { followed, log } = this.context;
    const intake = new JournalIntake({ ...this.context, stop });
    const report = (error: unknown): void => {
      this.breakdown = `A source has stopped: ${messageOf(error)}`;
      if (!stop.aborted) log.error({ err: error }, this.breakdown);
    };
    await Promise.all(followed.sources.map((source) => source.follow(intake, stop).catch(report)));
  }
}

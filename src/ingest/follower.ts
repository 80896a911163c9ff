import { messageOf } from '../core/model/errors.js';
import type { Monitor, WriterStatus } from '../health/index.js';
import type { Storage } from '../storage/open.js';
import type { StorageSettings } from '../storage/settings.js';
import type { Shipper } from '../storage/shipper.js';
import { type IntakeContext, JournalIntake } from './intake.js';
import type { Followed } from './sources/configured.js';
import type { Source } from './sources/source.js';

export interface FollowerContext extends Omit<IntakeContext, 'stop'> {
  followed: Followed;
  storage: Storage;
  shipper: Shipper | null;
  monitor: Monitor;
  settings: Pick<StorageSettings, 'journal_limit_mb'>;
}

/** Follows the sources into the journal, and tells the monitor how that goes. */
export class Follower {
  /** Why each source that has stopped did so. */
  private readonly breakdowns = new Map<Source, string>();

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
      sources: followed.sources.flatMap((source) =>
        source.state === undefined
          ? []
          : { ...source.state, trouble: this.breakdowns.get(source) ?? source.state.trouble },
      ),
      shipping: shipper?.trouble ?? null,
      breakdown: [...this.breakdowns.values()].at(-1) ?? null,
    };
  }

  async run(stop: AbortSignal): Promise<void> {
    const { followed, log } = this.context;
    const intake = new JournalIntake({ ...this.context, stop });
    const report = (source: Source, error: unknown): void => {
      const breakdown = `A source has stopped: ${messageOf(error)}`;
      this.breakdowns.set(source, breakdown);
      if (!stop.aborted) log.error({ err: error }, breakdown);
    };
    await Promise.all(
      followed.sources.map((source) =>
        source.follow(intake, stop).catch((error: unknown) => report(source, error)),
      ),
    );
    await intake.compact();
  }
}

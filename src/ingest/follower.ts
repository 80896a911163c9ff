import { messageOf } from '../core/model/errors.js';
import type { Monitor, WriterStatus } from '../health/index.js';
import type { Storage } from '../storage/open.js';
import type { StorageSettings } from '../storage/settings.js';
import type { Shipper } from '../storage/shipper.js';
import { damageOf, translated } from '../storage/sqlite/faults.js';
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
  private readonly ended = new Set<Source>();
  /** As they were when the journal could last be read. */
  private figures = { backlog_batches: 0, backlog_bytes: 0, refused: 0, undelivered_alerts: 0 };

  constructor(private readonly context: FollowerContext) {
    context.monitor.writer = this;
  }

  get status(): WriterStatus {
    const { followed, storage, shipper, counters, settings, clock } = this.context;
    const unreadable = this.readFigures();
    const breakdowns = followed.sources.flatMap(
      ({ supervisor, state }) => supervisor.failure(state.description) ?? [],
    );
    return {
      journal: {
        trouble: damageOf(storage.local.location) ?? unreadable ?? counters.journalTrouble(clock.now()),
        ...this.figures,
        limit_bytes: settings.journal_limit_mb * 1e6,
      },
      sources: followed.sources.map((source) => this.statusOf(source)),
      shipping: shipper?.trouble ?? null,
      breakdown: breakdowns[0] ?? null,
    };
  }

  async run(stop: AbortSignal): Promise<void> {
    const intake = new JournalIntake({ ...this.context, stop });
    await Promise.all(
      this.context.followed.sources.map(async (source) => {
        await source.supervisor.run(source.state.description, () => source.follow(intake, stop), stop);
        this.ended.add(source);
      }),
    );
    await intake.compact();
  }

  private statusOf(source: Source): WriterStatus['sources'][number] {
    const { state, supervisor } = source;
    const failure = supervisor.failure();
    return {
      ...state,
      trouble: failure ?? state.trouble,
      state: this.ended.has(source) ? 'ended' : failure === null ? 'running' : 'restarting',
      restarts: supervisor.restarts,
    };
  }

  /** Returns why they cannot be read, since the status is needed most just then. */
  private readFigures(): string | null {
    const { outbox, alertJournal, local } = this.context.storage;
    try {
      translated(local.location, () => {
        const { batches = 0, bytes = 0 } = outbox?.backlog() ?? {};
        this.figures = {
          backlog_batches: batches,
          backlog_bytes: bytes,
          refused: outbox?.refusedCount() ?? 0,
          undelivered_alerts: alertJournal.undelivered(),
        };
      });
      return null;
    } catch (error) {
      return messageOf(error);
    }
  }
}

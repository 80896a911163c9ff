import { messageOf } from '../core/model/errors.js';
import { VERSION } from '../core/model/version.js';
import type { Clock } from '../runtime/clock.js';
import type { Store } from '../storage/store.js';
import type { IngestCounters } from './counters.js';
import type { Status } from './status.js';

/** What only a writer knows of itself. */
export interface WriterStatus extends Pick<Status, 'journal' | 'sources'> {
  /** Why the store takes no writes. */
  shipping: string | null;
  /** Why a source has stopped. */
  breakdown: string | null;
}

/** Says how the service is doing. */
export class Monitor {
  /** A writer's follower sets this. It stays null on a replica. */
  writer: { readonly status: WriterStatus } | null = null;
  private readonly startedAt: string;

  constructor(private readonly context: { store: Store; counters: IngestCounters; clock: Clock }) {
    this.startedAt = new Date(context.clock.now()).toISOString();
  }

  /** As far as it is known without asking the store. */
  get status(): Status {
    const { store, counters } = this.context;
    const { journal = null, sources = [], shipping = null } = this.writer?.status ?? {};
    return {
      version: VERSION,
      read_only: this.writer === null,
      started_at: this.startedAt,
      store: { location: store.location, trouble: shipping },
      journal,
      sources,
      ...counters.figures,
    };
  }

  async checkedStatus(): Promise<Status> {
    const trouble = await this.context.store.ping().then(() => null, messageOf);
    const { status } = this;
    return { ...status, store: { ...status.store, trouble: trouble ?? status.store.trouble } };
  }

  /** Why lines that are read now could not be stored and queried; null if they could. */
  async whyNotReady(): Promise<string | null> {
    const { store, journal } = await this.checkedStatus();
    return store.trouble ?? journal?.trouble ?? this.writer?.status.breakdown ?? null;
  }
}

import { messageOf, StagewatchError } from '../core/model/errors.js';
import { VERSION } from '../core/model/version.js';
import type { IngestCounters } from '../ingest/counters.js';
import type { Store } from '../storage/store.js';
import type { Status } from './status.js';

/** What a writer knows of itself. */
export type WriterStatus = Pick<Status, 'journal' | 'sources'> & {
  shipping: string | null;
  breakdown: string | null;
};

/** Says how the service is doing. */
export class Monitor {
  private readonly startedAt = new Date().toISOString();

  constructor(
    private readonly store: Store,
    private readonly counters: IngestCounters,
    private readonly writer: (() => WriterStatus) | null,
  ) {}

  /** As far as it is known without asking the store. */
  get status(): Status {
    const { journal = null, sources = [], shipping = null } = this.writer?.() ?? {};
    const store = { location: this.store.location, trouble: shipping };
    return {
      version: VERSION,
      read_only: this.writer === null,
      started_at: this.startedAt,
      store,
      journal,
      sources,
      ...this.counters.figures,
    };
  }

  async checkedStatus(): Promise<Status> {
    const trouble = await this.store.ping().then(() => null, messageOf);
    const { status } = this;
    return { ...status, store: { ...status.store, trouble: trouble ?? status.store.trouble } };
  }

  /** Throws unless what is read now can be stored and queried. */
  async checkReady(): Promise<void> {
    const { store, journal } = await this.checkedStatus();
    const trouble = store.trouble ?? journal?.trouble ?? this.writer?.().breakdown ?? null;
    if (trouble !== null) throw new StagewatchError('unavailable', trouble);
  }
}

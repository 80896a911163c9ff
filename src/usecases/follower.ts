import { setMaxListeners } from 'node:events';
import { messageOf, StagewatchError } from '../model/errors.js';
import type { Log, Source } from '../model/source.js';
import type { Journal, Outbox, Store } from '../model/store.js';
import type { Engine } from '../read/stream-reader.js';
import { JournalIntake } from './intake.js';
import { pause } from './patience.js';
import { Shipper } from './shipper.js';

export interface Following {
  sources: Source[];
  engine: Engine;
  journal: Journal;
  /** Null where the journal is the store itself. */
  outbox: Outbox | null;
  store: Store;
  log: Log;
}

/** How long a stop waits for the store. What it has not taken by then stays in the journal. */
const DRAIN_MS = 4000;

/** The service's work: follows sources into the journal, and ships the journal to the store. */
export class Follower {
  private readonly stopReading = new AbortController();
  private readonly stopShipping = new AbortController();
  private readonly shipper: Shipper | null;
  private reading: Promise<unknown> = Promise.resolve();
  private shipping: Promise<void> = Promise.resolve();
  private breakdown: string | null = null;

  constructor(private readonly following: Following) {
    const { outbox, store, log } = following;
    this.shipper = outbox === null ? null : new Shipper(outbox, store, log);
    setMaxListeners(0, this.stopReading.signal);
  }

  start(): void {
    const { sources, engine, journal, log } = this.following;
    const stop = this.stopReading.signal;
    const intake = new JournalIntake({ engine, journal, log, stop, onCommit: () => this.shipper?.wake() });
    this.shipping = this.shipper?.run(this.stopShipping.signal) ?? this.shipping;
    this.reading = Promise.all(
      sources.map((source) =>
        source.follow(intake, stop).catch((error: unknown) => {
          this.breakdown = `A source has stopped: ${messageOf(error)}`;
          if (!stop.aborted) log.error({ err: error }, this.breakdown);
        }),
      ),
    );
  }

  /** Throws unless what is read now can be stored and queried. */
  async checkReady(): Promise<void> {
    await this.following.store.ping();
    const trouble = this.breakdown ?? this.shipper?.trouble ?? null;
    if (trouble !== null) throw new StagewatchError('unavailable', trouble);
  }

  async stop(): Promise<void> {
    this.stopReading.abort();
    await this.reading;
    this.stopShipping.abort();
    const drained = new AbortController();
    await Promise.race([this.shipping, pause(DRAIN_MS, drained.signal)]);
    drained.abort();
  }
}

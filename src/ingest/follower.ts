import { setMaxListeners } from 'node:events';
import { messageOf } from '../core/model/errors.js';
import { within } from '../runtime/waiting.js';
import type { Shipper } from '../storage/shipper.js';
import type { Intake, Log, Source } from './sources/source.js';

/** Something that goes on until it is stopped. */
export type Task = (stop: AbortSignal) => Promise<void>;

export interface Following {
  sources: Source[];
  intake: (stop: AbortSignal) => Intake;
  /** They run beside the sources, and stop with them. */
  tasks: Task[];
  /** Null where the journal is the store itself. */
  shipper: Shipper | null;
  log: Log;
}

/** How long a stop waits for the store. What it has not taken by then stays in the journal. */
const DRAIN_MS = 4000;
const TASKS_MS = 1000;
/** How long a new journal waits for the store's copy of its checkpoints. After that, sources start from their beginnings. */
const RESTORE_MS = 3000;

/** A writer's work: follows sources into the journal, and ships the journal to the store. */
export class Follower {
  /** Why a source has stopped, if one has. */
  breakdown: string | null = null;
  private readonly stopReading = new AbortController();
  private readonly stopShipping = new AbortController();
  private reading: Promise<unknown> = Promise.resolve();
  private working: Promise<unknown> = Promise.resolve();
  private shipping: Promise<void> = Promise.resolve();

  constructor(private readonly following: Following) {
    setMaxListeners(0, this.stopReading.signal);
  }

  async start(): Promise<void> {
    const { sources, tasks, shipper, log } = this.following;
    const stop = this.stopReading.signal;
    const intake = this.following.intake(stop);
    const watched = (work: Promise<void>): Promise<void> =>
      work.catch((error: unknown) => {
        this.breakdown = `A source has stopped: ${messageOf(error)}`;
        if (!stop.aborted) log.error({ err: error }, this.breakdown);
      });

    if (shipper !== null) {
      this.shipping = shipper.run(this.stopShipping.signal);
      await within(RESTORE_MS, shipper.restore()).catch(() => undefined);
    }
    this.working = Promise.all(tasks.map((task) => watched(task(stop))));
    this.reading = Promise.all(sources.map((source) => watched(source.follow(intake, stop))));
  }

  async stop(): Promise<void> {
    this.stopReading.abort();
    await Promise.all([this.reading, within(TASKS_MS, this.working).catch(() => undefined)]);
    this.stopShipping.abort();
    await within(DRAIN_MS, this.shipping).catch(() => undefined);
  }
}

import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import { StagewatchError } from '../../core/model/errors.js';
import type { Batch } from '../../core/model/observations.js';
import { systemClock } from '../../runtime/clock.js';
import type { BulkWriter, Refusal, Store } from '../store.js';
import { type EventRow, rowOf } from './writer.js';

/** A batch as it crosses to the thread. Rows and JSON are copied several times faster than objects are. */
export interface ThreadBatch {
  rows: EventRow[];
  rest: string;
}

export type Failure = Pick<StagewatchError, 'fault' | 'message'>;

/** A smaller batch is most likely all there is, and a thread would take longer to start than it takes to store. */
const THREADED_FROM_EVENTS = 2000;

interface Thread {
  worker: Worker;
  /** One for each batch, in their order. */
  answers: AsyncIterator<[Failure | null], undefined>;
}

/** Writes large batches to the embedded store from a second thread, so that the next can be read meanwhile. */
export class ThreadedWriter implements BulkWriter {
  /** The next batch's rows are made while the thread stores these. More would cost memory, and gain nothing. */
  readonly mostAtOnce = 2;
  readonly batchBytes = 1024 * 1024;
  private thread: Thread | null = null;

  constructor(private readonly store: Store) {}

  async write(batch: Batch): Promise<Refusal[]> {
    if (this.thread === null && batch.events.length < THREADED_FROM_EVENTS) return this.store.write(batch);
    this.thread ??= startThread(this.store.location);
    const message: ThreadBatch = {
      rows: batch.events.map((event) => rowOf(event, systemClock)),
      rest: JSON.stringify({ ...batch, events: [] }),
    };
    this.thread.worker.postMessage(message);
    const failure = (await this.thread.answers.next()).value?.[0];
    if (failure) throw new StagewatchError(failure.fault, failure.message);
    return [];
  }

  async close(): Promise<void> {
    await this.thread?.worker.terminate();
  }
}

function startThread(location: string): Thread {
  const worker = new Worker(new URL('./writer-thread.js', import.meta.url), {
    workerData: location,
    resourceLimits: { maxYoungGenerationSizeMb: 24 },
  });
  return { worker, answers: on(worker, 'message') as Thread['answers'] };
}

import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { StagewatchError } from '../../model/errors.js';
import type { Batch } from '../../model/sightings.js';
import type { Refusal, Store } from '../../model/store.js';
import { rowOf, type EventRow } from './writer.js';

/** A batch as it crosses to the thread. Rows and JSON are copied several times faster than objects are. */
export interface Consignment {
  rows: EventRow[];
  rest: string;
}

export type Failure = Pick<StagewatchError, 'fault' | 'message'>;

/** A smaller batch is most likely all there is, and a thread would take longer to start than it takes to store. */
const THREADED_FROM_EVENTS = 2000;

/** Writes large batches to the embedded store from a second thread, so that the next can be read meanwhile. One at a time. */
export class ThreadedWriter {
  private worker: Worker | null = null;

  constructor(private readonly store: Store) {}

  async write(batch: Batch): Promise<Refusal[]> {
    if (this.worker === null && batch.events.length < THREADED_FROM_EVENTS) return this.store.write(batch);
    this.worker ??= new Worker(new URL('./writer-thread.js', import.meta.url), {
      workerData: this.store.location,
      resourceLimits: { maxYoungGenerationSizeMb: 24 },
    });
    const consignment: Consignment = {
      rows: batch.events.map(rowOf),
      rest: JSON.stringify({ ...batch, events: [] }),
    };
    this.worker.postMessage(consignment);
    const [failure] = (await once(this.worker, 'message')) as [Failure | null];
    if (failure !== null) throw new StagewatchError(failure.fault, failure.message);
    return [];
  }

  async close(): Promise<void> {
    await this.worker?.terminate();
  }
}

import type { ImportedAlerts } from '../alerting/index.js';
import { type Batch, isProvisional } from '../core/model/observations.js';
import { Batcher } from '../core/read/batcher.js';
import type { Engine } from '../core/read/stream-reader.js';
import type { Clock } from '../runtime/clock.js';
import type { BulkWriter, Refusal, Store } from '../storage/store.js';
import { Linker } from './linker.js';
import { readInputs, type ReadObserver } from './read-inputs.js';
import type { Input } from './sources/source.js';

export interface IngestSummary {
  inputs: number;
  events: number;
  unknown: number;
  /** The keys of the submissions that the inputs said something of. */
  submissions: string[];
  refused: Omit<Refusal, 'batch'>[];
}

export interface Importing {
  engine: Engine;
  store: Store;
  writer: BulkWriter;
  alerts: ImportedAlerts;
  clock: Clock;
}

/** Stores inputs, and returns once they can be queried. No cursor is kept: reading them again changes nothing. */
export async function ingest(
  inputs: Input[],
  importing: Importing,
  observer: ReadObserver,
): Promise<IngestSummary> {
  const { engine, store, writer, clock } = importing;
  // Before standard input is consumed.
  await store.prepare();
  const [batcher, writing] = [new Batcher('everything'), new Import(importing)];
  for await (const batch of readInputs(inputs, { ...engine, batcher }, writer.batchBytes, observer, clock))
    await writing.add(batch);
  return writing.finish(inputs.length, batcher.totals);
}

/** Writes the batches of one import, and then records their alerts. */
export class Import {
  private readonly submissions = new Set<string>();
  private readonly refused: IngestSummary['refused'] = [];
  private readonly writing: Promise<Refusal[]>[] = [];

  constructor(private readonly importing: Importing) {}

  get keys(): string[] {
    return [...this.submissions].filter((key) => !isProvisional(key)).sort();
  }

  /** Takes over the submissions that an interrupted import has stored. */
  async recall(keys: string[]): Promise<void> {
    for (const key of keys) this.note((await this.importing.store.submissionRecord(key))?.observations ?? []);
  }

  /** Returns before the batch is stored, so that the next is read while the store works on this one. */
  async add(batch: Batch): Promise<void> {
    const { writer } = this.importing;
    this.note(batch.observations);
    await this.flush(writer.mostAtOnce - 1);
    this.writing.push(writer.write(batch));
    this.writing.at(-1)?.catch(() => undefined);
  }

  /** Waits until no more than `left` batches are still being written. */
  async flush(left: number = 0): Promise<void> {
    while (this.writing.length > left)
      for (const { id, reason } of (await this.writing.shift()) ?? []) this.refused.push({ id, reason });
  }

  async finish(inputs: number, { all, known }: Batcher['totals']): Promise<IngestSummary> {
    await this.flush();
    await this.importing.store.refresh();
    const moves = await new Linker(this.importing.store).linkStored(this.submissions);
    this.note(moves);
    for (const { type, key } of moves) if (type === 'retracted') this.submissions.delete(key);
    await this.importing.alerts.record();
    return { inputs, events: all, unknown: all - known, submissions: this.keys, refused: this.refused };
  }

  private note(observations: Batch['observations']): void {
    for (const observation of observations) {
      this.importing.alerts.note(observation);
      if (observation.type !== 'retracted') this.submissions.add(observation.key);
    }
  }
}

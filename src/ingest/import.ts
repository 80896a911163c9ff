import type { ImportedAlerts } from '../alerting/index.js';
import { isProvisional } from '../core/model/observations.js';
import { Batcher } from '../core/read/batcher.js';
import type { Engine } from '../core/read/stream-reader.js';
import type { Clock } from '../runtime/clock.js';
import type { BulkWriter, Refusal, Store } from '../storage/store.js';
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

const BATCH_BYTES = 1024 * 1024;

/** Stores inputs, and returns once they can be queried. No cursor is kept: reading them again changes nothing. */
export async function ingest(
  inputs: Input[],
  { engine, store, writer, alerts, clock }: Importing,
  observer: ReadObserver,
): Promise<IngestSummary> {
  // Before standard input is consumed.
  await store.prepare();
  const batcher = new Batcher('everything');
  const keys = new Set<string>();
  const refused: IngestSummary['refused'] = [];

  // The next batch is read while the store works on this one.
  const writing: Promise<Refusal[]>[] = [];
  const finishAllBut = async (count: number): Promise<void> => {
    while (writing.length > count)
      for (const { id, reason } of (await writing.shift()) ?? []) refused.push({ id, reason });
  };
  for await (const batch of readInputs(inputs, { ...engine, batcher }, BATCH_BYTES, observer, clock)) {
    for (const observation of batch.observations) {
      alerts.note(observation);
      if (observation.type !== 'retracted' && !isProvisional(observation.key)) keys.add(observation.key);
    }

    await finishAllBut(writer.mostAtOnce - 1);
    writing.push(writer.write(batch));
    writing.at(-1)?.catch(() => undefined);
  }
  await finishAllBut(0);
  await store.refresh();
  await alerts.record();
  const { all, known } = batcher.totals;
  return { inputs: inputs.length, events: all, unknown: all - known, submissions: [...keys].sort(), refused };
}

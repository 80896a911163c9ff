import { type Batch, batchWith } from '../core/model/observations.js';
import { allEvents, allRecords, allSubmissionRecords } from './paging.js';
import type { Refusal, Store } from './store.js';

export interface CopySummary {
  events: number;
  timelines: number;
  records: number;
  refused: Omit<Refusal, 'batch'>[];
}

/** Writes to a store, and counts what each write stood for. */
export class CountedWrites {
  readonly done: CopySummary = { events: 0, timelines: 0, records: 0, refused: [] };

  constructor(
    private readonly store: Store | null,
    private readonly onProgress?: (done: CopySummary) => void,
  ) {}

  async write(
    figure: Exclude<keyof CopySummary, 'refused'>,
    count: number,
    parts: Partial<Batch>,
  ): Promise<void> {
    if (count === 0) return;
    for (const { id, reason } of (await this.store?.write(batchWith(parts))) ?? [])
      this.done.refused.push({ id, reason });
    this.done[figure] += count;
    this.onProgress?.(this.done);
  }
}

/** Copies one store into another, and merges with what is there. Doing it again changes nothing. */
export async function copyStore(
  from: Store,
  to: Store,
  onProgress: (done: CopySummary) => void,
): Promise<CopySummary> {
  await to.prepare();
  const writes = new CountedWrites(to, onProgress);
  for await (const events of allEvents(from)) await writes.write('events', events.length, { events });
  for await (const found of allSubmissionRecords(from))
    await writes.write('timelines', found.length, {
      observations: found.flatMap((each) => each.observations),
    });
  for await (const records of allRecords(from)) await writes.write('records', records.length, { records });
  await to.refresh();
  return writes.done;
}

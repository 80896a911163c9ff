import { type Batch, batchWith, type SubmissionRecord } from '../core/model/observations.js';
import { RECORD_KINDS, type StoredRecord } from '../core/model/records.js';
import { type Refusal, sortTime, type Store } from './store.js';

export interface CopySummary {
  events: number;
  timelines: number;
  records: number;
  refused: Omit<Refusal, 'batch'>[];
}

const [EVENTS_AT_ONCE, RECORDS_AT_ONCE] = [5000, 200];

/** Copies one store into another, and merges with what is there. Doing it again changes nothing. */
export async function copyStore(
  from: Store,
  to: Store,
  onProgress: (done: CopySummary) => void,
): Promise<CopySummary> {
  await to.prepare();
  const done: CopySummary = { events: 0, timelines: 0, records: 0, refused: [] };
  const copy = async <Item>(
    figure: 'events' | 'timelines' | 'records',
    after: (last: Item | undefined) => Promise<Item[]>,
    partsOf: (items: Item[]) => Partial<Batch>,
  ): Promise<void> => {
    for (let items = await after(undefined); items.length > 0; items = await after(items.at(-1))) {
      for (const { id, reason } of await to.write(batchWith(partsOf(items))))
        done.refused.push({ id, reason });
      done[figure] += items.length;
      onProgress(done);
    }
  };

  await copy<Batch['events'][number]>(
    'events',
    (last) => from.eventsAfter(last?.id ?? '', EVENTS_AT_ONCE),
    (events) => ({ events }),
  );
  await copy<SubmissionRecord>(
    'timelines',
    (last) => from.submissionRecordsAfter(last?.key ?? '', RECORDS_AT_ONCE),
    (submissionRecords) => ({ observations: submissionRecords.flatMap(({ observations }) => observations) }),
  );
  for (const kind of RECORD_KINDS) {
    await copy<StoredRecord>(
      'records',
      (last) =>
        from.records(kind, {}, { limit: RECORDS_AT_ONCE, after: last && [sortTime(last.time), last.id] }),
      (records) => ({ records }),
    );
  }
  await to.refresh();
  return done;
}

import type { LogEvent } from '../core/model/events.js';
import type { SubmissionRecord } from '../core/model/observations.js';
import { RECORD_KINDS, type StoredRecord } from '../core/model/records.js';
import { sortTime, type Store } from './store.js';

// All that a store holds, a page at a time.

const [EVENTS_AT_ONCE, RECORDS_AT_ONCE] = [5000, 200];

async function* pages<Item>(after: (last: Item | undefined) => Promise<Item[]>): AsyncGenerator<Item[]> {
  for (let items = await after(undefined); items.length > 0; items = await after(items.at(-1))) yield items;
}

/** Each stream's events are together, and in order. */
export function allEvents(store: Store): AsyncGenerator<LogEvent[]> {
  return pages((last) => store.eventsAfter(last?.id ?? '', EVENTS_AT_ONCE));
}

export function allSubmissionRecords(store: Store): AsyncGenerator<SubmissionRecord[]> {
  return pages((last) => store.submissionRecordsAfter(last?.key ?? '', RECORDS_AT_ONCE));
}

export async function* allRecords(store: Store): AsyncGenerator<StoredRecord[]> {
  for (const kind of RECORD_KINDS)
    yield* pages<StoredRecord>((last) =>
      store.records(kind, {}, { limit: RECORDS_AT_ONCE, after: last && [sortTime(last.time), last.id] }),
    );
}

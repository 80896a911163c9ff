import type { LogEvent } from '../core/model/events.js';
import type { StoredRecord } from '../core/model/records.js';
import { PrivateKeyMask } from '../core/parse/private-keys.js';
import { maskStored, maskStoredText } from '../core/parse/stored-secrets.js';
import { type CopySummary, CountedWrites } from './copy.js';
import { allEvents, allRecords, allSubmissionRecords } from './paging.js';
import type { Store } from './store.js';

/** Applies today's patterns to what a store holds, and counts what changed. Ids stay as they are. */
export async function maskStore(store: Store, isDryRun: boolean): Promise<CopySummary> {
  if (!isDryRun) await store.prepare();
  await store.refresh();
  const writes = new CountedWrites(isDryRun ? null : store);
  const maskEvent = eventMask();
  for await (const events of allEvents(store)) {
    const amendments = changed(events, maskEvent);
    await writes.write('events', amendments.length, { amendments });
  }
  for await (const found of allSubmissionRecords(store)) {
    const own = found
      .map((each) => changed(each.observations, maskStored))
      .filter(({ length }) => length > 0);
    await writes.write('timelines', own.length, { observations: own.flat() });
  }
  for await (const found of allRecords(store)) {
    const records = changed(found, maskRecord);
    await writes.write('records', records.length, { records });
  }
  await store.refresh();
  return writes.done;
}

function changed<Item>(items: Item[], mask: (item: Item) => Item): Item[] {
  return items.map((item) => mask(item)).filter((masked, at) => masked !== items[at]);
}

/** Takes events in their order, since a private key spans several. */
function eventMask(): (event: LogEvent) => LogEvent {
  let [stream, keys] = ['', new PrivateKeyMask()];
  return (event) => {
    if (event.stream !== stream) [stream, keys] = [event.stream, new PrivateKeyMask()];
    const { text: message, original } = keys.mask({
      text: event.message,
      time: null,
      original: event.original,
    });
    return maskStored(
      message === event.message ? event : { ...event, message, ...(original && { original }) },
    );
  };
}

function maskRecord(record: StoredRecord): StoredRecord {
  if (record.kind !== 'checkpoint' || typeof record.body !== 'string') return maskStored(record);
  const body = maskStoredText(record.body);
  return body === record.body ? record : { ...record, body };
}

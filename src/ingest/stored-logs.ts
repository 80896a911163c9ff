import type { LogEvent } from '../core/model/events.js';
import type { Store } from '../storage/store.js';

/** The events of a stream, and then those of the rotated files that go on from it. */
export type StoredLog = [LogEvent, ...LogEvent[]];

const AT_ONCE = 2000;
const FILES = 'file:';

export async function* storedLogs(store: Store): AsyncGenerator<StoredLog> {
  const successors = await successorsIn(store);
  const unread = new Set(successors.values());
  const followers = new Set(unread);
  const whole = async (log: StoredLog): Promise<StoredLog> => {
    unread.delete(log[0].stream);
    let next = successors.get(log[0].stream);
    for (; next !== undefined && unread.delete(next); next = successors.get(next))
      for (const event of (await streamAt(store, next)) ?? []) log.push(event);
    return log;
  };
  for await (const log of streamsAfter(store, '')) if (!followers.has(log[0].stream)) yield await whole(log);
  // Files with the same text share a stream, so a log can lead back to its own start.
  for (const stream of unread) {
    const log = await streamAt(store, stream);
    if (log !== undefined) yield await whole(log);
  }
}

/** By each file's stream, that of the next file. */
async function successorsIn(store: Store): Promise<Map<string, string>> {
  const firsts = new Map<string, LogEvent>();
  let [first] = await store.eventsAfter(FILES, 1);
  // A semicolon sorts after the colon that parts a stream from its positions.
  for (; first?.stream.startsWith(FILES) === true; [first] = await store.eventsAfter(`${first.stream};`, 1))
    firsts.set(first.stream, first);
  return new Map(
    [...firsts.values()].flatMap(({ stream, after }) =>
      after !== undefined && firsts.has(after) ? [[after, stream]] : [],
    ),
  );
}

async function streamAt(store: Store, stream: string): Promise<StoredLog | undefined> {
  for await (const log of streamsAfter(store, `${stream}:`)) return log;
  return undefined;
}

async function* streamsAfter(store: Store, id: string): AsyncGenerator<StoredLog> {
  let log: StoredLog | null = null;
  let events = await store.eventsAfter(id, AT_ONCE);
  for (; events.length > 0; events = await store.eventsAfter(events.at(-1)?.id ?? '', AT_ONCE)) {
    for (const event of events) {
      if (log?.[0].stream === event.stream) log.push(event);
      else {
        if (log !== null) yield log;
        log = [event];
      }
    }
  }
  if (log !== null) yield log;
}

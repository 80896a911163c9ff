import { isDeepStrictEqual } from 'node:util';
import { type Ending, POD_ENDED } from '../core/fold/fold.js';
import type { LogEvent } from '../core/model/events.js';
import { type Batch, type Observation, provisionalKey } from '../core/model/observations.js';
import { Batcher } from '../core/read/batcher.js';
import { Rereader } from '../core/read/rereader.js';
import type { Engine } from '../core/read/stream-reader.js';
import { isBesideLines, observationsOf } from '../core/timeline/submission-record.js';
import type { Clock } from '../runtime/clock.js';
import type { Store } from '../storage/store.js';
import { Linker } from './linker.js';
import { type StoredLog, storedLogs } from './stored-logs.js';

export interface ReprocessSummary {
  streams: number;
  events: number;
  /** Events whose kind or fields have changed. */
  changed: number;
  unknown: number;
  /** Streams that were left as they are, because two files that begin alike share them, or their first lines have expired. */
  skipped: string[];
}

const MOST_RECORDS_AT_ONCE = 256;
const AT_ONCE = 2000;

/** Rebuilds all facts from the stored events. Their ids and their text stay as they are. */
export async function reprocess(store: Store, engine: Engine, clock: Clock): Promise<ReprocessSummary> {
  await store.prepare();
  await store.refresh();
  const summary: ReprocessSummary = { streams: 0, events: 0, changed: 0, unknown: 0, skipped: [] };
  const keys = new Set<string>();
  let pending = nothing();
  for await (const events of storedLogs(store)) {
    summary.streams++;
    summary.events += events.length;
    const reading = hasTwoLinesInOnePlace(events) ? null : await reread(events, store, engine, clock.now());
    if (reading === null) {
      summary.skipped.push(events[0].stream);
      continue;
    }
    const { amended, observations, changed } = reading;
    for (const { key, type } of observations) if (type !== 'reset') keys.add(key);
    summary.changed += changed;
    summary.unknown += amended.filter(({ kind }) => kind === 'unknown').length;
    pending.amendments = pending.amendments.concat(
      amended.filter((event, at) => !isDeepStrictEqual(event, events[at])),
    );
    pending.observations = pending.observations.concat(observations);
    if (pending.amendments.length + pending.observations.length < AT_ONCE) continue;
    await store.write(pending);
    pending = nothing();
  }
  await store.write(pending);
  await store.refresh();
  await new Linker(store).linkStored(keys);
  return summary;
}

function nothing(): Batch & { amendments: LogEvent[] } {
  return { events: [], corrections: [], observations: [], amendments: [] };
}

function hasTwoLinesInOnePlace(events: LogEvent[]): boolean {
  const ordinalOf = (event: LogEvent | undefined): string | undefined =>
    /^file:.*(?=\.)/.exec(event?.id ?? '')?.[0];
  return events.some(
    (event, at) => ordinalOf(event) !== undefined && ordinalOf(event) === ordinalOf(events[at - 1]),
  );
}

async function reread(
  events: StoredLog,
  store: Store,
  engine: Engine,
  now: number,
): Promise<{ amended: LogEvent[]; observations: Observation[]; changed: number } | null> {
  const [{ stream }] = events;
  const formerKeys = new Set(events.flatMap(({ submission }) => submission ?? []));
  for (const each of new Set(events.map((event) => event.stream)))
    for (const key of await provisionalKeysOf(each, store)) formerKeys.add(key);
  const batcher = new Batcher();
  const reader = new Rereader(events[0], { ...engine, batcher });
  for (const event of events) reader.push(event);
  reader.end(await endingOf(stream, formerKeys, store, now));

  const batch = batcher.take();
  const readings = new Map(batch.events.map((event) => [event.id, event]));
  const amended = events.map((stored) => {
    const { kind, data, submission, stage, time, time_source } = readings.get(stored.id) ?? stored;
    return { ...stored, kind, data, submission, stage, time, time_source };
  });
  const keys = new Set([...formerKeys, ...batch.observations.map(({ key }) => key)]);
  const streamsByKey = new Map([...keys].map((key) => [key, new Set([stream])]));
  // A later file may once have been read alone.
  for (const event of events)
    streamsByKey.get(event.submission ?? provisionalKey(event.id))?.add(event.stream);
  if (await hasExpiredInPart(events[0], formerKeys, store)) return null;
  return {
    amended,
    observations: [
      ...[...streamsByKey].flatMap(([key, streams]) =>
        [...streams].map((each): Observation => ({
          type: 'reset',
          id: each,
          stream: each,
          key,
          revision: 0,
        })),
      ),
      ...batch.observations.filter(({ type }) => !isBesideLines(type)),
    ],
    changed: amended.filter(
      ({ kind, data }, at) => kind !== events[at]?.kind || !isDeepStrictEqual(data, events[at].data),
    ).length,
  };
}

/** The keys of a stream's runs that have no submission. Most streams have none, so the pages start small. */
async function provisionalKeysOf(stream: string, store: Store): Promise<string[]> {
  const prefix = provisionalKey(`${stream}:`);
  const keys: string[] = [];
  for (let size = 1; ; size = Math.min(2 * size, MOST_RECORDS_AT_ONCE)) {
    const records = await store.submissionRecordsAfter(keys.at(-1) ?? prefix, size);
    const own = records.map(({ key }) => key).filter((key) => key.startsWith(prefix));
    keys.push(...own);
    if (own.length < size) return keys;
  }
}

/** Whether a timeline rests on lines before the first that is still stored, and so cannot be rebuilt. */
async function hasExpiredInPart(
  { id: firstId, stream, after }: LogEvent,
  keys: Set<string>,
  store: Store,
): Promise<boolean> {
  if (after !== undefined) return true;
  for (const key of keys) {
    const record = await store.submissionRecord(key);
    if (
      record !== null &&
      observationsOf(record, 'run').some(
        (run) => run.stream === stream && run.id.startsWith(`${stream}:`) && run.id < firstId,
      )
    )
      return true;
  }
  return false;
}

/** A pod's clean end is no event, but the stages that it closed remember it. */
async function endingOf(stream: string, keys: Set<string>, store: Store, now: number): Promise<Ending> {
  for (const key of stream.startsWith('pod:') ? keys : []) {
    const record = await store.submissionRecord(key);
    const stages = (record === null ? [] : observationsOf(record, 'run')).flatMap((run) =>
      run.stream === stream ? run.stages : [],
    );
    const clean = stages.some(({ implied, outcome }) => implied && outcome === 'succeeded');
    if (clean || stages.some(({ reason }) => reason === POD_ENDED)) return { type: 'exit', clean };
  }
  return { type: 'end_of_copy', now };
}

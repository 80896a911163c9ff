import { compareText, groupBy } from '../model/collections.js';
import type { ObservationOf } from '../model/observations.js';
import { timeRank } from '../model/time.js';
import { HOUR, SECOND } from '../model/units.js';

type Failure = ObservationOf<'request_failure'>;

const SAME_LINE_MS = SECOND;
/** Pages whose estimated times are this near may both show one line of the shared log. */
const SAME_PAGE_LINE_MS = HOUR;

/** A failed request, and the streams that have its line. */
export interface MergedFailure {
  first: Failure;
  streams: Set<string>;
}

/** Each failed request once. Identical lines in one stream are separate failures; across streams they may be one. */
export function mergeFailures(observations: Failure[]): MergedFailure[] {
  const [any] = observations;
  // A burst is merged again for each of its lines, and is nearly always in one stream.
  if (any !== undefined && observations.every(({ stream }) => stream === any.stream)) {
    const streams = new Set([any.stream]);
    return observations.toSorted(byTime).map((first) => ({ first, streams }));
  }
  const merged: MergedFailure[] = [];
  for (const alike of groupBy(observations, ({ failure }) => `${failure.url}\n${failure.reason}`).values()) {
    const streams = new Set(alike.map(({ stream }) => stream));
    // By stream, the failures that it has no line of yet. A burst in one stream thus needs no search.
    const lacking = new Map([...streams].map((stream) => [stream, [] as MergedFailure[]]));
    for (const line of alike.sort((a, b) => rankOf(b) - rankOf(a))) {
      const candidates = lacking.get(line.stream) ?? [];
      const at = candidates.findIndex(({ first }) => mayBeOneLine(first, line));
      if (at !== -1) {
        candidates.splice(at, 1)[0]?.streams.add(line.stream);
        continue;
      }
      const failure = { first: line, streams: new Set([line.stream]) };
      merged.push(failure);
      for (const [stream, others] of lacking) if (stream !== line.stream) others.push(failure);
    }
  }
  return merged.sort(({ first: a }, { first: b }) => byTime(a, b));
}

export function byTime(a: Failure, b: Failure): number {
  return compareText(a.failure.time ?? '', b.failure.time ?? '') || compareText(a.id, b.id);
}

function rankOf({ failure }: Failure): number {
  return timeRank(failure.time, failure.time_source);
}

export function isObserved({ failure }: Failure): boolean {
  return failure.time_source === 'observed';
}

function mayBeOneLine(a: Failure, b: Failure): boolean {
  if (a.pod !== null && b.pod !== null && a.pod !== b.pod) return false;
  if (isObserved(a) !== isObserved(b) || a.failure.time === b.failure.time) return true;
  const apartMs = Math.abs(Date.parse(a.failure.time ?? '') - Date.parse(b.failure.time ?? ''));
  return !(apartMs > (isObserved(a) ? SAME_LINE_MS : SAME_PAGE_LINE_MS));
}

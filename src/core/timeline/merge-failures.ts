import { compareText, groupBy } from '../model/collections.js';
import type { ObservationOf } from '../model/observations.js';
import { timeRank } from '../model/time.js';
import { HOUR, SECOND } from '../model/units.js';

type Failure = ObservationOf<'request_failure'>;

const SAME_LINE_MS = SECOND;
/** Pages whose estimated times are this near may both show one line of the shared log. */
const SAME_PAGE_LINE_MS = HOUR;

/** Each failed request once. Identical lines in one stream are separate failures; across streams they may be one. */
export function mergeFailures(observations: Failure[]): Failure[] {
  const merged: Failure[] = [];
  for (const alike of groupBy(observations, ({ failure }) => `${failure.url}\n${failure.reason}`).values()) {
    const kept: { first: Failure; streams: Set<string> }[] = [];
    for (const observation of alike.sort((a, b) => rankOf(b) - rankOf(a))) {
      const twin = kept.find(
        ({ first, streams }) => !streams.has(observation.stream) && mayBeOneLine(first, observation),
      );
      if (twin === undefined) kept.push({ first: observation, streams: new Set([observation.stream]) });
      else twin.streams.add(observation.stream);
    }
    merged.push(...kept.map(({ first }) => first));
  }
  return merged.sort(
    (a, b) => compareText(a.failure.time ?? '', b.failure.time ?? '') || compareText(a.id, b.id),
  );
}

function rankOf({ failure }: Failure): number {
  return timeRank(failure.time, failure.time_source);
}

function isObserved({ failure }: Failure): boolean {
  return failure.time_source === 'observed';
}

function mayBeOneLine(a: Failure, b: Failure): boolean {
  if (a.pod !== null && b.pod !== null && a.pod !== b.pod) return false;
  if (isObserved(a) !== isObserved(b) || a.failure.time === b.failure.time) return true;
  const apartMs = Math.abs(Date.parse(a.failure.time ?? '') - Date.parse(b.failure.time ?? ''));
  return !(apartMs > (isObserved(a) ? SAME_LINE_MS : SAME_PAGE_LINE_MS));
}

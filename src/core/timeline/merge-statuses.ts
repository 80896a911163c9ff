import { compareText, groupBy } from '../model/collections.js';
import { lifeCycleRank } from '../model/life-cycle.js';
import type { ObservationOf } from '../model/observations.js';
import { timeRank } from '../model/time.js';
import type { StatusChange } from '../model/timeline.js';
import type { MergedRun } from './merge-runs.js';

/** Each change once, however often it was logged and in however many streams. */
export function mergeStatuses(observations: ObservationOf<'status'>[], runs: MergedRun[]): StatusChange[] {
  const streams = [...groupBy(observations, ({ stream }) => stream)]
    .map(([stream, own]) => ({ stream, changes: withoutRepeats(own.map(({ change }) => change)) }))
    .sort((a, b) => worstTimeRank(b.changes) - worstTimeRank(a.changes));

  let merged: StatusChange[] = [];
  const earlier: string[] = [];
  for (const { stream, changes } of streams) {
    const sawSameRun = runs.some(
      (run) => run.streams.has(stream) && earlier.some((other) => run.streams.has(other)),
    );
    merged =
      isObserved(changes) && !sawSameRun
        ? [...merged, ...changes].sort((a, b) => compareText(a.time ?? '', b.time ?? ''))
        : align(merged, changes);
    earlier.push(stream);
  }
  return withoutRepeats(merged);
}

function isObserved(changes: StatusChange[]): boolean {
  return changes.every((change) => change.time_source === 'observed');
}

function worstTimeRank(changes: StatusChange[]): number {
  return Math.min(...changes.map(({ time, time_source }) => timeRank(time, time_source)));
}

function withoutRepeats(changes: StatusChange[]): StatusChange[] {
  return changes.filter((change, index) => change.status !== changes[index - 1]?.status);
}

/** Inserts the changes that `known` lacks, in their order in the life cycle. */
function align(known: StatusChange[], incoming: StatusChange[]): StatusChange[] {
  const merged = [...known];
  let next = 0;
  for (const change of incoming) {
    const index = merged.findIndex(({ status }, at) => at >= next && status === change.status);
    if (index === -1) {
      const rank = lifeCycleRank(change.status);
      while (next < merged.length && lifeCycleRank(merged[next]?.status ?? null) < rank) next++;
      merged.splice(next, 0, change);
    }
    next = Math.max(next, index) + 1;
  }
  return merged;
}

/** A header shows the status at the time of its copy, and a line from elsewhere may be newer. */
export function latestStatus(
  header: string | null,
  headerStream: string | null,
  observations: ObservationOf<'status'>[],
  changes: StatusChange[],
): string | null {
  const logged = changes.at(-1)?.status ?? null;
  if (header === null || logged === null) return header ?? logged;
  const lastOnPage = observations.findLast(({ stream }) => stream === headerStream)?.change.status;
  const pageKnowsAll = lastOnPage === logged && header !== 'pending';
  const isRedeployed = changes.slice(0, -1).some(({ status }) => status === header);
  if (isRedeployed && lastOnPage !== logged) return logged;
  if (pageKnowsAll && !isRedeployed) return header;
  return lifeCycleRank(header) > lifeCycleRank(logged) ? header : logged;
}

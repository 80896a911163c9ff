import {
  type Dimension,
  DIMENSIONS,
  FILTER_DIMENSIONS,
  type SubmissionDimension,
  UNKNOWN,
} from '../core/model/dimensions.js';
import type { StageSummary, SubmissionSummary } from '../core/model/summary.js';
import { isoTime } from '../core/model/time.js';
import type { StageTally } from '../core/stats/stage-statistics.js';
import type { StageFilter, Store } from '../storage/store.js';
import { summariesOf } from './summaries.js';

/** The steps of the stages that pass the filter. A step takes its time and its node from its stage. */
export async function stepTallies(
  store: Store,
  filter: StageFilter,
  grouping: Dimension | null,
): Promise<StageTally[]> {
  const { developer, model, versions, status } = filter;
  const tallies = new Map<string, StageTally>();
  for await (const summary of summariesOf(store, { developer, model, versions, status })) {
    for (const stage of summary.stages) {
      const [name, , , , , steps] = stage;
      if (steps.length === 0 || !passes(summary, stage, filter)) continue;
      const group = grouping && valueOf(summary, stage, grouping);
      for (const [step, , outcome, duration_s] of steps) {
        const key = [name, step, group, outcome, duration_s].join('\n');
        const tally = tallies.get(key) ?? { name, step, group, outcome, duration_s, count: 0 };
        if (++tally.count === 1) tallies.set(key, tally);
      }
    }
  }
  return [...tallies.values()];
}

function passes(summary: SubmissionSummary, stage: StageSummary, filter: StageFilter): boolean {
  const time = timeOf(summary, stage);
  return (
    stage[0] === (filter.stage ?? stage[0]) &&
    (filter.since === undefined || (time !== null && time >= filter.since)) &&
    (filter.until === undefined || (time !== null && time < filter.until)) &&
    FILTER_DIMENSIONS.every(
      (name) => filter[name] === undefined || filter[name] === valueOf(summary, stage, name),
    )
  );
}

function timeOf({ time }: SubmissionSummary, [, start]: StageSummary): number | null {
  return start ?? (time === null ? null : Date.parse(time));
}

function valueOf(summary: SubmissionSummary, stage: StageSummary, name: Dimension): string {
  const row = DIMENSIONS[name];
  if (row.of === 'time') return isoTime(timeOf(summary, stage))?.slice(...row.slice) ?? UNKNOWN;
  return (name === 'node' ? stage[4] : summary[name as SubmissionDimension]) ?? UNKNOWN;
}

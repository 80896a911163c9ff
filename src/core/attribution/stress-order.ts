import type { StageState, StressLine } from '../fold/state.js';
import { isResponse, isSummary, requestsIn } from '../fold/stress-checks.js';
import { figureAgrees } from '../stats/stress-figures.js';

const COSTS = { afterSummary: 5, disagrees: 3, repeated: 8, outOfTurn: 4, sameLatency: -6 };

/** The cost of a line coming next in a stage's check, by what it says: responses come first, and then their summary. */
export function stressLineCost({ stress }: StageState, line: StressLine): number {
  const last = stress.at(-1);
  if (isResponse(line)) return last !== undefined && isSummary(last) ? COSTS.afterSummary : 0;
  const summaryAt = stress.findLastIndex(isResponse) + 1;
  const summary = stress.slice(summaryAt).filter(isSummary);
  const responses = stress.slice(
    stress.findLastIndex((each, at) => at < summaryAt && !isResponse(each)) + 1,
    summaryAt,
  );
  const isCount = line.figure === 'requests' || line.figure === 'failed';
  // Many checks print the same counts, but hardly ever the same latency.
  const agreement = isCount ? 0 : COSTS.sameLatency;
  return (
    (figureAgrees(line.figure, line.value, requestsIn(responses)) ? agreement : COSTS.disagrees) +
    (summary.some(({ figure }) => figure === line.figure) ? COSTS.repeated : 0) +
    (summary.length > 0 || line.figure === 'requests' ? 0 : COSTS.outOfTurn)
  );
}

import { figureAgrees } from '../stats/stress-figures.js';
import { cheapest, type Choice, errorCost } from './choice.js';
import { roleCost } from './hosts.js';
import type { Ledger } from './ledger.js';
import { hasEnded, type Moment, type Spot, type StageState, type StressLine } from './state.js';
import { divideIntoChecks, isResponse, isSummary, requestsIn } from './stress-checks.js';

/** A request leaves about this long after the line before it, give or take as much. */
const PAUSE_MS = 60;
const COSTS = {
  closed: 4,
  beforeLastLine: 3,
  earlyFailure: 5,
  replayed: 7.6,
  mostForSilence: 2,
  afterSummary: 5,
  disagrees: 3,
  repeated: 8,
  longSilence: 10,
  outOfTurn: 4,
};

/** The stages that could be running a stress check. */
export function stressStages(ledger: Ledger): Spot[] {
  return ledger.lastStages.filter(
    ({ stage }) => (stage.role === 'stress' || stage.role === null) && !hasEnded(stage) && stage.name !== '',
  );
}

export function chooseStressStage(ledger: Ledger, spots: Spot[], line: StressLine): Choice<Spot> | null {
  if (spots.length === 1) return cheapest(spots, () => 0);
  return cheapest(spots, ({ stage }) => {
    if (stage.began.line > line.at.line) return Infinity;
    const fit = isResponse(line) ? responseCost(ledger, stage, line) : summaryCost(ledger, stage, line);
    return fit + roleCost(stage, 'stress') + (stage.closed === null ? 0 : COSTS.closed);
  });
}

/** The cost of a response's request having left right after `previous`. */
export function departureCost(ledger: Ledger, previous: Moment, response: StressLine): number {
  if (!ledger.isPaced || previous.time === null || response.at.time === null)
    return ledger.waitCost(previous, response.at);
  const tookMs = response.value === null ? ledger.settings.requestTimeoutMs : response.value * 1000;
  const pauseMs = response.at.time - tookMs - previous.time;
  // A latency that is printed short may have been rounded up.
  const isImpossible = pauseMs < -60 || (pauseMs < -5 && String(response.value).length > 5);
  const cost =
    errorCost(Math.max(0, Math.abs(pauseMs - PAUSE_MS) - PAUSE_MS), PAUSE_MS / 2) +
    (isImpossible ? COSTS.beforeLastLine : 0);
  if (pauseMs >= 0) return cost - pauseMs / 1e7;
  // A refused request fails at any time before its time-out, and a replayed log runs ahead of its latencies.
  const ceiling =
    (response.value === null ? COSTS.earlyFailure : COSTS.replayed) +
    Math.min(COSTS.mostForSilence, ledger.waitCost(previous, response.at) / 5);
  return Math.min(cost, ceiling) - pauseMs / 1e7;
}

function responseCost(ledger: Ledger, stage: StageState, line: StressLine): number {
  const previous = stage.stress.at(-1);
  const isSummedUp = previous !== undefined && isSummary(previous);
  return departureCost(ledger, previous?.at ?? stage.began, line) + (isSummedUp ? COSTS.afterSummary : 0);
}

function summaryCost(ledger: Ledger, stage: StageState, line: StressLine): number {
  // Checks that never ended linger for hours, and are not worth a closer look.
  const silence = ledger.waitCost(stage.stress.at(-1)?.at ?? stage.began, line.at);
  if (silence > COSTS.longSilence) return silence + COSTS.repeated;
  const check = divideIntoChecks(stage.stress).at(-1) ?? [];
  const hasBegun = check.some(isSummary);
  return (
    ledger.waitCost(check.at(-1)?.at ?? stage.began, line.at) +
    (figureAgrees(line.figure, line.value, requestsIn(check)) ? 0 : COSTS.disagrees) +
    (check.some(({ figure }) => figure === line.figure) ? COSTS.repeated : 0) +
    (hasBegun || line.figure === 'requests' ? 0 : COSTS.outOfTurn)
  );
}

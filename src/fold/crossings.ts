import { errorCost } from './choice.js';
import type { Ledger } from './ledger.js';
import { UNSEEN_ORDER_COST } from './stage-order.js';
import { hasEnded, type RunState, type Spot, type StageState } from './state.js';

// Two threads that pass from one stage to the next at the same moment may be taken for each other. When a
// later line names one of them, the way back to its last named stage shows where they crossed.

/** Stages in the order that one thread went through them, from a pinned one on. */
export interface Route {
  stages: StageState[];
  cost: number;
}

const LONGEST_LINK_MS = 1500;
const USUAL_LINK_MS = 200;
const MOST_STAGES = 12;
const MOST_CROSSINGS = 3;

/** The likeliest way from the last pinned stage of `run` to a stage that is now in another run. */
export function findRoute(ledger: Ledger, run: RunState, target: Spot): Route | null {
  const origin = run.stages.findLast((stage) => stage.pinned);
  if (origin === undefined || target.stage.pinned || !ledger.isPaced) return null;
  const ended = ledger.state.runs
    .filter((other) => other.kind === run.kind)
    .flatMap((other) => other.stages.map((stage) => ({ run: other, stage })))
    .filter(
      ({ stage }) =>
        hasEnded(stage) && (stage === origin || (!stage.pinned && stage.began.line > origin.began.line)),
    );

  const search = (spot: Spot, later: StageState[], crossings: number): Route | null => {
    const stages = [spot.stage, ...later];
    if (spot.stage === origin) return { stages, cost: 0 };
    if (stages.length > MOST_STAGES) return null;
    let best: Route | null = null;
    for (const before of ended) {
      const isLinked = neighbour(spot, -1) === before.stage;
      const cost = isLinked ? 0 : crossings < MOST_CROSSINGS ? crossingCost(ledger, before, spot) : Infinity;
      const route = cost === Infinity ? null : search(before, stages, crossings + (isLinked ? 0 : 1));
      if (route !== null && route.cost + cost < (best?.cost ?? Infinity))
        best = { ...route, cost: route.cost + cost };
    }
    return best;
  };
  return search(target, [], 0);
}

function neighbour({ run, stage }: Spot, offset: 1 | -1): StageState | undefined {
  return run.stages[run.stages.indexOf(stage) + offset];
}

/** The cost of `after` following `before`, and of their present partners then following each other. */
function crossingCost(ledger: Ledger, before: Spot, after: Spot): number {
  const own = before.run === after.run ? Infinity : linkCost(ledger, before.stage, after.stage);
  if (own === Infinity) return own;
  const [left, right] = [neighbour(after, -1), neighbour(before, 1)];
  const others = left === undefined || right === undefined ? 0.5 : linkCost(ledger, left, right);
  return 1 + own + Math.min(others, UNSEEN_ORDER_COST);
}

function linkCost(ledger: Ledger, before: StageState, after: StageState): number {
  const gapMs = (after.began.time ?? NaN) - (before.end ?? NaN);
  const isPossible = gapMs > -20 && gapMs < LONGEST_LINK_MS;
  return isPossible ? errorCost(gapMs, USUAL_LINK_MS) + ledger.order.cost(before.name, after.name) : Infinity;
}

/** Moves a route's stages into `run`. The runs that give them up get what `run` had in their place. */
export function followRoute(ledger: Ledger, run: RunState, { stages }: Route): void {
  stages.forEach((stage, index) => {
    const before = stages[index - 1];
    const other = ledger.state.runs.find((each) => each.stages.includes(stage));
    if (before === undefined || other === undefined || other === run) return;
    const ownTail = run.stages.splice(run.stages.indexOf(before) + 1);
    const otherTail = other.stages.splice(other.stages.indexOf(stage));
    [run.last, other.last, run.ended, other.ended] = [other.last, run.last, other.ended, run.ended];
    receive(ledger, run, otherTail);
    receive(ledger, other, ownTail);
  });
}

function receive(ledger: Ledger, run: RunState, tail: StageState[]): void {
  run.stages.push(...tail);
  ledger.touch(run);
  for (const stage of tail) {
    ledger.reannounce({ run, stage });
    for (const side of ledger.state.runs) if (side.cause === stage.id) ledger.rekey(side, run.key);
  }
}

/**
 * Pins a stage. Doubt about the stages on the way to it is lifted, except for those so short that two
 * threads could have crossed on entering and again on leaving.
 */
export function confirm(ledger: Ledger, spot: Spot, key: string): void {
  const open = spot.run.stages.filter((stage) => !stage.pinned && stage.doubtful);
  for (const stage of open) stage.doubtful = hasTwin(ledger, spot.run, stage);
  ledger.pin(spot, key);
}

function hasTwin(ledger: Ledger, run: RunState, stage: StageState): boolean {
  if (!ledger.isPaced) return true;
  const isNear = (a: number | null, b: number | null): boolean =>
    Math.abs((a ?? NaN) - (b ?? NaN)) < USUAL_LINK_MS;
  const isTwin = (other: StageState): boolean =>
    other.name === stage.name && isNear(other.start, stage.start) && isNear(other.end, stage.end);
  return ledger.state.runs.some((other) => other !== run && other.stages.some(isTwin));
}

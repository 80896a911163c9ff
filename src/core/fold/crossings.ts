import { errorCost } from './choice.js';
import type { Ledger } from './ledger.js';
import { RUN_START } from './stage-names.js';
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
/** Threads that end a stage further apart than this hardly ever start the next one the other way round. */
const MEETING_MS = 150;
const LINK_SPREAD_MS = 50;
const MOST_STAGES = 12;
const MOST_CROSSINGS = 3;

/** The likeliest way from the last pinned stage of `run`, or the first of a presumed one, to a stage that is now in another run. */
export function findRoute(ledger: Ledger, run: RunState, target: Spot): Route | null {
  const origin = run.named ? run.stages.findLast((stage) => stage.pinned) : run.stages[0];
  if (origin === undefined || target.stage.pinned || !ledger.isPaced) return null;
  const ended = ledger.state.runs
    .filter((other) => other.kind === run.kind && other.last.line >= origin.last.line)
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
  if (left === undefined || right === undefined) return 1.5 + own;
  if (linkCost(ledger, left, right) === Infinity) return 1 + own + UNSEEN_ORDER_COST;
  const newOrder =
    ledger.order.cost(before.stage.name, after.stage.name) + ledger.order.cost(left.name, right.name);
  const oldOrder =
    ledger.order.cost(before.stage.name, right.name) + ledger.order.cost(left.name, after.stage.name);
  const overtaking = overtakingCost(
    [before.stage.end, left.end],
    [right.start, after.stage.start],
    LINK_SPREAD_MS,
  );
  return 0.5 + Math.max(0, newOrder - oldOrder + overtaking);
}

/**
 * Two threads were at the times `from`, and then at the times `to`. This is the cost of their having changed
 * places in between, if pauses vary by about `spreadMs`. It grows slowly, because pauses have outliers.
 */
export function overtakingCost(from: (number | null)[], to: (number | null)[], spreadMs: number): number {
  const apart = ([a, b]: (number | null)[]): number => (a ?? 0) - (b ?? 0);
  const surprise = (apart(from) * apart(to)) / spreadMs ** 2;
  return Math.sign(surprise) * Math.log1p(Math.abs(surprise));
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
    const [own, others] = [run.stages.indexOf(before) + 1, other.stages.indexOf(stage)];
    ledger.exchangeTails(run, own, other, others);
    receive(ledger, run, run.stages.slice(own));
    receive(ledger, other, other.stages.slice(others));
  });
}

function receive(ledger: Ledger, run: RunState, tail: StageState[]): void {
  ledger.touch(run);
  for (const stage of tail) {
    ledger.reannounce({ run, stage });
    for (const side of ledger.state.runs) if (side.cause === stage.id) ledger.rekey(side, run.key);
  }
}

/** The place where a new run may have been taken for the rest of this one; -1 if there is none. */
export function falseJoin({ order }: Ledger, run: RunState): number {
  return run.stages.findLastIndex(
    (stage, at) =>
      !stage.pinned &&
      (order.cost(RUN_START, stage.name) < UNSEEN_ORDER_COST || run.stages[at - 1]?.duration_s === null),
  );
}

/** Makes a run of its own of the stages from the false join on. */
export function splitRun(ledger: Ledger, run: RunState): RunState {
  const at = falseJoin(ledger, run);
  const first = run.stages[at];
  if (first === undefined) return run;
  const rest = ledger.addRun(first.id, run.kind, first.began);
  ledger.exchangeTails(run, at, rest, 0);
  const last = run.stages.at(-1);
  // Only the false join had closed it.
  if (last?.duration_s === null) last.closed = null;
  ledger.touch(run);
  receive(ledger, rest, rest.stages);
  return rest;
}

/**
 * Pins a stage, and decides what doubt is left about those on the way to it. Between two named lines, a stage
 * can be another thread's only if the two could have crossed both before it and after it.
 */
export function confirm(ledger: Ledger, spot: Spot, key: string): void {
  const { run } = spot;
  const first = run.stages.findIndex((stage) => !stage.pinned);
  if (ledger.isPaced && first !== -1) {
    const meetings = run.stages.map((stage, index) =>
      index < first - 1 ? [] : runsEndingWith(ledger, run, stage),
    );
    const metBefore = new Set<RunState>();
    const mayHaveCrossed = (met: RunState[]): boolean =>
      met.some((other) => first === 0 || metBefore.has(other));
    for (const [index, stage] of run.stages.entries()) {
      if (index >= first) stage.doubtful = meetings.slice(index).some(mayHaveCrossed);
      for (const other of meetings[index] ?? []) metBefore.add(other);
    }
  }
  ledger.pin(spot, key);
}

function runsEndingWith(ledger: Ledger, run: RunState, { name, end }: StageState): RunState[] {
  if (end === null) return [];
  const endsWith = (stage: StageState): boolean =>
    Math.abs((stage.end ?? NaN) - end) < MEETING_MS && stage.name === name;
  return ledger.state.runs.filter(
    (other) =>
      other !== run &&
      other.kind === run.kind &&
      (other.last.time ?? 0) > end - MEETING_MS &&
      other.stages.some(endsWith),
  );
}

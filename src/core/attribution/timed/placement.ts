import { isKnownToFollow, RUN_START } from '../../fold/stage-names.js';
import { hasEnded, type RunState, type Spot, type StageState } from '../../fold/state.js';
import { LIMITS } from '../../model/limits.js';
import type { RunKind } from '../../model/timeline.js';
import { cheapest } from '../choice.js';
import { mayHaveRole } from '../strategy.js';
import type { Context } from './context.js';
import { type Chain, chainOf, COSTS, POOR_FIT, startOf } from './costs.js';
import { bisect, timeOf } from './open-runs.js';
import { rewrite, sideRunOf } from './settle.js';

// Gives a start or an end line its first place in a run. The line is passed as `fresh`, a stage that has only that line.

/** A run with the new line in it. */
export interface Placing {
  run: RunState;
  chain: Chain;
  /** The stage that the line is then part of. */
  stage: StageState;
  /** What it adds to the run's cost. */
  change: number;
  /** The runs of the other stages that an end line could close. They may have been silent for long. */
  others: RunState[];
}

/** Of the stages that an end line could close, how many on each side are tried for their start times alone. */
const NEAREST_STARTS = 3;

/** An end line that fits its start this well is not tried as one whose start was lost. */
const GOOD_FIT = -1;

/** Tries the likeliest places first: a start that an end line fits, then the runs near in time, then all. */
export function bestPlacing(fresh: StageState, context: Context, looksFar = true): Placing {
  const mayHold = mayHoldKind(context.ledger.order.kindOf(fresh.name));
  const nearStart = (): RunState[] => context.near(timeOf(fresh.began), mayHold);
  if (!hasEnded(fresh)) {
    const near = nearStart();
    const likely = bestOf(newPlacings(fresh, near, context));
    return looksFar ? orFarther(likely, fresh, near, context) : likely;
  }

  const nearEnd = context.near(context.now, mayHold);
  const closings = closingsBy(fresh, nearEnd, context);
  // In a log of one submission, an end line closes the only stage that it can.
  const goodFit = context.runs.isShared || closings.length > 1 ? GOOD_FIT : COSTS.impossible / 2;
  if (closings.some(({ change }) => change < goodFit)) return bestOf(closings);
  const atStart = nearStart();
  const best = orFarther(
    bestOf([...closings, ...newPlacings(fresh, atStart, context)]),
    fresh,
    nearEnd,
    context,
  );
  // Another end line may have taken this one's start.
  return { ...best, others: [...best.others, ...atStart] };
}

export function place({ run, chain, stage, others }: Placing, time: number, context: Context): Spot {
  const { ledger, runs } = context;
  if (runs.withId(run.id) === undefined && run.parent === null) {
    stage.midRun = isKnownToFollow(stage.name) && !ledger.state.preamble.some(({ type }) => type === 'run');
    if (run.kind === 'teardown' || run.kind === 'other') run.key = runs.soleKey;
  }
  rewrite(context, [[run, chain]]);
  run.neighbours = [...new Set([...run.neighbours, ...others.map(({ id }) => id)])].filter(
    (id) => id !== run.id,
  );
  context.unsettled.push({ run, time });
  return { run, stage };
}

function bestOf(placings: Placing[]): Placing {
  return cheapest(placings, ({ change }) => change)?.best as Placing;
}

function mayHoldKind(kind: RunKind | null): (run: RunState) => boolean {
  return (run) =>
    (kind === null || run.kind === kind || run.kind === 'other') &&
    (run.stages.length > 0 ? run.stages[0]?.name !== '' : run.key !== null || run.works.length > 0);
}

function mayGoOnWith({ stages }: RunState, { name }: StageState, { ledger }: Context): boolean {
  return ledger.order.allows(stages.at(-1)?.name ?? RUN_START, name);
}

/** As a new stage: of one of these runs, of a run of its own, or of a side run. */
function newPlacings(fresh: StageState, near: RunState[], context: Context): Placing[] {
  const { ledger } = context;
  const kind = ledger.order.kindOf(fresh.name) ?? 'other';
  const own = ledger.newRun(fresh.id, kind, { ...fresh.began, line: ledger.now.line });
  return [
    ...near.filter((run) => mayGoOnWith(run, fresh, context)),
    own,
    ...newSideRuns(fresh, context),
  ].flatMap((run) => placingsIn(run, fresh, context));
}

/** A poor fit is set against all runs. So is a run of its own, unless its stage is known to start one. */
function orFarther(likely: Placing, fresh: StageState, near: RunState[], context: Context): Placing {
  const kind = context.ledger.order.kindOf(fresh.name);
  const isOddStart = likely.run.id === fresh.id && (kind === null || isKnownToFollow(fresh.name));
  if (likely.change < POOR_FIT && !isOddStart) return likely;
  const far = context.runs.all
    .filter(mayHoldKind(kind))
    .filter((run) => mayGoOnWith(run, fresh, context) || run.works.some(({ within }) => within === null));
  return bestOf([likely, ...[...near, ...far].flatMap((run) => placingsIn(run, fresh, context))]);
}

/** An end line closes a stage that started its duration earlier, or one whose work has just finished. */
function closingsBy(end: StageState, near: RunState[], context: Context): Placing[] {
  const { runs, gaps } = context;
  const { least, centreMs, most } = gaps.excessOf(end.name).density;
  const expected = startOf(end, end) - centreMs;
  const offBy = ({ began }: StageState): number => Math.abs(timeOf(began) - expected);
  const open = runs.withoutEnd(end.name);
  const middle = bisect(open, ({ began }) => timeOf(began) < expected);
  const nearest = open
    .slice(Math.max(0, middle - NEAREST_STARTS), middle + NEAREST_STARTS)
    .sort((a, b) => offBy(a) - offBy(b));
  const mayClose = (stage: StageState): boolean =>
    !hasEnded(stage) &&
    (stage.name === end.name || (stage.implied && stage.role !== null && mayHaveRole(end.role, stage.role)));
  const plausible = nearest.filter(
    (stage, at) => at === 0 || offBy(stage) <= Math.max(gaps.reachMs, most - least),
  );
  const others = plausible.map((stage) => runs.runOf(stage));
  return [...new Set([...plausible, ...near.flatMap(({ stages }) => stages.filter(mayClose))])].map(
    (stage) => {
      const run = runs.runOf(stage);
      return priced(run, chainOf(run).with(2 * run.stages.indexOf(stage) + 1, end), stage, context, others);
    },
  );
}

function placingsIn(run: RunState, fresh: StageState, context: Context): Placing[] {
  const { stages } = run;
  const time = startOf(fresh, fresh);
  const { skewMs, reachMs } = context.gaps;
  const at = stages.findLastIndex((stage) => stage.pinned || startOf(stage, stage) <= time + skewMs) + 1;
  const isOver = run.closer !== null && timeOf(run.closer.at) < time - skewMs;
  if (isOver || stages.length >= LIMITS.stagesPerRun) return [];
  const chain = chainOf(run);
  const placings = [priced(run, chain.toSpliced(2 * at, 0, fresh, fresh), fresh, context)];
  const before = stages[at - 1];
  if (before === undefined || before.pinned || Math.abs(startOf(before, before) - time) > reachMs)
    return placings;
  // A clock that jitters can put a start line after the next one, or after its own end line.
  const isItsEnd =
    before.name === fresh.name && before.startEvent === null && !before.implied && fresh.startEvent !== null;
  const earlier = isItsEnd ? chain.with(2 * at - 2, fresh) : chain.toSpliced(2 * at - 2, 0, fresh, fresh);
  return [...placings, priced(run, earlier, fresh, context)];
}

/** A stage with a name that is new to us may be a side run of a recent deployment. */
function newSideRuns({ name }: StageState, context: Context): RunState[] {
  const { order } = context.ledger;
  if (order.kindOf(name) !== null || !order.allows(RUN_START, name)) return [];
  return context.runs.recent.flatMap((run) =>
    run.kind === 'deploy' ? (sideRunOf(run, 'other', name, context) ?? []) : [],
  );
}

function priced(
  run: RunState,
  chain: Chain,
  stage: StageState,
  { costs }: Context,
  others: RunState[] = [],
): Placing {
  return { run, chain, stage, others, change: costs.of(run, chain) - costs.of(run, chainOf(run)) };
}

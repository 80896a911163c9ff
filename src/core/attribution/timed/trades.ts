import { RUN_START } from '../../fold/stage-names.js';
import { hasEnded, type RunState, type StageState } from '../../fold/state.js';
import { type Context, isNear, opensNear } from './context.js';
import { type Chain, chainOf, startOf } from './costs.js';
import { timeOf } from './open-runs.js';

/** A run as it is read now. */
export interface Side {
  run: RunState;
  chain: Chain;
  cost: number;
  /** How long a pause it would take on. There is no limit for one that fits badly as it is. */
  reachMs: number;
}

/** A place in each of two chains. */
type Cut = [ours: number, theirs: number];

/** Two runs swap the lines between two cuts. */
export interface Trade {
  from: Cut;
  to: Cut;
  ours: Chain;
  theirs: Chain;
  /** What it adds to the cost. */
  change: number;
}

const MOST_CUTS = 16;

/** Every way in which the two runs could have been mixed up. */
export function tradesBetween(we: Side, partner: RunState, context: Context): Trade[] {
  const chain = chainOf(partner);
  const they: Side = { run: partner, chain, cost: NaN, reachMs: context.gaps.reachMs };
  const cuts = cutsBetween(we, they, context).slice(-MOST_CUTS);
  if (cuts.length === 0) return [];
  const before = we.cost + context.costs.of(partner, chain);
  const ends: Cut = [we.chain.length, chain.length];
  const trades: Trade[] = [];
  for (const from of cuts) {
    for (const to of [...cuts, ends]) {
      if (to === from || to[0] < from[0] || to[1] < from[1] || !isBalanced(from, to)) continue;
      const ours = we.chain.toSpliced(from[0], to[0] - from[0], ...chain.slice(from[1], to[1]));
      const theirs = chain.toSpliced(from[1], to[1] - from[1], ...we.chain.slice(from[0], to[0]));
      const change = context.costs.of(we.run, ours) + context.costs.of(partner, theirs) - before;
      trades.push({ from, to, ours, theirs, change });
    }
  }
  return trades;
}

/** A cut inside a stage needs a start line before it and an end line after it, in both chains. */
function isBalanced(from: Cut, to: Cut): boolean {
  return (to[0] > from[0] && to[1] > from[1]) || (from[0] % 2 === 0 && to[0] % 2 === 0);
}

function cutsBetween(we: Side, they: Side, context: Context): Cut[] {
  const cuts: Cut[] = [];
  const firstOfTheirs = firstMovable(they.chain);
  for (let ours = firstMovable(we.chain); ours <= we.chain.length; ours++) {
    for (
      let theirs = firstOfTheirs + ((firstOfTheirs + ours) % 2);
      theirs <= they.chain.length;
      theirs += 2
    ) {
      const isCut =
        ours % 2 === 1
          ? mayShareEnd(we, we.chain[ours] as StageState, they.chain[theirs] as StageState, context)
          : mayJoin(we, ours, they.chain[theirs], context) || mayJoin(they, theirs, we.chain[ours], context);
      if (isCut) cuts.push([ours, theirs]);
    }
  }
  return cuts;
}

function firstMovable(chain: Chain): number {
  return chain.findLastIndex(({ pinned }) => pinned) + 1;
}

/** Whether one stage's end line could be the other's. */
function mayShareEnd({ reachMs }: Side, ours: StageState, theirs: StageState, { gaps }: Context): boolean {
  if (ours.name !== theirs.name || !(hasEnded(ours) || hasEnded(theirs))) return false;
  const { least, most } = gaps.excessOf(ours.name).density;
  return Math.abs(startOf(ours, ours) - startOf(theirs, theirs)) <= Math.max(reachMs, most - least);
}

/** Whether a stage could come next after the first `at` lines of a chain. */
function mayJoin(
  { run, chain, reachMs }: Side,
  at: number,
  next: StageState | undefined,
  context: Context,
): boolean {
  if (next === undefined) return false;
  const { order } = context.ledger;
  const before = chain[at - 1];
  const time = startOf(next, next);
  if (before !== undefined) {
    const gapMs = time - timeOf(before.last);
    const mayLackItsEnd = !hasEnded(before) && chain[at] !== undefined;
    return (
      gapMs > -context.gaps.reachMs &&
      (gapMs <= reachMs || mayLackItsEnd) &&
      order.allows(before.name, next.name)
    );
  }
  if (run.parent === null && chain.length === 0) return true;
  if (!order.allows(RUN_START, next.name)) return false;
  const limitMs = Math.max(reachMs, context.costs.reachOf(run));
  return (
    opensNear(run, time, limitMs) ||
    isNear(run.works[0]?.began ?? chain[0]?.began ?? run.began, time, limitMs)
  );
}

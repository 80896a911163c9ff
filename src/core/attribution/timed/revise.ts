import type { RunState } from '../../fold/state.js';
import type { Context } from './context.js';
import { type Account, chainOf, POOR_FIT, startOf } from './costs.js';
import { rewrite, settle } from './settle.js';
import { type Trade, tradesBetween } from './trades.js';

// Swaps stages between runs while that lowers the cost. A swap that would cost only a little more makes its stages doubtful.

const MOST_TRADES_PER_LINE = 12;
const LEAST_GAIN = 0.01;
/** Rivals with longer odds than these are forgotten. */
const LEAST_ODDS = 0.002;

export function revise(context: Context): void {
  const { unsettled } = context;
  let tradesLeft = MOST_TRADES_PER_LINE;
  for (let next = unsettled.shift(); next !== undefined; next = unsettled.shift()) {
    const { run, time } = next;
    const account = context.costs.accountOf(run);
    const offers = offersTo(run, account, time, context);
    let best: { partner: RunState; trade: Trade } | null = null;
    for (const [partner, trades] of offers)
      for (const trade of trades)
        if (trade.change < (best?.trade.change ?? -LEAST_GAIN)) best = { partner, trade };

    if (best !== null && tradesLeft-- > 0) {
      makeTrade(run, best.partner, best.trade, time, context);
      continue;
    }
    for (const [partner, trades] of offers) if (noteRivalry(run, partner, trades)) settle(partner, context);
    settle(run, context, account);
  }
}

function offersTo(
  run: RunState,
  { total, joins, pairings, hosts }: Account,
  time: number,
  context: Context,
): [RunState, Trade[]][] {
  const { ledger, runs, gaps } = context;
  const fitsBadly =
    hosts.includes(-1) || [joins, pairings].some((costs) => costs.some((cost) => cost > POOR_FIT));
  const mayBeOfAnyKind = ({ kind, stages }: RunState): boolean =>
    kind === 'other' || (kind !== 'deploy' && stages.some(({ name }) => ledger.order.kindOf(name) === null));
  const mayTrade = (other: RunState): boolean =>
    other !== run &&
    (other.kind === run.kind || mayBeOfAnyKind(other) || mayBeOfAnyKind(run)) &&
    (other.stages.length > 0 ? other.stages[0]?.name !== '' : other.key !== null && run.stages.length > 0);
  const neighbours = run.neighbours.flatMap((id) => runs.withId(id) ?? []);
  const partners = new Set([...neighbours, ...context.near(time, mayTrade)]);
  // Some of its stages may be of a run that nothing has named yet.
  if (fitsBadly && run.stages.length > 0 && (run.key !== null || run.stages.length > 1))
    partners.add(ledger.newRun(`${run.id}/${ledger.now.line}.${runs.all.length}`, 'other', ledger.now));
  const side = { run, chain: chainOf(run), cost: total, reachMs: fitsBadly ? Infinity : gaps.reachMs };
  // Handing an unnamed run whole to a new one changes nothing but its id.
  const isMove = (partner: RunState, { ours }: Trade): boolean =>
    ours.length === 0 && run.key === null && isSpare(partner);
  return [...partners].map((partner) => [
    partner,
    tradesBetween(side, partner, context).filter((trade) => !isMove(partner, trade)),
  ]);
}

function isSpare({ key, stages }: RunState): boolean {
  return key === null && stages.length === 0;
}

function makeTrade(run: RunState, partner: RunState, trade: Trade, time: number, context: Context): void {
  const firstTraded = trade.ours[trade.from[0]] ?? trade.theirs[trade.from[1]];
  const neighbours = new Set([run.id, partner.id, ...run.neighbours, ...partner.neighbours]);
  for (const each of [run, partner]) {
    each.neighbours = [...neighbours].filter((id) => id !== each.id);
    for (const stage of each.stages) stage.rivals = {};
  }
  const cutAt = firstTraded === undefined ? time : startOf(firstTraded, firstTraded);
  rewrite(context, [
    [run, trade.ours],
    [partner, trade.theirs],
  ]);
  const times = Math.abs(cutAt - time) > context.gaps.reachMs ? [time, cutAt] : [cutAt];
  for (const each of [run, partner]) for (const at of times) context.unsettled.push({ run: each, time: at });
}

/** Notes on each stage the odds of its being the other run's. Returns whether the two are rivals, or were. */
function noteRivalry(run: RunState, partner: RunState, trades: Trade[]): boolean {
  const close =
    isSpare(partner) || run.key === partner.key
      ? []
      : trades.filter(({ change }) => Math.exp(-change) > LEAST_ODDS);
  if (close.length === 0 && !run.neighbours.includes(partner.id) && !partner.neighbours.includes(run.id))
    return false;

  for (const [own, other, side] of [
    [run, partner, 0],
    [partner, run, 1],
  ] as const) {
    own.neighbours = [
      ...own.neighbours.filter((id) => id !== other.id),
      ...(close.length > 0 ? [other.id] : []),
    ];
    for (const [at, stage] of own.stages.entries()) {
      // A stage is known by its end line, so a trade of start lines alone leaves it where it is.
      const endAt = 2 * at + 1;
      let odds = 0;
      for (const { from, to, change } of close)
        if (from[side] <= endAt && endAt < to[side]) odds += Math.exp(-change);
      const { [other.id]: former, ...others } = stage.rivals;
      stage.rivals = odds > 0 ? { ...others, [other.id]: Number(odds.toPrecision(2)) } : others;
    }
  }
  return true;
}

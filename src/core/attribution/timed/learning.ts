import { RUN_END, RUN_START } from '../../fold/stage-names.js';
import { hasEnded, type RunState } from '../../fold/state.js';
import { type Context, hasLineNear } from './context.js';
import { POOR_FIT } from './costs.js';
import { timeOf } from './open-runs.js';

/** A join is learned from once it has had this long to be corrected. */
const LAG_MS = 30_000;
const EVERY_MS = 10_000;

/** Learns gaps and the order of stages from the runs as they are now read. */
export function learn(context: Context): void {
  const { ledger, gaps, runs } = context;
  const { timing } = ledger.state;
  const until = context.now - LAG_MS;
  const since = (timing.learnedUntil ??= until);
  if (until - since < EVERY_MS) return;
  const isNew = (time: number): boolean => time > since && time <= until;

  const accounts = runs.recent
    .filter((run) => hasLineNear(run, (since + until) / 2, (until - since) / 2 + 1))
    .map((run) => ({ run, account: context.costs.accountOf(run, []) }));
  for (const { run, account } of accounts) {
    const { joins, gaps: seen } = account;
    learnOrder(run, joins, isNew, context);
    for (const { link, gapMs, at } of seen ?? []) {
      if (!isNew(at)) continue;
      gaps.learn(link, gapMs);
      if (link.kind === 'excess') gaps.learnUsual('excess', gapMs);
    }
  }
  timing.learnedUntil = until;
  runs.prune();
}

function learnOrder(
  run: RunState,
  joins: number[],
  isNew: (time: number) => boolean,
  context: Context,
): void {
  const { order, state } = context.ledger;
  for (const [at, stage] of run.stages.entries()) {
    if (stage.doubtful || stage.startEvent === null || run.key === null) continue;
    const before = run.stages[at - 1];
    const began = timeOf(stage.began);
    const isSure =
      before === undefined
        ? !stage.midRun && began > (state.unbrokenSince ?? Infinity) + context.gaps.reachMs
        : hasEnded(before) && (joins[at] ?? 0) < POOR_FIT;
    if (isNew(began) && isSure) order.learn(before?.name ?? RUN_START, stage.name);
    const isLast =
      at === run.stages.length - 1 && hasEnded(stage) && (run.kind !== 'deploy' || run.closer !== null);
    if (isLast && isNew(timeOf(stage.last))) order.learn(stage.name, RUN_END);
  }
}

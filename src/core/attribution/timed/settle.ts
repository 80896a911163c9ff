import { failureByStatus } from '../../fold/endings.js';
import { impliedStageName, isKnownToFollow } from '../../fold/stage-names.js';
import { isLasting } from '../../fold/stages-of-run.js';
import {
  hasEnded,
  type RunState,
  setFailure,
  type Spot,
  type StageState,
  triggerOf,
} from '../../fold/state.js';
import type { RunKind } from '../../model/timeline.js';
import type { Context } from './context.js';
import { type Account, type Chain, COSTS, POOR_FIT, startOf } from './costs.js';
import { timeOf } from './open-runs.js';

// Writes a chosen reading into the runs, with all that follows from it.

/** A stage is in doubt when the odds of its being another submission's are above this. */
const DOUBTFUL_ODDS = 0.01;

/** An end line on its way from one stage to another. */
interface Ending extends Pick<StageState, 'name' | 'duration_s' | 'end' | 'last' | 'endEvent'> {
  from: Spot | undefined;
  to: Spot;
}

/** The runs are left for `revise` to settle. */
export function rewrite(context: Context, readings: [RunState, Chain][]): void {
  const { ledger, runs } = context;
  const endings: Ending[] = [];
  for (const [run, chain] of readings) {
    for (let at = 0; at < chain.length; at += 2) {
      const [stage, source] = chain.slice(at, at + 2) as [StageState, StageState];
      const { name, duration_s, end, last, endEvent } = source;
      if (stage !== source)
        endings.push({
          to: { run, stage },
          from: runs.spotOf(source.id),
          name,
          duration_s,
          end,
          last,
          endEvent,
        });
    }
  }
  for (const [run, chain] of readings) {
    const [first, last] = [run.stages[0], run.stages.at(-1)];
    run.stages = chain.filter((_, at) => at % 2 === 0);
    for (const [at, stage] of run.stages.entries()) {
      const former = runs.spotOf(stage.id)?.run ?? run;
      if (former !== run && former.key !== run.key) ledger.reannounce({ run, stage });
      if (former !== run || (stage !== last && at === run.stages.length - 1)) stage.closed = null;
      if (stage !== first && first !== undefined) stage.midRun = at === 0 && isKnownToFollow(stage.name);
    }
    if (run.kind === 'other' && run.parent === null)
      run.kind = chain.map(({ name }) => ledger.order.kindOf(name)).find((kind) => kind !== null) ?? 'other';
    for (const stage of chain) if (timeOf(stage.last) > timeOf(run.last)) run.last = stage.last;
    if (run.stages.at(-1) !== last) run.ended = run.closer !== null;
    if (first !== undefined || chain.length > 0) ledger.touch(run);
  }
  for (const { to, from, name, duration_s, end, last, endEvent } of endings) {
    const { stage } = to;
    Object.assign(stage, { duration_s, end, endEvent, closed: null, proven: null });
    stage.last = duration_s === null ? (stage.stress.at(-1)?.at ?? stage.began) : last;
    if (stage.startEvent === null && duration_s !== null) {
      Object.assign(stage, { name, implied: false, start: startOf(stage, stage) });
      stage.began = { ...stage.began, time: stage.start };
    }
    if (from !== undefined && endEvent !== null) ledger.handOver(endEvent, from, to);
  }
  for (const [run] of readings) context.add(run);
}

/** Brings up to date what depends on the order of a run's stages. */
export function settle(
  run: RunState,
  context: Context,
  account: Account = context.costs.accountOf(run),
): void {
  const { ledger, runs } = context;
  const { stages, closer } = run;
  for (const [at, stage] of stages.entries()) {
    const next = stages[at + 1];
    if (hasEnded(stage)) continue;
    if (next !== undefined) stage.closed = `${next.name} started before it ended`;
    else if (closer !== null) stage.closed = `the submission became ${closer.status}`;
  }
  settleFault(run, context);
  runs.update(run);

  for (const [index, work] of run.works.entries()) {
    const host = stages[account.hosts[index] ?? -1];
    const name =
      host?.name ?? (isLasting(work) && work.role !== null ? impliedStageName(work.role, work.resource) : '');
    if (work.within === (host?.id ?? null) && work.name === name) continue;
    const isRenamed = work.name !== name;
    Object.assign(work, { name, within: host?.id ?? null, pinned: host !== undefined });
    if (isRenamed) ledger.reannounce({ run, stage: work });
    if (stages.length > 0 || isLasting(work)) ledger.touch(run);
  }
  markDoubt(run, account, context);
  if (run.kind === 'deploy')
    for (const kind of ['profile', 'score'] as const) sideRunOf(run, kind, kind, context);
}

function settleFault(run: RunState, { ledger }: Context): void {
  const { fault, closer, stages } = run;
  const last = stages.at(-1);
  if (closer?.status === 'failed' && fault === null && last?.duration_s === null && last.failure === null) {
    run.fault = ledger.newStage(`${run.id}!`, '', closer.at);
    setFailure(run.fault, failureByStatus(null), closer.at);
  }
  if (fault === null || fault.failure !== null || closer?.status === 'failed') return;
  // An error that the run outlived stays in the stage that it came in.
  const host = stages.findLast(({ began }) => began.line < fault.began.line);
  if (host === undefined || host.last.line < fault.last.line || !hasEnded(host)) return;
  host.errors.push(...fault.errors);
  host.quotes.push(...fault.quotes);
  host.retries += fault.retries;
  run.fault = null;
}

/** A stage is sure if it has no close rival, and likely joins lead from it to a line that names its submission. */
function markDoubt(run: RunState, { joins, pairings, hosts }: Account, context: Context): void {
  const { stages, closer } = run;
  const isLikely = (at: number): boolean => (joins[at] ?? 0) < POOR_FIT;
  const isWhole = (at: number): boolean => (pairings[at] ?? 0) < POOR_FIT;
  const isTied = stages.map(({ pinned }, at) => pinned || hosts.includes(at));
  let tied = Object.keys(run.openers).length > 0;
  for (let at = 0; at < stages.length; at++) tied = isTied[at] ||= tied && isLikely(at) && isWhole(at);
  tied = closer !== null && closer.status !== 'failed';
  for (let at = stages.length - 1; at >= 0; at--)
    tied = isTied[at] ||= tied && isLikely(at + 1) && isWhole(at + 1);

  const isShared = run.key !== null && context.runs.isShared;
  for (const [at, stage] of stages.entries()) {
    if (stage.pinned) continue;
    let odds = 0;
    for (const id in stage.rivals) odds += stage.rivals[id] ?? 0;
    const lacksItsEnd = !hasEnded(stage) && (joins[at + 1] ?? 0) >= COSTS.lostLine;
    const doubtful = odds > DOUBTFUL_ODDS || (isShared && (isTied[at] !== true || lacksItsEnd));
    if (doubtful === stage.doubtful) continue;
    stage.doubtful = doubtful;
    context.ledger.touch(run);
  }
}

/**
 * The run that a deployment is expected to set off. It waits empty until it gets stages, so that which deployment a
 * side run follows is decided like any other join. One with a new name is only offered, and added if it is taken.
 */
export function sideRunOf(deploy: RunState, kind: RunKind, label: string, context: Context): RunState | null {
  const { ledger, runs } = context;
  const id = `${deploy.id}+${label}`;
  const known = runs.withId(id);
  const trigger = triggerOf(deploy.stages, kind) ?? undefined;
  const deployed = deploy.closer?.status === 'deployed' ? deploy.closer.at : undefined;
  const latest = deployed ?? trigger;
  if (known === undefined && (latest === undefined || deploy.key === null)) return null;

  const run = known ?? ledger.newRun(id, kind, latest ?? ledger.now, { key: deploy.key, parent: deploy.id });
  if (known !== undefined && !known.named && deploy.key !== null) ledger.rekey(known, deploy.key);
  if (run.openers.trigger?.line === trigger?.line && run.openers.deployed?.line === deployed?.line)
    return run;
  run.openers = {};
  if (trigger !== undefined) run.openers.trigger = trigger;
  if (deployed !== undefined) run.openers.deployed = deployed;
  if (kind === 'other') return run;
  if (latest !== undefined && timeOf(latest) > timeOf(run.last)) run.last = latest;
  context.add(run);
  context.unsettled.push({ run, time: run.stages[0]?.start ?? timeOf(latest ?? run.began) });
  return run;
}

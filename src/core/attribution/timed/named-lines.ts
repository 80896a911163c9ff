import { closeForStatus } from '../../fold/endings.js';
import { isLasting } from '../../fold/stages-of-run.js';
import {
  hasEnded,
  isInTrouble,
  type RunState,
  type Spot,
  type StageState,
  type WorkState,
} from '../../fold/state.js';
import type { LogEvent } from '../../model/events.js';
import { LIMITS } from '../../model/limits.js';
import type { Said } from '../../model/statements.js';
import type { RunKind } from '../../model/timeline.js';
import { cheapest, type Choice } from '../choice.js';
import { runKindOf, type Work } from '../strategy.js';
import type { Context } from './context.js';
import { chainOf, COSTS, POOR_FIT } from './costs.js';
import { claimErrors } from './errors.js';
import { timeOf } from './open-runs.js';
import { settle } from './settle.js';

// Lines that name their submission. They never move: the stages are arranged around them.

/** A run whose last stage ended this long ago gets no new work. */
const OVER_AFTER_MS = 10 * 60_000;
const KIND_ENDED_BY: Record<string, RunKind | undefined> = {
  deployed: 'deploy',
  failed: 'deploy',
  torndown: 'teardown',
};

export function herald(event: LogEvent, key: string, context: Context): void {
  const { ledger } = context;
  context.add(
    ledger.newRun(event.id, 'other', ledger.now, { key, named: true, openers: { herald: ledger.now } }),
  );
}

export function stageOfWork(event: LogEvent, work: Work, context: Context): Spot {
  const own = work.key === null ? latestUnnamed(context) : latestRun(work.key, runKindOf(work), context);
  if (own === undefined) return begin(event, work, undefined, null, context);
  const known = own.works.findLast((each) => isSameWork(each, work));
  if (known === undefined) return firstOfItsKind(event, work, own, context);
  if (work.phase === 'opens' && isOpenedAgain(known, own, context))
    return begin(event, work, own, known, context);

  if (work.phase === 'waits' && known.last.line === known.opened?.at.line)
    context.gaps.learnUsual('pause', context.now - timeOf(known.last));
  if (work.phase === 'ends') {
    own.last = context.ledger.now;
    known.finished = { kind: work.kind, at: own.last };
    context.runs.update(own);
    context.unsettled.push({ run: own, time: context.now });
  }
  return { run: own, stage: known };
}

function isSameWork({ role, resource }: StageState, work: Work): boolean {
  return role === work.role && (work.resource === null || resource === work.resource);
}

/** An opening line that comes right after the first one is part of the same try. */
function isOpenedAgain(known: WorkState, own: RunState, { now, gaps }: Context): boolean {
  if (known.finished !== null) return true;
  return now - timeOf(known.began) > gaps.reachMs && (isLasting(known) || hasHostEnded(own, known));
}

function firstOfItsKind(event: LogEvent, work: Work, own: RunState, context: Context): Spot {
  // A run that was read in sequence until now has its work in its stages.
  const stage = own.stages.findLast(
    (each) => each.pinned && each.resource !== null && isSameWork(each, work),
  );
  if (stage !== undefined && work.phase !== 'opens') return { run: own, stage };
  const isUntroubled = ![...own.works, ...own.stages].some(isInTrouble);
  const mayGoOn = stage === undefined && mayTakeWork(own, context);
  const fresh = newWork(event, work, context);
  if (mayGoOn && isUntroubled) return addWork(own, fresh, context);
  // A run in trouble may have stopped without a status line. This work may then belong to the next run.
  const unnamed = unnamedRunFor({ kind: runKindOf(work), works: [fresh] }, context);
  return mayGoOn && !fitsWell(unnamed)
    ? addWork(own, fresh, context)
    : startRun(work, fresh, own, unnamed, context);
}

export function applyStatus(
  event: LogEvent,
  key: string,
  { status, reason }: Said<'status'>,
  context: Context,
): void {
  const { ledger, runs } = context;
  const kind = KIND_ENDED_BY[status];
  const closer = { status, at: ledger.now };
  let run = kind && latestRun(key, kind, context);
  if (run?.closer != null) run = undefined;
  if (kind !== undefined && status !== 'failed' && run === undefined) {
    const choice = unnamedRunFor({ kind, closer }, context);
    run = fitsWell(choice) ? choice?.best : undefined;
  }
  if (run !== undefined && kind !== undefined) {
    ledger.name(run, key);
    Object.assign(run, { kind, closer, ended: true, last: ledger.now });
    ledger.touch(run);
    context.unsettled.push({ run, time: context.now });
  }
  if (status === 'failed') claimErrors(event, key, run, context);
  for (const each of runs.of(key)) closeForStatus(ledger, each, status, reason, false);
  if (run !== undefined) settle(run, context);
}

function latestRun(key: string, kind: RunKind, { runs }: Context): RunState | undefined {
  const mayBeOfKind = (run: RunState): boolean =>
    run.kind === kind || (run.kind === 'other' && run.parent === null && run.stages[0]?.name !== '');
  const own = runs.of(key).filter((run) => (run.named || run.parent !== null) && mayBeOfKind(run));
  return own.findLast((run) => run.stages.length + run.works.length > 0 || run.parent !== null) ?? own.at(-1);
}

function latestUnnamed({ runs }: Context): RunState | undefined {
  return runs.all.findLast(({ key, works }) => key === null && works.length > 0);
}

function mayTakeWork(run: RunState, { now }: Context): boolean {
  const last = run.stages.at(-1);
  const isOver = last !== undefined && hasEnded(last) && now - timeOf(run.last) > OVER_AFTER_MS;
  return run.closer === null && !isOver && run.works.length < LIMITS.stagesPerRun;
}

function hasHostEnded({ stages }: RunState, { within }: WorkState): boolean {
  return stages.some((stage) => stage.id === within && hasEnded(stage));
}

/** Work that may be a second try in its stage, the next in its run, or the first of a new run. */
function begin(
  event: LogEvent,
  work: Work,
  own: RunState | undefined,
  known: WorkState | null,
  context: Context,
): Spot {
  const fresh = newWork(event, work, context);
  const unnamed = unnamedRunFor({ kind: runKindOf(work), works: [fresh] }, context);
  if (own === undefined || known === null || fitsWell(unnamed) || !mayTakeWork(own, context))
    return startRun(work, fresh, own, unnamed, context);
  if (!isLasting(known) || hasHostEnded(own, known)) return addWork(own, fresh, context);
  known.finished = null;
  return { run: own, stage: known };
}

/** Gives the work to the unnamed run that is likeliest to have printed it, or to a new one. */
function startRun(
  work: Work,
  fresh: WorkState,
  former: RunState | undefined,
  unnamed: Choice<RunState> | null,
  context: Context,
): Spot {
  const { ledger } = context;
  const kind = runKindOf(work);
  if (former !== undefined && work.key !== null) ledger.close(former, 'another run started');
  const run =
    unnamed !== null && unnamed.cost < COSTS.workWithoutStage
      ? unnamed.best
      : context.add(ledger.newRun(fresh.id, kind, ledger.now));
  if (work.key !== null) ledger.name(run, work.key);
  run.kind = kind;
  return addWork(run, fresh, context);
}

function fitsWell(choice: Choice<RunState> | null): boolean {
  return choice !== null && choice.cost < POOR_FIT;
}

/** The unnamed run that would gain most from this named line. */
function unnamedRunFor(
  named: Pick<RunState, 'kind'> & Partial<RunState>,
  context: Context,
): Choice<RunState> | null {
  const { costs, runs, ledger } = context;
  const isFree = (run: RunState): boolean =>
    !run.named &&
    run.parent === null &&
    (run.kind === named.kind || run.kind === 'other') &&
    (run.stages[0]?.name ?? '') !== '';
  const change = (run: RunState): number => {
    const chain = chainOf(run);
    const works = [...run.works, ...(named.works ?? [])];
    const tried = Object.assign(ledger.newRun(run.id, run.kind, run.began, run), named, { works });
    return costs.of(tried, chain) - costs.of(run, chain);
  };
  const likely = cheapest(context.near(context.now, isFree), change);
  return fitsWell(likely) ? likely : cheapest(runs.all.filter(isFree), change);
}

function newWork(event: LogEvent, { role, resource, kind, phase }: Work, { ledger }: Context): WorkState {
  const mark = { kind, at: ledger.now };
  return Object.assign(ledger.newStage(event.id, '', ledger.now, { role, resource, implied: true }), {
    opened: phase === 'opens' || phase === 'waits' ? mark : null,
    finished: phase === 'ends' ? mark : null,
    within: null,
  });
}

function addWork(run: RunState, work: WorkState, context: Context): Spot {
  if (run.key !== null) context.ledger.name(run, run.key);
  if (run.kind === 'other' && work.role !== null)
    run.kind = runKindOf({ role: work.role, resource: work.resource });
  run.works.push(work);
  run.last = context.ledger.now;
  settle(run, context);
  context.unsettled.push({ run, time: context.now });
  return { run, stage: work };
}

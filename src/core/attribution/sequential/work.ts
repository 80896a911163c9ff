import { isRunOf, type Ledger } from '../../fold/ledger.js';
import { leavePageIfOver } from '../../fold/page-header.js';
import { impliedStageName, RUN_START } from '../../fold/stage-names.js';
import { hasEnded, isRunning, type RunState, type Spot, type StageState } from '../../fold/state.js';
import type { LogEvent } from '../../model/events.js';
import { LIMITS } from '../../model/limits.js';
import type { RunKind } from '../../model/timeline.js';
import { cheapest } from '../choice.js';
import { UNSEEN_ORDER_COST } from '../stage-order.js';
import { mayHaveRole, roleCost, runKindOf, type Work } from '../strategy.js';
import { distanceCost } from './distance.js';
import { presumeOwner, tradePresumedKeys } from './ownership.js';

const COSTS = { closed: 2, unnamedRun: 0.5, secondRun: 4, lateName: 3, split: 3 };

/** The stage that does this work, which is from now on known to be the named submission's. */
export function findStage(ledger: Ledger, work: Work): Spot | null {
  const spots = ledger.lastStages;
  const known = work.resource === null ? undefined : spots.findLast(({ stage }) => doesWork(stage, work));
  if (known !== undefined) return known;

  const key = ledger.tag ?? work.key;
  const kind = runKindOf(work);
  const hasOwn = key !== null && ledger.state.runs.some((run) => isLiveRunOf(run, key, kind));
  let spot = cheapest(spots, (each) => {
    const cost = stageCost(ledger, each, work, kind);
    return cost === Infinity || key === null ? cost : cost + identityCost(ledger, each, work, key, hasOwn);
  })?.best;
  if (spot === undefined) return null;

  if (key !== null && spot.run.named && !isRunOf(spot.run, key))
    spot = { run: splitRun(ledger, spot.run), stage: spot.stage };
  claim(ledger, spot, work, key);
  return spot;
}

/** As `findStage`, but work that no stage can have printed gets a stage of its own. */
export function findOrImplyStage(ledger: Ledger, event: LogEvent, work: Work): Spot {
  const found = findStage(ledger, work);
  if (found !== null) return found;

  const key = ledger.tag ?? work.key;
  const kind = runKindOf(work);
  const last = ledger.lastStages.findLast(
    ({ run, stage }) =>
      (key === null || isRunOf(run, key)) && (stage.name === '' || (run.kind === kind && !run.ended)),
  );
  const name = impliedStageName(work.role, work.resource);
  let spot: Spot;
  if (last?.stage.name === '') {
    spot = last;
    spot.run.kind = kind;
    Object.assign(spot.stage, { name, role: work.role });
  } else {
    const continues =
      last !== undefined && last.stage.role !== work.role && last.run.stages.length < LIMITS.stagesPerRun;
    if (continues) ledger.close(last.run, `${name} started before it ended`);
    const run = continues ? last.run : ledger.addRun(ledger.newRun(event.id, kind, ledger.now));
    if (!continues && key === null) presumeOwner(ledger, run);
    spot = ledger.addStage(run, event.id, name, ledger.now);
  }
  spot.stage.implied = true;
  claim(ledger, spot, work, key);
  return spot;
}

/** The stage behind a line that says nothing of itself. */
export function nearestStage(ledger: Ledger, extraCost: (spot: Spot) => number): Spot | null {
  const { owner, now } = ledger;
  const atWork = ledger.lastStages.filter(
    ({ run, stage }) => isRunning(stage) && (owner === null || run.key === owner),
  );
  return cheapest(atWork, (spot) => extraCost(spot) + distanceCost(spot.stage.last, now))?.best ?? null;
}

function claim(ledger: Ledger, spot: Spot, work: Work, key: string | null): void {
  const { run, stage } = spot;
  stage.resource = work.resource ?? stage.resource;
  if (run.kind === 'other') run.kind = runKindOf(work);
  if (key === null) return;
  if (run.kind === 'deploy' && !stage.implied && !isRunOf(run, key)) leavePageIfOver(ledger, run);
  tradePresumedKeys(ledger, run, key);
  ledger.pin(spot, key);
}

function doesWork(stage: StageState, work: Work): boolean {
  if (stage.resource !== work.resource || (work.role === 'teardown' && stage.role === 'service'))
    return false;
  // A job's output may be relayed after its stage has ended, but a new job needs a stage at work.
  return work.phase !== 'opens' || isRunning(stage);
}

function isLiveRunOf(run: RunState, key: string, kind: RunKind): boolean {
  return (
    run.named && run.kind === kind && !run.ended && run.stages.at(-1)?.closed === null && isRunOf(run, key)
  );
}

function stageCost(ledger: Ledger, { run, stage }: Spot, work: Work, kind: RunKind): number {
  if (hasEnded(stage) || stage.name === '') return Infinity;
  const isGuess = !mayHaveRole(stage.role, work.role) || (run.kind !== kind && run.kind !== 'other');
  const isOwn = work.role === 'job' && work.key !== null && run.named && isRunOf(run, work.key);
  const isItsRole = stage.role === work.role && work.resource === null;
  if (isGuess && !(isOwn && isRunning(stage)) && !isItsRole) return Infinity;
  if (stage.closed !== null && work.phase === 'opens') return Infinity;
  return (
    roleCost(stage.role, work.role) +
    (stage.closed === null ? 0 : COSTS.closed) +
    distanceCost(stage.last, ledger.now)
  );
}

function identityCost(
  ledger: Ledger,
  { run, stage }: Spot,
  work: Work,
  key: string,
  hasOwn: boolean,
): number {
  if (isRunOf(run, key)) return 0;
  if (stage.pinned) return Infinity;
  const late = work.phase === 'opens' ? 0 : COSTS.lateName;
  if (run.named) return !hasOwn && falseJoin(ledger, run) !== -1 ? late + COSTS.split : Infinity;
  return late + (hasOwn ? COSTS.secondRun : COSTS.unnamedRun);
}

/** The place where a new run may have been taken for the rest of this one; -1 if there is none. */
function falseJoin({ order }: Ledger, run: RunState): number {
  return run.stages.findLastIndex(
    (stage, at) =>
      !stage.pinned &&
      (order.cost(RUN_START, stage.name) < UNSEEN_ORDER_COST || run.stages[at - 1]?.duration_s === null),
  );
}

/** Makes a run of its own of the stages from the false join on. */
function splitRun(ledger: Ledger, run: RunState): RunState {
  const at = falseJoin(ledger, run);
  const first = run.stages[at];
  if (first === undefined) return run;
  const rest = ledger.addRun(ledger.newRun(first.id, run.kind, first.began));
  rest.stages = run.stages.splice(at);
  const last = run.stages.at(-1);
  // Only the false join had closed it.
  if (last?.duration_s === null) last.closed = null;
  ledger.touch(run);
  for (const stage of rest.stages) ledger.reannounce({ run: rest, stage });
  return rest;
}

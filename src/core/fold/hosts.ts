import type { LogEvent } from '../model/events.js';
import { LIMITS } from '../model/limits.js';
import { keyOfResource } from '../model/names.js';
import type { RunKind } from '../model/timeline.js';
import { cheapest } from './choice.js';
import { confirm, falseJoin, findRoute, followRoute, splitRun } from './crossings.js';
import { isRunOf, type Ledger } from './ledger.js';
import { remembering } from './memo.js';
import { presumeOwner, standInFor, tradeCost, tradePresumedKeys } from './ownership.js';
import { leavePageIfOver } from './page-header.js';
import { impliedStageName, type Role } from './stage-names.js';
import { hasEnded, isRunning, type RunState, type Spot, type StageState } from './state.js';

// Which stage printed a line.

/** What a line says of the work that it belongs to. */
export interface Work {
  role: Role;
  /** The job or the inference service. */
  resource: string | null;
  key: string | null;
  /** The line is the first of that work, and so comes right after its stage starts. */
  opens: boolean;
}

const COSTS = {
  unknownRole: 2,
  otherRole: 6,
  closed: 2,
  unnamedRun: 0.5,
  secondRun: 4,
  lateName: 3,
  split: 3,
  longSilence: 6,
};
/** A stage that has been silent for this long has lost the line that would have named it. */
const NAMING_MS = 2000;

const keyOf = remembering(keyOfResource);

export function workOf(role: Role, resource: string, opens: boolean): Work {
  return { role, resource, key: keyOf(resource), opens };
}

export function roleCost(stage: StageState, role: Role): number {
  return stage.role === role ? 0 : stage.role === null ? COSTS.unknownRole : COSTS.otherRole;
}

/** The stage that does this work, which is from now on known to be the named submission's. */
export function findHost(ledger: Ledger, work: Work): Spot | null {
  const spots = ledger.lastStages;
  const known = work.resource === null ? undefined : spots.findLast(({ stage }) => doesWork(stage, work));
  if (known !== undefined && !isStartedOver(ledger, known.stage, work)) return known;
  if (known !== undefined) ledger.close(known.run, 'it was started over');

  const key = ledger.tag ?? work.key;
  const kind = kindOf(work);
  const own = key === null ? undefined : ledger.state.runs.findLast((run) => isLiveRunOf(run, key, kind));
  const choice = cheapest(spots, (spot) => {
    const cost = stageCost(ledger, spot, work, kind);
    return cost === Infinity || key === null ? cost : cost + identityCost(ledger, spot, work, key, own);
  });
  if (choice === null) return null;

  let spot = choice.best;
  const standIn = own === undefined && key !== null ? standInFor(ledger, spot.run, key) : undefined;
  const home = own ?? standIn;
  const route = home === undefined || home === spot.run ? null : findRoute(ledger, home, spot);
  if (
    home !== undefined &&
    route !== null &&
    (standIn === undefined || route.cost < tradeCost(standIn, spot.run))
  ) {
    followRoute(ledger, home, route);
    spot = { run: home, stage: spot.stage };
  } else if (key !== null && spot.run.named && !isRunOf(spot.run, key)) {
    spot = { run: splitRun(ledger, spot.run), stage: spot.stage };
  }
  claim(ledger, spot, work, key);
  return spot;
}

/** As `findHost`, but work that no stage can have printed gets a stage of its own. */
export function findOrImplyHost(ledger: Ledger, event: LogEvent, work: Work): Spot {
  const found = findHost(ledger, work);
  if (found !== null) return found;

  const key = ledger.tag ?? work.key;
  const isAlone = ledger.runs.filter((run) => !run.ended).length === 1;
  const isOwn = (run: RunState): boolean =>
    key === null ? !ledger.isPaced || ledger.owner !== null || isAlone : isRunOf(run, key);
  const last = ledger.lastStages.findLast(
    ({ run, stage }) => isOwn(run) && (stage.name === '' || (run.kind === kindOf(work) && !run.ended)),
  );
  const name = impliedStageName(work.role, work.resource);
  let spot: Spot;
  if (last?.stage.name === '') {
    spot = last;
    spot.run.kind = kindOf(work);
    Object.assign(spot.stage, { name, role: work.role });
  } else {
    const continues =
      last !== undefined && last.stage.role !== work.role && last.run.stages.length < LIMITS.stagesPerRun;
    if (continues) ledger.close(last.run, `${name} started before it ended`);
    const run = continues ? last.run : ledger.addRun(event.id, kindOf(work), ledger.now);
    if (!continues && key === null) presumeOwner(ledger, run);
    spot = ledger.addStage(run, event.id, name, ledger.now);
  }
  spot.stage.implied = true;
  claim(ledger, spot, work, key);
  return spot;
}

function claim(ledger: Ledger, spot: Spot, work: Work, key: string | null): void {
  const { run, stage } = spot;
  stage.resource = work.resource ?? stage.resource;
  if (run.kind === 'other') run.kind = kindOf(work);
  if (key === null) return;
  if (run.kind === 'deploy' && !stage.implied && !isRunOf(run, key)) leavePageIfOver(ledger, run);
  tradePresumedKeys(ledger, run, key);
  confirm(ledger, spot, key);
}

function doesWork(stage: StageState, work: Work): boolean {
  if (stage.resource !== work.resource || (work.role === 'teardown' && stage.role === 'service'))
    return false;
  // A job's output may be relayed after its stage has ended, but a new job needs a stage at work.
  return !work.opens || isRunning(stage);
}

/** Work that begins again is its stage's next attempt, unless that stage has long been silent and its like has just started. */
function isStartedOver(ledger: Ledger, known: StageState, work: Work): boolean {
  if (!work.opens || !ledger.isPaced || ledger.waitCost(known.last) < COSTS.longSilence) return false;
  return ledger.lastStages.some(
    ({ stage }) =>
      stage.name === known.name &&
      stage.resource === null &&
      isRunning(stage) &&
      ledger.waitCost(stage.last) < 1,
  );
}

function kindOf(work: Work): RunKind {
  if (work.role === 'profiler' || work.resource?.endsWith('-profiler') === true) return 'profile';
  return work.role === 'scorer' ? 'score' : work.role === 'teardown' ? 'teardown' : 'deploy';
}

function isLiveRunOf(run: RunState, key: string, kind: RunKind): boolean {
  return (
    run.named && run.kind === kind && !run.ended && run.stages.at(-1)?.closed === null && isRunOf(run, key)
  );
}

function stageCost(ledger: Ledger, { run, stage }: Spot, work: Work, kind: RunKind): number {
  if (hasEnded(stage) || stage.name === '') return Infinity;
  const role = roleCost(stage, work.role);
  const isOtherKind = run.kind !== kind && run.kind !== 'other';
  const isGuess = role === COSTS.otherRole || isOtherKind;
  const isOwn = work.role === 'job' && work.key !== null && run.named && isRunOf(run, work.key);
  if (isGuess && !(isOwn && isRunning(stage)) && !(role === 0 && work.resource === null)) return Infinity;
  if (stage.closed !== null && work.opens) return Infinity;
  return (
    role +
    (stage.closed === null ? 0 : COSTS.closed) +
    (work.opens || !ledger.isPaced ? ledger.waitCost(stage.last) : 0)
  );
}

function identityCost(
  ledger: Ledger,
  spot: Spot,
  work: Work,
  key: string,
  own: RunState | undefined,
): number {
  const { run, stage } = spot;
  if (isRunOf(run, key)) return 0;
  if (stage.pinned) return Infinity;
  const silentMs = (ledger.now.time ?? Infinity) - (stage.last.time ?? 0);
  if (ledger.isPaced && !work.opens && silentMs < NAMING_MS) return Infinity;
  const late = work.opens ? 0 : COSTS.lateName;
  const route = own === undefined ? null : findRoute(ledger, own, spot);
  if (route !== null) return late + route.cost;
  if (run.named) return own === undefined && falseJoin(ledger, run) !== -1 ? late + COSTS.split : Infinity;
  return late + (own === undefined ? COSTS.unnamedRun : COSTS.secondRun);
}

/** The stage behind a line that says nothing of itself, if one stands out. */
export function findLikelyHost(
  ledger: Ledger,
  extraCost: (stage: StageState) => number = () => 0,
): Spot | null {
  const { owner } = ledger;
  const atWork = ledger.lastStages.filter(
    ({ run, stage }) => isRunning(stage) && (owner === null || run.key === owner),
  );
  if (!ledger.isPaced || atWork.length <= 1 || owner !== null) {
    return cheapest(atWork, ({ stage }) => extraCost(stage) + ledger.waitCost(stage.last))?.best ?? null;
  }
  // In a busy log, whichever stage spoke last is seldom the one that speaks now.
  const choice = cheapest(atWork, ({ stage }) => extraCost(stage));
  return choice?.rivals.length === 0 ? choice.best : null;
}

/** The place for bars and errors that are printed outside any stage. */
export function holderFor(ledger: Ledger, event: LogEvent): Spot {
  const { owner } = ledger;
  const known = ledger.lastStages.findLast(({ run, stage }) => stage.name === '' && run.key === owner);
  if (known !== undefined) return known;
  const run = ledger.addRun(event.id, 'other', ledger.now);
  Object.assign(run, { key: owner, named: owner !== null });
  return ledger.addStage(run, event.id, '', ledger.now);
}

import { LIMITS } from '../model/limits.js';
import { cheapest } from './choice.js';
import type { Ledger } from './ledger.js';
import { presumeOwner } from './ownership.js';
import { heraldCost } from './preamble.js';
import { hintsIn, isKnownToFollow, RUN_START } from './stage-names.js';
import { UNSEEN_ORDER_COST } from './stage-order.js';
import { hasEnded, isRunning, type Moment, type Spot } from './state.js';

const COSTS = {
  /** A run begins with a stage that is not known to begin one, and no `run pipeline` before it. */
  unheraldedRun: 10,
  /** The same, with a stage that is known to. */
  quietRun: 1.5,
  /** And more in a log that has shown that it heralds its runs. */
  missingHerald: 4,
  heraldBonus: -2,
  knownToFollow: 4,
  afterRunEnd: 5,
  repeatedStage: 3,
  afterMissingEnd: 6,
  otherSubmission: 8,
};
const LONG_OVER_MS = 10_000;

/** Adds a stage that began at `began` to the run that it follows on from, or to a new one. */
export function linkStage(ledger: Ledger, id: string, name: string, began: Moment): Spot {
  const { kind } = hintsIn(name);
  const candidates = ledger.lastStages.filter(
    ({ run, stage }) =>
      stage.name !== '' &&
      run.deployed === null &&
      run.stages.length < LIMITS.stagesPerRun &&
      (kind === null || run.kind === kind || run.kind === 'other'),
  );
  // Where the log is shared, a stage at work is far likelier another submission's than one that lost its end line.
  const mayLackEnd = !ledger.isPaced || (isOneAtWork(candidates) && !isShared(ledger));
  const choice = cheapest(candidates, (spot) =>
    (hasEnded(spot.stage) ? !isLongOver(ledger, spot, began) : mayLackEnd)
      ? followingCost(ledger, spot, name, began)
      : Infinity,
  );

  if (choice === null || choice.cost >= newRunCost(ledger, name)) {
    const run = ledger.addRun(id, kind ?? 'other', { ...began, line: ledger.now.line });
    presumeOwner(ledger, run);
    const first = ledger.addStage(run, id, name, began);
    first.stage.midRun = ledger.state.page === null && heraldCost(ledger) === null && isKnownToFollow(name);
    ledger.order.learn(RUN_START, name);
    return pinIfOwned(ledger, first);
  }

  const { run, stage: before } = choice.best;
  ledger.close(run, `${name} started before it ended`);
  run.kind = run.kind === 'other' ? (kind ?? 'other') : run.kind;
  run.ended = false;
  const spot = ledger.addStage(run, id, name, began);
  spot.stage.doubtful =
    choice.rivals.some((rival) => rival.run.key !== run.key) || (before.doubtful && !before.pinned);
  if (choice.rivals.length === 0) ledger.order.learn(before.name, name);
  return pinIfOwned(ledger, spot);
}

function isOneAtWork(spots: Spot[]): boolean {
  const isAtWork = ({ stage }: Spot): boolean => isRunning(stage);
  const first = spots.find(isAtWork);
  return first !== undefined && first === spots.findLast(isAtWork);
}

function isShared({ runs, owner }: Ledger): boolean {
  const key = owner ?? runs[0]?.key;
  return runs.some((run) => run.key !== key);
}

function isLongOver(ledger: Ledger, { run, stage }: Spot, began: Moment): boolean {
  return run.ended && ledger.isPaced && (began.time ?? 0) - (stage.last.time ?? Infinity) > LONG_OVER_MS;
}

function followingCost(ledger: Ledger, { run, stage }: Spot, name: string, began: Moment): number {
  const order = ledger.order.cost(stage.name, name);
  const isRepeat = order > 0 && stage.name !== name && run.stages.some((earlier) => earlier.name === name);
  const isForeign = ledger.owner !== null && run.key !== null && run.key !== ledger.owner;
  // With one submission to choose from, a long pause is no reason to split its run.
  const wait = ledger.waitCost(stage.last, began);
  return (
    order +
    (hasEnded(stage)
      ? ledger.runs.length === 1 || ledger.owner !== null
        ? Math.min(wait, 3)
        : wait
      : COSTS.afterMissingEnd) +
    (run.ended ? COSTS.afterRunEnd : 0) +
    (isRepeat ? COSTS.repeatedStage : 0) +
    (isForeign ? COSTS.otherSubmission : 0)
  );
}

function newRunCost(ledger: Ledger, name: string): number {
  const order = ledger.order.cost(RUN_START, name);
  const quiet = COSTS.quietRun + (ledger.state.heraldsRuns ? COSTS.missingHerald : 0);
  const unheralded = order < UNSEEN_ORDER_COST ? quiet : COSTS.unheraldedRun;
  // In a busy log some run has always just been heralded, so that only counts for a stage that is new to us.
  const known = order < UNSEEN_ORDER_COST ? 0 : COSTS.knownToFollow;
  const bonus = ledger.isPaced && ledger.order.knows(name) ? known : COSTS.heraldBonus;
  return order + Math.min(unheralded, (heraldCost(ledger) ?? Infinity) + bonus);
}

/** On a page, the header has named every stage of the submission's own runs. */
function pinIfOwned(ledger: Ledger, spot: Spot): Spot {
  if (spot.run.named && spot.run.key === ledger.owner)
    Object.assign(spot.stage, { pinned: true, doubtful: false });
  return spot;
}

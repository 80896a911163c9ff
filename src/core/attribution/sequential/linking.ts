import { LIMITS } from '../../model/limits.js';
import { cheapest } from '../choice.js';
import type { Ledger } from '../../fold/ledger.js';
import { presumeOwner } from './ownership.js';
import { distanceCost } from './distance.js';
import { isKnownToFollow, RUN_START } from '../../fold/stage-names.js';
import { UNSEEN_ORDER_COST } from '../stage-order.js';
import { hasEnded, type Moment, type Spot } from '../../fold/state.js';

const COSTS = {
  /** A run begins with a stage that is not known to begin one, and no `run pipeline` before it. */
  unheraldedRun: 10,
  /** The same, with a stage that is known to. */
  quietRun: 1.5,
  /** And more in a log that has shown that it heralds its runs. */
  missingHerald: 4,
  heraldBonus: -2,
  afterRunEnd: 5,
  repeatedStage: 3,
  afterMissingEnd: 6,
  otherSubmission: 8,
};

/** Adds a stage that began at `began` to the run that it follows on from, or to a new one. */
export function linkStage(ledger: Ledger, id: string, name: string, began: Moment): Spot {
  const kind = ledger.order.kindOf(name);
  const candidates = ledger.lastStages.filter(
    ({ run, stage }) =>
      stage.name !== '' &&
      run.closer === null &&
      run.stages.length < LIMITS.stagesPerRun &&
      (kind === null || run.kind === kind || run.kind === 'other'),
  );
  const choice = cheapest(candidates, (spot) => followingCost(ledger, spot, name, began));

  if (choice === null || choice.cost >= newRunCost(ledger, name)) {
    const run = ledger.addRun(ledger.newRun(id, kind ?? 'other', began));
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

function followingCost(ledger: Ledger, { run, stage }: Spot, name: string, began: Moment): number {
  const order = ledger.order.cost(stage.name, name);
  const isRepeat = order > 0 && stage.name !== name && run.stages.some((earlier) => earlier.name === name);
  const isForeign = ledger.owner !== null && run.key !== null && run.key !== ledger.owner;
  const wait = distanceCost(stage.last, began);
  return (
    order +
    (hasEnded(stage) ? wait : COSTS.afterMissingEnd) +
    (run.ended ? COSTS.afterRunEnd : 0) +
    (isRepeat ? COSTS.repeatedStage : 0) +
    (isForeign ? COSTS.otherSubmission : 0)
  );
}

function newRunCost(ledger: Ledger, name: string): number {
  const order = ledger.order.cost(RUN_START, name);
  const quiet = COSTS.quietRun + (ledger.state.heraldsRuns ? COSTS.missingHerald : 0);
  const unheralded = order < UNSEEN_ORDER_COST ? quiet : COSTS.unheraldedRun;
  return order + Math.min(unheralded, (heraldCost(ledger) ?? Infinity) + COSTS.heraldBonus);
}

/** The cost of the line in hand being the first of a run that was heralded; null if none was. */
function heraldCost({ state, tag, now }: Ledger): number | null {
  const herald = state.preamble.findLast((line) => line.type === 'run' && line.tag === tag);
  return herald === undefined ? null : distanceCost(herald.at, now);
}

/** On a page, the header has named every stage of the submission's own runs. */
function pinIfOwned(ledger: Ledger, spot: Spot): Spot {
  if (spot.run.named && spot.run.key === ledger.owner)
    Object.assign(spot.stage, { pinned: true, doubtful: false });
  return spot;
}

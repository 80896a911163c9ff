import { stopRun } from '../../fold/endings.js';
import { isRunOf, type Ledger } from '../../fold/ledger.js';
import { RUN_END } from '../../fold/stage-names.js';
import { hasEnded, type Spot } from '../../fold/state.js';
import { cheapest } from '../choice.js';
import { distanceCost } from './distance.js';
import { tradePresumedKeys } from './ownership.js';

const COSTS = { untroubled: 1, ownRun: 12, unnamedRun: 1, presumed: 0.5, farFromStatus: 2.5 };

/** `Shutdown handler de-registered`, which is printed after an exception too. */
export function endRun(ledger: Ledger): Spot | null {
  const live = ledger.lastStages.filter(({ run, stage }) => !run.ended && stage.name !== '');
  const choice = cheapest(live, ({ stage }) => {
    const isOver = hasEnded(stage) || stage.failure !== null || stage.errors.length > 0;
    return distanceCost(stage.last, ledger.now) + (isOver ? 0 : COSTS.untroubled);
  });
  if (choice === null) return null;
  const { stage } = choice.best;
  if (hasEnded(stage) && choice.rivals.length === 0) ledger.order.learn(stage.name, RUN_END);
  stopRun(ledger, choice.best);
  return choice.best;
}

/** The line that names a deploy run at its far end. */
export function confirmDeployment(ledger: Ledger, key: string): void {
  const own = ledger.state.runs.findLast((run) => run.kind === 'deploy' && isRunOf(run, key));
  const candidates = ledger.lastStages.filter(({ run }) => run.kind === 'deploy' && run.closer === null);
  const choice = cheapest(candidates, ({ run, stage }) => {
    const cost = hasEnded(stage)
      ? distanceCost(stage.last, ledger.now) + ledger.order.cost(stage.name, RUN_END)
      : Infinity;
    if (run === own) return Math.min(cost, COSTS.ownRun);
    return run.named || own?.closer === null ? Infinity : cost + COSTS.unnamedRun;
  });
  if (choice === null) return;

  const { run, stage } = choice.best;
  stage.doubtful ||= !run.named && choice.rivals.length > 0;
  ledger.pin(choice.best, key);
  Object.assign(run, { ended: true, closer: { status: 'deployed', at: ledger.now }, last: ledger.now });
}

/** A status that comes right after an unnamed run of the kind that leads to it names that run. */
export function claimFinished(ledger: Ledger, key: string, kind: 'score' | 'teardown'): void {
  const finished = ledger.lastStages.filter(
    ({ run, stage }) => run.kind === kind && !run.named && hasEnded(stage),
  );
  const choice = cheapest(finished, ({ run, stage }) => {
    const distance = distanceCost(stage.last, ledger.now);
    if (run.key === key) return distance;
    // Deactivation has its own timetable, so it only decides between submissions that were in doubt anyway.
    return run.key === null || run.rivals.includes(key) ? distance + COSTS.presumed : Infinity;
  });
  const hasOwn = ledger.state.runs.some((run) => run.kind === kind && run.named && run.key === key);
  if (choice === null || choice.cost > COSTS.farFromStatus || hasOwn) return;
  tradePresumedKeys(ledger, choice.best.run, key);
  ledger.pin(choice.best, key);
  choice.best.stage.doubtful = choice.rivals.length > 0;
}

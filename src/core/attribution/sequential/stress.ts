import type { Ledger } from '../../fold/ledger.js';
import { hasEnded, type Spot, type StressLine } from '../../fold/state.js';
import {
  divideIntoChecks,
  inLogOrder,
  isResponse,
  keepStressLine,
  requestsIn,
  tellsOfFailure,
} from '../../fold/stress-checks.js';
import type { LogEvent } from '../../model/events.js';
import { cheapest, type Choice } from '../choice.js';
import { mayHaveRole, roleCost } from '../strategy.js';
import { stressLineCost } from '../stress-order.js';
import { distanceCost } from './distance.js';
import { findOrImplyStage } from './work.js';

const CLOSED_COST = 4;

export function addStressLine(ledger: Ledger, event: LogEvent, line: StressLine): Spot {
  const spot =
    choose(openChecks(ledger), line) ??
    findOrImplyStage(ledger, event, {
      role: 'stress',
      resource: null,
      key: null,
      kind: event.kind,
      phase: 'opens',
    });
  keepStressLine(spot.stage, line);
  return spot;
}

/** The counts that a check prints show failures that were another's. */
export function disownFailures(ledger: Ledger, ended: Spot): void {
  const check = divideIntoChecks(ended.stage.stress).at(-1) ?? [];
  const beyondPrinted = (name: string, seen: number): number =>
    seen - (check.find(({ figure }) => figure === name)?.value ?? Infinity);
  const { count, failed } = requestsIn(check);
  const surplus = Math.min(beyondPrinted('requests', count), beyondPrinted('failed', failed));
  if (surplus === 0) for (const line of check) delete line.candidates;
  if (surplus <= 0) return;
  const others = openChecks(ledger).filter(({ stage }) => stage.role === 'stress' || stage.stress.length > 0);
  for (const line of check.filter((each) => isResponse(each) && tellsOfFailure(each)).slice(-surplus)) {
    const spot = choose(others, line);
    if (spot === null) continue;
    ended.stage.stress = ended.stage.stress.filter((each) => each !== line);
    spot.stage.stress = [...spot.stage.stress, line].sort(inLogOrder);
    ledger.handOver(line.event, ended, spot);
  }
}

function openChecks(ledger: Ledger): Spot[] {
  return ledger.lastStages.filter(
    ({ stage }) => mayHaveRole(stage.role, 'stress') && !hasEnded(stage) && stage.name !== '',
  );
}

/** Notes on the line who else may have printed it. */
function choose(spots: Spot[], line: StressLine): Spot | null {
  const choice: Choice<Spot> | null = cheapest(spots, ({ stage }) => {
    if (spots.length === 1) return 0;
    if (stage.began.line > line.at.line) return Infinity;
    const distance = distanceCost(stage.stress.at(-1)?.at ?? stage.began, line.at);
    const fit = stressLineCost(stage, line);
    return distance + fit + roleCost(stage.role, 'stress') + (stage.closed === null ? 0 : CLOSED_COST);
  });
  if (choice === null) return null;
  line.owners =
    choice.rivals.length === 0 ? [] : [choice.best, ...choice.rivals].map(({ stage }) => stage.id);
  const keys = [...new Set([choice.best, ...choice.rivals].flatMap(({ run }) => run.key ?? []))].sort();
  if (tellsOfFailure(line) && keys.length > 1) line.candidates = keys;
  else delete line.candidates;
  return choice.best;
}

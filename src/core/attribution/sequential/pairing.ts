import type { Ledger } from '../../fold/ledger.js';
import { hintsIn } from '../../fold/stage-names.js';
import { hasEnded, hasOpenStep, type Spot, type StageState } from '../../fold/state.js';
import type { LogEvent } from '../../model/events.js';
import type { Said } from '../../model/statements.js';
import { SECOND } from '../../model/units.js';
import { cheapest } from '../choice.js';
import { distanceCost } from './distance.js';
import { linkStage } from './linking.js';
import { disownTeardowns } from './ownership.js';
import { disownFailures } from './stress.js';

/** A start line this close to an end line's time less its duration is its own. */
const SAME_START_MS = 1500;
const COSTS = { openStep: 6, implied: 7, closed: 3, otherStart: 6 };

export function endStage(
  ledger: Ledger,
  event: LogEvent,
  { stage: name, duration_s }: Said<'stage_end'>,
): Spot {
  const { now } = ledger;
  const began = {
    line: now.line,
    time: now.time !== null && ledger.hasTrueTimes ? now.time - duration_s * SECOND : now.time,
  };
  const spot = findStart(ledger, name, duration_s) ?? linkStage(ledger, event.id, name, began);
  const { run, stage } = spot;

  if (stage.implied) Object.assign(stage, { name, implied: false, start: began.time ?? stage.start });
  stage.duration_s = duration_s;
  const estimatedEnd = stage.start === null ? null : stage.start + duration_s * SECOND;
  stage.end = stage.observed ? (now.time ?? estimatedEnd) : estimatedEnd;
  if (!stage.observed) run.clock = stage.end;
  disownFailures(ledger, spot);
  disownTeardowns(ledger, spot);
  return spot;
}

function findStart(ledger: Ledger, name: string, duration_s: number): Spot | null {
  const { now } = ledger;
  const [{ role }, kind] = [hintsIn(name), ledger.order.kindOf(name)];
  const candidates: Spot[] = [];
  for (const run of ledger.runs) {
    if (kind !== null && run.kind !== kind && run.kind !== 'other') continue;
    for (const stage of run.stages) {
      if (hasEnded(stage) || stage.name === '') continue;
      if (stage.implied ? role === null || stage.role === role : stage.name === name)
        candidates.push({ run, stage });
    }
  }

  const fitsInTime = ({ began }: StageState): boolean =>
    Math.abs((now.time ?? NaN) - duration_s * SECOND - (began.time ?? NaN)) < SAME_START_MS;
  const choice = cheapest(candidates, ({ stage }) => {
    const cost = (hasOpenStep(stage) ? COSTS.openStep : 0) + distanceCost(stage.last, now);
    if (stage.implied) return cost + COSTS.implied;
    if (ledger.hasTrueTimes) return cost + (fitsInTime(stage) ? 0 : COSTS.otherStart);
    return cost + (stage.closed === null ? 0 : COSTS.closed);
  });
  if (choice === null) return null;

  const { run, stage } = choice.best;
  if (stage.implied) return role === null && hasOpenStep(stage) && ledger.owner === null ? null : choice.best;
  if (ledger.state.pace === 0 || fitsInTime(stage)) ledger.notePace(stage.began, duration_s);
  stage.doubtful ||= !stage.pinned && choice.rivals.some((rival) => rival.run.key !== run.key);
  return choice.best;
}

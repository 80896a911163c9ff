import { type LogEvent, refOf } from '../model/events.js';
import type { Said } from '../model/statements.js';
import { cheapest, errorCost } from './choice.js';
import type { Ledger } from './ledger.js';
import { linkStage } from './linking.js';
import { disownTeardowns } from './ownership.js';
import { claimPreamble } from './preamble.js';
import { hintsIn } from './stage-names.js';
import { hasEnded, hasOpenStep, type Spot, type StageState } from './state.js';
import { settleStress } from './stress-repair.js';

/** Durations are printed to a hundredth of a second. */
const DURATION_ERROR_MS = 20;
const EXACT_MS = 250;
const TWIN_MS = 100;
const COSTS = { openStep: 6, implied: 7, closed: 3, idle: 4 };

export function startStage(ledger: Ledger, event: LogEvent, name: string): Spot {
  const spot = linkStage(ledger, event.id, name, ledger.now);
  spot.stage.startEvent = refOf(event);
  const named = claimPreamble(ledger, spot, spot.run.stages.length === 1);
  if (named !== null && !spot.run.named) ledger.pin(spot, named);
  return spot;
}

export function endStage(
  ledger: Ledger,
  event: LogEvent,
  { stage: name, duration_s }: Said<'stage_end'>,
): Spot {
  const { now } = ledger;
  const began = {
    line: now.line,
    time: now.time !== null && ledger.isPaced ? now.time - duration_s * 1000 : now.time,
  };
  const spot = findStart(ledger, name, duration_s) ?? linkStage(ledger, event.id, name, began);
  const { run, stage } = spot;

  if (stage.implied) Object.assign(stage, { name, implied: false, start: began.time ?? stage.start });
  stage.duration_s = duration_s;
  const estimatedEnd = stage.start === null ? null : stage.start + duration_s * 1000;
  stage.end = stage.observed ? (now.time ?? estimatedEnd) : estimatedEnd;
  if (!stage.observed) run.clock = stage.end;
  settleStress(ledger, spot);
  disownTeardowns(ledger, spot);
  return spot;
}

/** An end line's time less its duration is its start line's time, unless the log is being replayed. */
function findStart(ledger: Ledger, name: string, duration_s: number): Spot | null {
  const { state, now } = ledger;
  const { role, kind } = hintsIn(name);
  const candidates: Spot[] = [];
  for (const run of ledger.runs) {
    if (kind !== null && run.kind !== kind && run.kind !== 'other') continue;
    for (const stage of run.stages) {
      if (hasEnded(stage) || stage.name === '') continue;
      if (stage.implied ? role === null || stage.role === role : stage.name === name)
        candidates.push({ run, stage });
    }
  }

  const startMs = (now.time ?? 0) - duration_s * 1000;
  const errorMs = (stage: StageState): number => Math.abs(startMs - (stage.began.time ?? startMs));
  const exact = candidates.find(({ stage }) => !stage.implied && errorMs(stage) < EXACT_MS);
  if (exact !== undefined) ledger.notePace(exact.stage.began, duration_s);
  const choice = cheapest(candidates, ({ stage }) => {
    const unready = hasOpenStep(stage) ? COSTS.openStep : 0;
    if (stage.implied) return COSTS.implied + unready + Math.min(8, ledger.waitCost(stage.last));
    // A stage ends soon after its last step does.
    const idle =
      stage.steps.length + stage.stress.length > 0 ? Math.min(COSTS.idle, ledger.waitCost(stage.last)) : 0;
    if (ledger.isPaced) return unready + idle + errorCost(errorMs(stage), DURATION_ERROR_MS);
    return unready + ledger.waitCost(stage.last) + (stage.closed === null ? 0 : COSTS.closed);
  });
  if (choice === null) return null;

  const { stage } = choice.best;
  const fits = errorMs(stage) < Math.max(2000, duration_s * 20);
  const startedUnseen = startMs < (state.unbrokenSince ?? -Infinity);
  const isAnothers = stage.implied
    ? role === null && hasOpenStep(stage)
    : state.pace > 0 && !fits && startedUnseen;
  if (isAnothers && ledger.owner === null) return null;
  if (stage.implied) return choice.best;

  if (state.pace === 0) ledger.notePace(stage.began, duration_s);
  if (ledger.isPaced)
    takeTrueStart(ledger, choice.best, cheapest(candidates, (spot) => errorMs(spot.stage) / 10)?.best);
  stage.doubtful ||= !stage.pinned && choice.rivals.some((rival) => rival.run.key !== choice.best.run.key);
  markTwins(ledger, choice.best, candidates);
  return choice.best;
}

/** Of two stages that started together and were named only at their start, either may be the one that ends. */
function markTwins(ledger: Ledger, own: Spot, candidates: Spot[]): void {
  const { stage } = own;
  if (
    !ledger.isPaced ||
    ledger.owner !== null ||
    !stage.pinned ||
    stage.steps.length + stage.stress.length > 0
  )
    return;
  for (const twin of candidates) {
    if (twin === own || Math.abs((twin.stage.start ?? NaN) - (stage.start ?? NaN)) > TWIN_MS) continue;
    stage.contested = twin.stage.contested = true;
    ledger.touch(twin.run);
  }
}

/** Two stages that started together may have been given each other's start line. Their ends show it. */
function takeTrueStart(ledger: Ledger, own: Spot, other: Spot | undefined): void {
  const [a, b] = [own.stage, other?.stage];
  if (other === undefined || b === undefined || a === b || a.startEvent === null || b.startEvent === null)
    return;
  if (Math.abs((a.began.time ?? 0) - (b.began.time ?? 0)) > 2000) return;
  const [first, second] = [a.startEvent, b.startEvent];
  [a.began, b.began, a.start, b.start, a.startEvent, b.startEvent] = [
    b.began,
    a.began,
    b.start,
    a.start,
    second,
    first,
  ];
  a.events = a.events.filter(([id]) => id !== first[0]);
  b.events = b.events.filter(([id]) => id !== second[0]);
  ledger.adopt(second, own);
  ledger.adopt(first, other);
  ledger.touch(other.run);
}

import { LIMITS } from '../model/limits.js';
import type { Ledger } from './ledger.js';
import { setFailure, type Spot, type StageState, type StepState, type WorkState } from './state.js';

/** Starts the wait for a job or a service. Another attempt is another step. */
export function openStep(ledger: Ledger, { run, stage }: Spot, name: string, isNewAttempt: boolean): void {
  const latest = stage.steps.findLast((step) => step.name === name);
  if (latest !== undefined && !isNewAttempt) return;
  if (latest?.outcome === 'running') latest.outcome = 'unfinished';
  if (isNewAttempt) setFailure(stage, null, ledger.now);
  if (stage.steps.length >= LIMITS.itemsPerStage) return;
  stage.steps.push({
    name,
    outcome: 'running',
    start: ledger.now.time ?? run.clock,
    end: null,
    duration_s: null,
  });
}

export function endStep(
  ledger: Ledger,
  spot: Spot,
  name: string,
  duration_s: number | null,
  succeeded: boolean,
): void {
  const { run, stage } = spot;
  const open = stage.steps.findLast((step) => step.name === name && step.outcome === 'running');
  if (open !== undefined && duration_s !== null && wasSeenToStart(stage)) {
    ledger.notePace({ time: stage.observed ? open.start : null, line: 0 }, duration_s);
  }

  const step: StepState = {
    name,
    outcome: succeeded ? 'succeeded' : 'failed',
    duration_s,
    ...span(ledger, spot, name, duration_s, open),
  };
  if (ledger.now.time === null && step.end !== null) run.clock = Math.max(run.clock ?? step.end, step.end);
  if (open !== undefined) Object.assign(open, step);
  else if (stage.steps.length < LIMITS.itemsPerStage) stage.steps.push(step);
}

function wasSeenToStart(stage: StageState | WorkState): boolean {
  return 'opened' in stage ? stage.opened !== null : !stage.implied;
}

/** Observed, a step ends with its line. Estimated, it starts as early as it can. */
function span(
  { now }: Ledger,
  { run, stage }: Spot,
  name: string,
  duration_s: number | null,
  open: StepState | undefined,
): Pick<StepState, 'start' | 'end'> {
  const durationMs = (duration_s ?? 0) * 1000;
  if (now.time !== null) {
    const earliest = stage.implied ? -Infinity : (stage.start ?? -Infinity);
    return {
      start: duration_s === null ? (open?.start ?? null) : Math.max(earliest, now.time - durationMs),
      end: now.time,
    };
  }
  const firstPart = name === 'process' ? stage.steps.findLast((step) => step.name === 'download') : undefined;
  const start =
    (open ?? firstPart)?.start ?? (name === 'job' || name === 'process' ? stage.start : run.clock);
  return { start, end: start === null || duration_s === null ? null : start + durationMs };
}

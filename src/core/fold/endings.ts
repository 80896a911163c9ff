import { quoted } from '../model/limits.js';
import type { Ledger } from './ledger.js';
import { hasEnded, isRunning, type RunState, setFailure, type Spot } from './state.js';

// How runs come to an end: by their own last line, by a change of status, or by silence.

/** How long a run that is over is kept, for the status lines and side runs that follow it. */
const LINGER_MS = 20 * 60_000;
/** How long a stage that was given up on can still be corrected by its end line. */
const CORRECTABLE_MS = 48 * 3600_000;
/** Where times are no guide, how many runs are kept behind the newest. */
const LINGERING_RUNS = 64;

/** The run's last line was printed. After an exception, that means that the exception was not caught. */
export function stopRun(ledger: Ledger, { run, stage }: Spot): void {
  const error = stage.errors.at(-1);
  if (!hasEnded(stage) && error !== undefined && stage.failure === null)
    setFailure(stage, error.root_cause ?? `${error.type}: ${error.text}`, stage.last);
  run.ended = true;
  ledger.touch(run);
  ledger.close(run, 'its run ended');
}

export function failureByStatus(reason: string | null): string {
  return `the submission failed${reason === null ? '' : ` due to ${quoted(reason)}`}`;
}

/** `isLastWord`: nothing that was under way goes on after this status. */
export function closeForStatus(
  ledger: Ledger,
  run: RunState,
  status: string,
  reason: string | null,
  isLastWord: boolean,
): void {
  if (!['deployed', 'inactive', 'torndown', 'failed'].includes(status)) return;
  const stage = run.fault ?? run.stages.at(-1);
  const endsSideRuns = status === 'torndown' || (isLastWord && status !== 'deployed');
  if (run.kind !== 'deploy' && !endsSideRuns) return;
  const hasStopped = status === 'failed' && run.kind === 'deploy' && run.closer?.status !== 'deployed';
  if (hasStopped && stage?.duration_s === null && stage.failure === null) {
    setFailure(stage, failureByStatus(reason), ledger.now);
    ledger.touch(run);
  }
  ledger.close(run, `the submission became ${status}`);
}

/** Gives up on stages that have been silent too long by `time`, and forgets runs that can no longer change. */
export function sweep(ledger: Ledger, time: number | null): void {
  const { runs } = ledger.state;
  const { stageTimeLimitMs } = ledger.settings;
  const silentMs = (run: RunState): number => (time ?? NaN) - (run.last.time ?? NaN);
  for (const run of runs) {
    if (silentMs(run) > stageTimeLimitMs)
      ledger.close(run, `no line for ${stageTimeLimitMs / 60_000} minutes`);
  }
  // By the stream's own lines alone, so that what is remembered does not depend on when they were read.
  const ageMs = (run: RunState): number => (ledger.state.lastTime ?? NaN) - (run.last.time ?? NaN);
  const newest = ledger.hasTrueTimes ? null : new Set(runs.slice(-LINGERING_RUNS));
  const oldestAtWork = new Map<string, number>();
  for (const { kind, began, stages } of runs)
    if (!oldestAtWork.has(kind) && stages.some(isRunning)) oldestAtWork.set(kind, began.line);
  ledger.forget((run) => {
    if (newest === null && !(ageMs(run) > LINGER_MS)) return false;
    const stage = run.stages.at(-1) ?? run.works.at(-1);
    if (stage !== undefined && isRunning(stage)) return false;
    // A side run whose start line was lost shows up with its end line, as late as any other of its kind.
    if (stage === undefined && run.began.line >= (oldestAtWork.get(run.kind) ?? Infinity)) return false;
    if (newest !== null) return !newest.has(run);
    return ageMs(run) > CORRECTABLE_MS || run.stages.every(hasEnded);
  });
}

import { hasEnded, type StageState, type StressLine } from '../../fold/state.js';
import { requestsIn, tellsOfFailure } from '../../fold/stress-checks.js';
import { SECOND } from '../../model/units.js';
import type { Context } from './context.js';
import { timeOf } from './open-runs.js';
import { isRival } from './stress.js';

/** Updates the candidates of each failed request that a changed check may have printed. */
export function nameCandidates(context: Context): void {
  const { runs, ledger } = context;
  const { changedChecks } = runs;
  if (changedChecks.size === 0) return;
  const hasChanged = (id: string): boolean => changedChecks.has(id);
  for (const check of runs.failing) {
    let due: string[] | undefined;
    for (const line of check.stress) {
      if (!tellsOfFailure(line) || !(hasChanged(check.id) || line.owners.some(hasChanged))) continue;
      due ??= mayBeInWrongRun(check, context) ? dueForCheck(check, context) : [];
      const candidates = candidatesOf(line, check, due, context);
      if (candidates?.join() === line.candidates?.join()) continue;
      if (candidates === undefined) delete line.candidates;
      else line.candidates = candidates;
      ledger.touch(runs.runOf(check));
    }
  }
  changedChecks.clear();
}

/** The submissions of every check that may have printed the line. Undefined if it is surely this check's own. */
function candidatesOf(
  { owners }: StressLine,
  check: StageState,
  due: string[],
  context: Context,
): string[] | undefined {
  const { runs } = context;
  const keys = new Set(due);
  for (const id of [check.id, ...owners]) {
    const spot = runs.spotOf(id);
    if (spot === undefined || (spot.stage !== check && !isRival(check, spot.stage, context))) continue;
    for (const run of [spot.run, ...Object.keys(spot.stage.rivals).map((rival) => runs.withId(rival))])
      if (run?.key != null) keys.add(run.key);
  }
  const mayBeStray = check.doubtful || (runs.isShared && isContradicted(check, context));
  const isDecided = keys.size === 1 && runs.runOf(check).key !== null && !mayBeStray;
  return isDecided || keys.size === 0 ? undefined : [...keys].sort();
}

function mayBeInWrongRun(check: StageState, { runs }: Context): boolean {
  return check.doubtful || runs.runOf(check).key === null || Object.keys(check.rivals).length > 0;
}

/** The submissions whose previous stage ended just before this check began. The check's `rivals` can miss some of them. */
function dueForCheck({ name, began }: StageState, context: Context): string[] {
  const { gaps, ledger } = context;
  const leadsToIt = (stage: StageState): boolean => {
    const pauseMs = timeOf(began) - timeOf(stage.last);
    const isJustBefore = pauseMs >= -gaps.skewMs && pauseMs <= gaps.reachMs;
    return isJustBefore && hasEnded(stage) && stage.name !== name && ledger.order.allows(stage.name, name);
  };
  return context.near(timeOf(began), ({ stages }) => stages.some(leadsToIt)).flatMap(({ key }) => key ?? []);
}

/** Whether the check ran once, and its summary or its duration speaks against the failures that it holds. */
function isContradicted(check: StageState, { runs, ledger }: Context): boolean {
  const { stress, proven, began, last, duration_s } = check;
  const all = stress.filter(({ figure }) => figure === 'failed' || figure === 'retry');
  // In a proven check, any count after the first was printed by another check.
  const counts = (proven === true ? all.slice(0, 1) : all).map(({ value }) => value);
  if (counts.length > 0 && counts.every((count) => count === 0)) return true;
  if (proven !== false || counts.includes(null)) return false;

  const { failed } = requestsIn(stress);
  const timeOuts = stress.filter(({ figure }) => figure === 'no_response').length;
  const addsUp =
    counts.length > 0
      ? counts.includes(failed)
      : timeOuts * ledger.settings.requestTimeoutMs <= (duration_s ?? Infinity) * SECOND;
  // If no other check ran at the same time, no other check can have printed the failures.
  const overlaps = (other: StageState): boolean =>
    other !== check && other.began.line < last.line && other.last.line > began.line;
  return !addsUp && runs.checks.some(overlaps);
}

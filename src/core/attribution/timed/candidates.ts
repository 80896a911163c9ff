import type { StageState, StressLine } from '../../fold/state.js';
import { tellsOfFailure } from '../../fold/stress-checks.js';
import type { Context } from './context.js';
import { isRival } from './stress.js';

/** Updates the candidates of each failed request that a changed check may have printed. */
export function nameCandidates(context: Context): void {
  const { runs, ledger } = context;
  const { changedChecks } = runs;
  if (changedChecks.size === 0) return;
  const hasChanged = (id: string): boolean => changedChecks.has(id);
  for (const check of runs.failing) {
    for (const line of check.stress) {
      if (!tellsOfFailure(line) || !(hasChanged(check.id) || line.owners.some(hasChanged))) continue;
      const candidates = candidatesOf(line, check, context);
      if (candidates?.join() === line.candidates?.join()) continue;
      if (candidates === undefined) delete line.candidates;
      else line.candidates = candidates;
      ledger.touch(runs.runOf(check));
    }
  }
  changedChecks.clear();
}

/** The submissions of every check that may have printed the line. Undefined if it is surely this check's own. */
function candidatesOf({ owners }: StressLine, check: StageState, context: Context): string[] | undefined {
  const { runs } = context;
  const keys = new Set<string>();
  for (const id of [check.id, ...owners]) {
    const spot = runs.spotOf(id);
    if (spot === undefined || (spot.stage !== check && !isRival(check, spot.stage, context))) continue;
    for (const run of [spot.run, ...Object.keys(spot.stage.rivals).map((rival) => runs.withId(rival))])
      if (run?.key != null) keys.add(run.key);
  }
  const mayBeStray = check.doubtful || (runs.isShared && countsNoFailure(check));
  const isDecided = keys.size === 1 && runs.runOf(check).key !== null && !mayBeStray;
  return isDecided || keys.size === 0 ? undefined : [...keys].sort();
}

/** Whether the check ran once, and its summary says that every request passed. After a proven summary come only strays. */
function countsNoFailure({ stress, proven }: StageState): boolean {
  const all = stress.filter(({ figure }) => figure === 'failed' || figure === 'retry');
  const counts = proven === true ? all.slice(0, 1) : all;
  return counts.length > 0 && counts.every(({ value }) => value === 0);
}

import type { Spot } from '../../fold/state.js';
import { tellsOfFailure } from '../../fold/stress-checks.js';
import type { Context } from './context.js';

/** Says on each failed request which submissions it may be of: those of every check that may have printed it. */
export function nameCandidates(context: Context): void {
  const { runs, ledger } = context;
  const keysOf = ({ run, stage }: Spot): (string | null)[] => [
    run.key,
    ...Object.keys(stage.rivals).map((id) => runs.withId(id)?.key ?? null),
  ];
  for (const check of runs.failing) {
    const failures = check.stress.filter(tellsOfFailure);
    for (const line of failures) {
      const owners = [check.id, ...line.owners]
        .flatMap((id) => runs.spotOf(id) ?? [])
        .filter(({ stage }) => stage === check || stage.proven !== true);
      const keys = [...new Set(owners.flatMap(keysOf).flatMap((key) => key ?? []))].sort();
      const isDecided = keys.length <= 1 && (keys[0] ?? null) === runs.runOf(check).key && !check.doubtful;
      const candidates = isDecided || keys.length === 0 ? undefined : keys;
      if (candidates?.join() === line.candidates?.join()) continue;
      if (candidates === undefined) delete line.candidates;
      else line.candidates = candidates;
      ledger.touch(runs.runOf(check));
    }
    if (failures.every(({ candidates }) => candidates === undefined)) runs.failing.delete(check);
  }
}

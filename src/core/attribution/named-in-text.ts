import { isRunOf, type Ledger } from '../fold/ledger.js';
import { isRunning, type RunState, type Spot } from '../fold/state.js';
import { LIMITS } from '../model/limits.js';
import { keysMeantBy } from '../model/names.js';

/** The run under way whose submission, job, service or pod the text names. Null if it names several submissions. */
export function runNamedIn(ledger: Ledger, text: string): RunState | null {
  const words = text.slice(0, LIMITS.quotedChars).match(/[a-z\d]+(?:[-_][a-z\d]+)+/gi) ?? [];
  const keys = [...new Set(words.flatMap(keysMeantBy))];
  const named = (keys.length === 0 ? [] : ledger.runs).filter(
    (run) => run.named && isUnderWay(run) && keys.some((key) => isRunOf(run, key)),
  );
  if (named.some(({ key }) => key !== named[0]?.key)) return null;
  const kind = words.some((word) => word.includes('-profiler')) ? 'profile' : 'deploy';
  return named.findLast((run) => run.kind === kind) ?? named.at(-1) ?? null;
}

export function stageNamedIn(ledger: Ledger, text: string): Spot | null {
  const run = runNamedIn(ledger, text);
  const stage = run?.stages.at(-1);
  return run === null || stage === undefined || !isRunning(stage) ? null : { run, stage };
}

function isUnderWay({ ended, closer, stages, works }: RunState): boolean {
  return !ended && closer === null && (stages.at(-1) ?? works.at(-1))?.closed === null;
}

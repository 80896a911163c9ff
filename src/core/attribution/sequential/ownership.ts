import { cheapest } from '../choice.js';
import type { Ledger } from '../../fold/ledger.js';
import { hasEnded, type RunState, type Spot, triggerOf } from '../../fold/state.js';

// Whose a run is before any of its lines says so. A scoring run, for one, never does.

const MOST_RIVALS = 50;

export function presumeOwner(ledger: Ledger, run: RunState): void {
  const { page, runs } = ledger.state;
  if (page !== null && !run.named) {
    // A page also shows the teardown of the version before, and whatever was appended to it.
    const isSecondDeploy = runs.some(
      (other) => other !== run && other.key === page.key && other.kind === 'deploy',
    );
    run.key = page.key;
    run.named = run.kind !== 'teardown' && !(run.kind === 'deploy' && isSecondDeploy);
  } else if (!run.named && (run.kind === 'profile' || run.kind === 'score')) {
    presumeTrigger(ledger, run);
  } else if (!run.named && run.kind !== 'deploy') {
    const keys = new Set(runs.flatMap((other) => other.key ?? []));
    if (keys.size === 1) [run.key = null] = keys;
  }
  if (run.key !== null) followOn(ledger, run);
}

/** Where times are estimated, side runs start when the deploy run ends; and where they are no guide, the newer run ends the older. */
function followOn(ledger: Ledger, run: RunState): void {
  const isSide = (each: RunState): boolean => each.kind === 'profile' || each.kind === 'score';
  const status = ledger.state.page?.fields.status;
  const isLivePage = status === 'pending' || status === 'deployed';
  for (const earlier of ledger.state.runs) {
    if (earlier === run || earlier.key !== run.key) continue;
    if (isSide(run) && earlier.kind === 'deploy') run.clock = earlier.clock;
    const mayOverlap = ledger.hasTrueTimes
      ? earlier.kind !== run.kind || !run.named
      : isLivePage && isSide(earlier) && isSide(run);
    if (!mayOverlap) ledger.close(earlier, 'another run started');
  }
}

/** A side run belongs to the latest submission that was deployed, or has triggered one, and has none yet. */
function presumeTrigger(ledger: Ledger, run: RunState): void {
  const { runs } = ledger.state;
  const served = new Map(
    runs.filter(({ kind }) => kind === run.kind).map(({ key, began }) => [key, began.line]),
  );
  const waiting = runs.filter(
    ({ kind, key, began }) => kind === 'deploy' && key !== null && (served.get(key) ?? -1) < began.line,
  );
  const choice = cheapest(waiting, ({ closer, stages }) => {
    const since = closer?.status === 'deployed' ? closer.at : triggerOf(stages, run.kind);
    return since === null ? Infinity : Math.log1p(run.began.line - since.line);
  });
  if (choice === null) return;
  run.key = choice.best.key;
  run.rivals = choice.rivals.slice(0, MOST_RIVALS).flatMap(({ key }) => key ?? []);
}

/** A run that was presumed to be one submission's is another's. Whichever run stood in for that one trades places. */
export function tradePresumedKeys(ledger: Ledger, run: RunState, key: string): void {
  if (run.named || run.key === null || run.key === key) return;
  const standIn = ledger.state.runs.findLast(
    (other) => !other.named && other.kind === run.kind && other.key === key,
  );
  if (standIn !== undefined) ledger.rekey(standIn, run.key);
}

/** A teardown that ran in the middle of a deployment was of the version before. */
export function disownTeardowns(ledger: Ledger, { run: deploy, stage }: Spot): void {
  if (deploy.kind !== 'deploy' || !hasEnded(stage)) return;
  for (const run of ledger.state.runs) {
    const isInside = run.kind === 'teardown' && run.key === deploy.key && run.began.line > deploy.began.line;
    if (isInside && !run.named) ledger.rekey(run, null);
  }
}

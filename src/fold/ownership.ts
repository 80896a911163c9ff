import { cheapest } from './choice.js';
import { PROMPT_MS, type Ledger } from './ledger.js';
import { hasEnded, type Moment, type RunState, type Spot } from './state.js';

// Whose a run is before any of its lines says so. A scoring run, for one, never does.

/** How long after a deployment its side runs may start, and how soon counts as right after. */
const SIDE_RUN_WINDOW_MS = 15 * 60_000;
const RIGHT_AFTER_MS = 2.5 * PROMPT_MS;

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
  followOn(ledger, run);
}

/** Where times are estimated, side runs start when the deploy run ends; and where they are no guide, the newer run ends the older. */
function followOn(ledger: Ledger, run: RunState): void {
  const isSide = (each: RunState): boolean => each.kind === 'profile' || each.kind === 'score';
  const isLivePage = ['pending', 'deployed'].some((status) => ledger.state.page?.fields.status === status);
  for (const earlier of ledger.state.runs) {
    if (earlier === run || run.key === null || earlier.key !== run.key) continue;
    if (isSide(run) && earlier.kind === 'deploy') run.clock = earlier.clock;
    const mayOverlap = ledger.isPaced
      ? earlier.kind !== run.kind || !run.named
      : isLivePage && isSide(earlier) && isSide(run);
    if (!mayOverlap) ledger.close(earlier, 'another run started');
  }
}

/** A side run belongs to a submission that was just deployed, or has just triggered it, and has none yet. */
function presumeTrigger(ledger: Ledger, run: RunState): void {
  const { runs, sideRuns } = ledger.state;
  const served = new Map(
    runs.filter((other) => other.kind === run.kind).map((other) => [other.key, other.began.line]),
  );
  const age = (moment: Moment): number => (run.began.time ?? 0) - (moment.time ?? 0);
  const waiting = runs.flatMap((deploy): [RunState, Moment][] => {
    const since = deploy.kind === 'deploy' && deploy.key !== null ? triggeredAt(deploy, run) : null;
    const isWaiting = since !== null && (served.get(deploy.key) ?? -1) < deploy.began.line;
    return isWaiting && (!ledger.isPaced || age(since) < SIDE_RUN_WINDOW_MS) ? [[deploy, since]] : [];
  });

  const isUsuallyPrompt = sideRuns.prompt + 2 >= 0.8 * (sideRuns.all + 2);
  const choice = cheapest(waiting, ([deploy, since]) => {
    if (!ledger.isPaced) return Math.log1p(run.began.line - since.line);
    const oldestFirst = -age(since) / SIDE_RUN_WINDOW_MS / 2;
    if (!isUsuallyPrompt || age(since) > RIGHT_AFTER_MS) return 4 + oldestFirst;
    return (deploy.deployed === null ? 1.5 : 0) + oldestFirst;
  });
  if (choice === null) return;

  const [deploy] = choice.best;
  sideRuns.all++;
  if (waiting.some(([, since]) => age(since) <= RIGHT_AFTER_MS)) sideRuns.prompt++;
  run.key = deploy.key;
  run.rivals = choice.rivals.slice(0, 50).flatMap(([rival]) => rival.key ?? []);
  run.cause = deploy.deployed === null ? (deploy.stages.at(-1)?.id ?? null) : null;
}

function triggeredAt(deploy: RunState, side: RunState): Moment | null {
  if (deploy.deployed !== null) return deploy.deployed;
  const triggers = deploy.stages.filter((stage) => stage.role === 'trigger');
  const own = triggers.findLast((stage) => stage.name.includes('Profil') === (side.kind === 'profile'));
  return own?.last ?? null;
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

import { cheapest } from './choice.js';
import { overtakingCost } from './crossings.js';
import { type Ledger, PROMPT_MS } from './ledger.js';
import { hasEnded, type Moment, type RunState, type Spot, type StageState } from './state.js';

// Whose a run is before any of its lines says so. A scoring run, for one, never does.

/** How long after a deployment its side runs may start, and how soon counts as right after. */
const SIDE_RUN_WINDOW_MS = 15 * 60_000;
const RIGHT_AFTER_MS = 2.5 * PROMPT_MS;
const SIDE_RUN_SPREAD_MS = 70;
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
    else if (run.kind === 'other') presumeJustDeployed(ledger, run);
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
    const mayOverlap = ledger.isPaced
      ? earlier.kind !== run.kind || !run.named
      : isLivePage && isSide(earlier) && isSide(run);
    if (!mayOverlap) ledger.close(earlier, 'another run started');
  }
}

/**
 * A side run belongs to a submission that has none yet. Pipelines differ in what comes right before one, the
 * deployment or the trigger, so that is learned.
 */
function presumeTrigger(ledger: Ledger, run: RunState): void {
  const { runs, sideRuns } = ledger.state;
  const ageOf = (moment: Moment | null): number =>
    moment === null ? Infinity : (run.began.time ?? 0) - (moment.time ?? 0);
  const deploys = runs
    .filter(({ kind, key }) => kind === 'deploy' && key !== null)
    .map((deploy) => ({ deploy, triggered: triggeredAt(deploy, run) }))
    .filter(
      ({ deploy, triggered }) =>
        ageOf(deploy.deployed ?? triggered) < (ledger.isPaced ? SIDE_RUN_WINDOW_MS : Infinity),
    );
  const served = new Map(
    runs.filter(({ kind }) => kind === run.kind).map(({ key, began }) => [key, began.line]),
  );
  const waiting = deploys.filter(({ deploy }) => (served.get(deploy.key) ?? -1) < deploy.began.line);

  const costAfter = (moment: Moment | null, timesSeen: number): number => {
    const share = (timesSeen + 1) / (sideRuns.all + 1);
    const oldestFirst = -ageOf(moment) / RIGHT_AFTER_MS / 2;
    return ageOf(moment) <= RIGHT_AFTER_MS && share > 0.5 ? -4 * Math.log(share) + oldestFirst : Infinity;
  };
  const choice = cheapest(waiting, ({ deploy, triggered }) => {
    const since = deploy.deployed ?? triggered;
    if (!ledger.isPaced) return Math.log1p(run.began.line - (since?.line ?? 0));
    const atSomeTime = 5 - ageOf(since) / SIDE_RUN_WINDOW_MS / 2;
    return Math.min(
      atSomeTime,
      costAfter(deploy.deployed, sideRuns.afterDeployment),
      costAfter(triggered, sideRuns.afterTrigger) + 0.5,
    );
  });
  if (choice === null) return;

  sideRuns.all++;
  if (deploys.some(({ deploy }) => ageOf(deploy.deployed) <= RIGHT_AFTER_MS)) sideRuns.afterDeployment++;
  if (deploys.some(({ triggered }) => ageOf(triggered) <= RIGHT_AFTER_MS)) sideRuns.afterTrigger++;
  const { deploy, triggered } = choice.best;
  run.causedAt =
    (sideRuns.afterTrigger > sideRuns.afterDeployment ? triggered : deploy.deployed)?.time ?? null;
  run.key = deploy.key;
  run.rivals = choice.rivals.slice(0, MOST_RIVALS).flatMap((rival) => rival.deploy.key ?? []);
  run.cause = deploy.deployed === null ? (deploy.stages.findLast(hasEnded)?.id ?? null) : null;
}

/** A run of a kind that we do not know is a side run if it starts right after a deployment. */
function presumeJustDeployed(ledger: Ledger, run: RunState): void {
  const { runs } = ledger.state;
  const isJustDeployed = ({ deployed }: RunState): boolean =>
    (run.began.time ?? NaN) - (deployed?.time ?? NaN) <= RIGHT_AFTER_MS;
  const othersOf = ({ key }: RunState): number =>
    runs.filter((other) => other.kind === 'other' && other.key === key).length;
  const choice = cheapest(
    runs.filter(isJustDeployed),
    (deploy) => othersOf(deploy) + ledger.waitCost(deploy.last) / 10,
  );
  run.key = choice?.best.key ?? null;
  run.rivals = choice?.rivals.flatMap(({ key }) => key ?? []) ?? [];
}

function triggeredAt(deploy: RunState, side: RunState): Moment | null {
  const isOwn = ({ role, name }: StageState): boolean =>
    role === 'trigger' && name.includes('Profil') === (side.kind === 'profile');
  const trigger = deploy.stages.findLast(isOwn);
  return trigger !== undefined && hasEnded(trigger) ? trigger.last : null;
}

/** The run that is presumed to be this submission's, of the same kind as `run`. */
export function standInFor(ledger: Ledger, run: RunState, key: string): RunState | undefined {
  if (run.named || run.key === null || run.key === key) return undefined;
  return ledger.state.runs.findLast((other) => !other.named && other.kind === run.kind && other.key === key);
}

/** The cost of two side runs each having been presumed to be the other's submission's. */
export function tradeCost(a: RunState, b: RunState): number {
  if (a.causedAt === null || b.causedAt === null || a.rivals.length + b.rivals.length === 0) return Infinity;
  return 0.5 + overtakingCost([a.causedAt, b.causedAt], [a.began.time, b.began.time], SIDE_RUN_SPREAD_MS);
}

/** A run that was presumed to be one submission's is another's. Whichever run stood in for that one trades places. */
export function tradePresumedKeys(ledger: Ledger, run: RunState, key: string): void {
  const standIn = standInFor(ledger, run, key);
  if (standIn === undefined) return;
  ledger.rekey(standIn, run.key);
  standIn.causedAt = run.causedAt;
}

/** A teardown that ran in the middle of a deployment was of the version before. */
export function disownTeardowns(ledger: Ledger, { run: deploy, stage }: Spot): void {
  if (deploy.kind !== 'deploy' || !hasEnded(stage)) return;
  for (const run of ledger.state.runs) {
    const isInside = run.kind === 'teardown' && run.key === deploy.key && run.began.line > deploy.began.line;
    if (isInside && !run.named) ledger.rekey(run, null);
  }
}

import { quoted } from '../model/limits.js';
import { cheapest } from './choice.js';
import { confirm, findRoute, followRoute } from './crossings.js';
import { findLikelyHost } from './hosts.js';
import { isRunOf, type Ledger, PROMPT_MS } from './ledger.js';
import { tradePresumedKeys } from './ownership.js';
import { RUN_END } from './stage-names.js';
import { hasEnded, isRunning, type RunState, type Spot, type StageState } from './state.js';

// How runs come to an end: by their own last line, by a change of status, or by silence.

/** How long a run that is over is kept, for the status lines and side runs that follow it. */
const LINGER_MS = 20 * 60_000;
/** How long a stage that was given up on can still be corrected by its end line. */
const CORRECTABLE_MS = 48 * 3600_000;
/** Where times are no guide, how many runs are kept behind the newest. */
const LINGERING_RUNS = 64;

function endingCost(ledger: Ledger, { stage }: Spot): number {
  return hasEnded(stage) ? ledger.waitCost(stage.last) + ledger.order.cost(stage.name, RUN_END) : Infinity;
}

/** `Shutdown handler de-registered`, which is printed after an exception too. */
export function endRun(ledger: Ledger): Spot | null {
  const live = ledger.lastStages.filter(({ run, stage }) => !run.ended && stage.name !== '');
  const choice = cheapest(live, (spot) => {
    const { stage } = spot;
    if (hasEnded(stage)) return ledger.isPaced ? endingCost(ledger, spot) : ledger.waitCost(stage.last);
    const isInTrouble = stage.failure !== null || stage.errors.length > 0;
    if (isInTrouble || !ledger.isPaced) return ledger.waitCost(stage.last) + (isInTrouble ? 0 : 1);
    return live.length === 1 && ledger.state.runs.length === 1 ? 10 : Infinity;
  });
  if (choice === null || (choice.cost > 10 && live.length > 1)) return null;

  const { run, stage } = choice.best;
  const error = stage.errors.at(-1);
  if (!hasEnded(stage) && error !== undefined)
    stage.failure ??= error.root_cause ?? `${error.type}: ${error.text}`;
  if (hasEnded(stage) && choice.rivals.length === 0) ledger.order.learn(stage.name, RUN_END);
  // Of several that may have ended, the next lines will show which go on.
  run.ended = !ledger.isPaced || choice.rivals.length === 0;
  ledger.touch(run);
  ledger.close(run, 'its run ended');
  return choice.best;
}

/** Likelier for a stage that has already shown trouble. */
export function troubleCost(stage: StageState): number {
  const hasFailedRequests = stage.stress.some(
    ({ figure }) => figure === 'unhealthy' || figure === 'no_response',
  );
  return stage.failure !== null || stage.errors.length > 0 || hasFailedRequests ? 0 : 3;
}

/** `clean up pipeline due to error=...` */
export function failRun(ledger: Ledger, error: string | null): Spot | null {
  const spot = findLikelyHost(
    ledger,
    (stage) =>
      troubleCost(stage) + (troubleCost(stage) === 0 ? Math.min(1.9, ledger.waitCost(stage.last)) : 0),
  );
  if (spot !== null) spot.stage.failure ??= quoted(error) ?? 'the pipeline reported an error';
  return spot;
}

export function applyStatus(ledger: Ledger, key: string, status: string, reason: string | null): void {
  if (status === 'deployed') confirmDeployment(ledger, key);
  if (status === 'inactive') claimFinished(ledger, key, 'score');
  if (status === 'torndown') claimFinished(ledger, key, 'teardown');
  for (const run of ledger.state.runs)
    if (isRunOf(run, key)) closeForStatus(ledger, run, status, reason, !ledger.isPaced);
}

/** `isLastWord`: nothing that was under way goes on after this status. */
export function closeForStatus(
  ledger: Ledger,
  run: RunState,
  status: string,
  reason: string | null,
  isLastWord: boolean,
): void {
  const stage = run.stages.at(-1);
  if (stage === undefined || !['deployed', 'inactive', 'torndown', 'failed'].includes(status)) return;
  const endsSideRuns = status === 'torndown' || (isLastWord && status !== 'deployed');
  if (run.kind !== 'deploy' && !endsSideRuns) return;
  if (status === 'failed' && run.kind === 'deploy' && !hasEnded(stage) && run.deployed === null) {
    stage.failure ??= `the submission failed${reason === null ? '' : ` due to ${quoted(reason)}`}`;
    ledger.touch(run);
  }
  ledger.close(run, `the submission became ${status}`);
}

/** The line that names a deploy run at its far end. */
function confirmDeployment(ledger: Ledger, key: string): void {
  const own = ledger.state.runs.findLast((run) => run.kind === 'deploy' && isRunOf(run, key));
  const isOpen = own?.deployed === null;
  const candidates = ledger.lastStages.filter(({ run }) => run.kind === 'deploy' && run.deployed === null);
  const choice = cheapest(candidates, (spot) => {
    const cost = endingCost(ledger, spot);
    if (spot.run === own) return Math.min(cost, 12);
    if (cost > (ledger.isPaced && isOpen ? 8 : 16)) return Infinity;
    const route = isOpen ? findRoute(ledger, own, spot) : null;
    return cost + (route?.cost ?? (spot.run.named || isOpen ? Infinity : 1));
  });
  if (choice === null) return;

  const route = isOpen && choice.best.run !== own ? findRoute(ledger, own, choice.best) : null;
  if (isOpen && route !== null) followRoute(ledger, own, route);
  const run = isOpen && route !== null ? own : choice.best.run;
  const { stage } = choice.best;
  const isUnsure = !run.named && choice.rivals.length > 0;
  confirm(ledger, { run, stage }, key);
  stage.doubtful ||= isUnsure;
  Object.assign(run, { ended: true, deployed: ledger.now, last: ledger.now });
}

/** A status that comes right after an unnamed run of the kind that leads to it names that run. */
function claimFinished(ledger: Ledger, key: string, kind: 'score' | 'teardown'): void {
  const finished = ledger.lastStages.filter(
    ({ run, stage }) => run.kind === kind && !run.named && hasEnded(stage),
  );
  const choice = cheapest(finished, ({ run, stage }) => {
    const wait = ledger.waitCost(stage.last);
    if (run.key === key) return wait;
    // Deactivation has its own timetable, so it only decides between submissions that were in doubt anyway.
    const isOpen = run.key === null ? kind === 'teardown' || !ledger.isPaced : run.rivals.includes(key);
    return isOpen ? wait + 0.5 : Infinity;
  });
  const limit = !ledger.isPaced ? 2.5 : 2 * Math.log((kind === 'score' ? 600 : 10_000) / PROMPT_MS);
  const hasOwn = ledger.state.runs.some((run) => run.kind === kind && run.named && run.key === key);
  if (choice === null || choice.cost > limit || hasOwn) return;
  tradePresumedKeys(ledger, choice.best.run, key);
  ledger.pin(choice.best, key);
  choice.best.stage.doubtful = choice.rivals.length > 0;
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
  const newest = ledger.isPaced ? null : new Set(runs.slice(-LINGERING_RUNS));
  ledger.forget((run) => {
    const stage = run.stages.at(-1);
    if (stage !== undefined && isRunning(stage)) return false;
    if (newest !== null) return !newest.has(run);
    return ageMs(run) > (run.stages.every(hasEnded) ? LINGER_MS : CORRECTABLE_MS);
  });
}

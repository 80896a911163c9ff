import { type LogEvent, refOf } from '../model/events.js';
import { LIMITS } from '../model/limits.js';
import { keyOfResource, looksLikeSubmission, submissionKey } from '../model/names.js';
import type { Said, Statement } from '../model/statements.js';
import { firstLine } from '../model/wording.js';
import { addFrame } from './bars.js';
import { cheapest } from './choice.js';
import { troubleCost } from './endings.js';
import { findHost, findLikelyHost, findOrImplyHost, holderFor, roleCost, workOf } from './hosts.js';
import { isRunOf, type Ledger } from './ledger.js';
import { isRunning, type Spot, type StressLine } from './state.js';
import { endStep, openStep } from './steps.js';
import { tellsOfFailure } from './stress-checks.js';
import { chooseStressStage, stressStages } from './stress-lines.js';

// What the lines inside a stage do to it. Each function returns the stage that printed the line.

type JobLine = Said<'job_start' | 'job_wait' | 'job_end' | 'job_stop'>;
type ServiceLine = Said<'service_create' | 'service_wait' | 'service_ready' | 'service_timeout'>;

export function jobLine(ledger: Ledger, event: LogEvent, said: JobLine): Spot | null {
  const work = workOf('job', said.job, said.kind === 'job_start');
  if (said.kind === 'job_stop') return findHost(ledger, work);
  const spot = findOrImplyHost(ledger, event, work);
  if (said.kind !== 'job_end') {
    openStep(ledger, spot, 'job', work.opens);
    return spot;
  }
  const succeeded = /^(?:succe|complete)/.test(said.status);
  endStep(ledger, spot, 'job', said.duration_s, succeeded);
  spot.stage.failure = succeeded
    ? null
    : `its job ${said.status === 'failed' ? 'failed' : `ended as ${said.status}`}`;
  return spot;
}

export function serviceLine(ledger: Ledger, event: LogEvent, said: ServiceLine): Spot {
  const spot = findOrImplyHost(
    ledger,
    event,
    workOf('service', said.service, said.kind === 'service_create'),
  );
  if (said.kind === 'service_ready') {
    endStep(ledger, spot, 'ready', said.duration_s, true);
    spot.stage.failure = null;
  } else if (said.kind === 'service_timeout') {
    endStep(ledger, spot, 'ready', null, false);
    spot.stage.failure = 'its inference service was not ready in time';
  } else {
    openStep(ledger, spot, 'ready', said.kind === 'service_create');
  }
  return spot;
}

/** The stage behind a line of a job, whether it was relayed, printed in the job's own pod, or only sounds like one. */
export function hostOfJobOutput(ledger: Ledger, event: LogEvent, said: Statement): Spot | null {
  const target =
    said.kind === 'upload' && said.action === 'start' ? (said.to.split('/').findLast(Boolean) ?? '') : '';
  const key = looksLikeSubmission(target) ? submissionKey(target) : null;
  if (event.job !== null) {
    const spot = findOrImplyHost(ledger, event, workOf('job', event.job, false));
    if (spot.stage.implied) openStep(ledger, spot, 'job', false);
    // An older job's name lacks the version, and its upload supplies it.
    if (key !== null && ledger.tag === null && isRunOf(spot.run, key)) ledger.pin(spot, key);
    return spot;
  }
  const isConversion =
    said.kind === 'step' ? ['download', 'quantize', 'process'].includes(said.step) : said.kind !== 'progress';
  const likely =
    key === null
      ? findLikelyHost(ledger, (stage) =>
          isConversion || said.kind === 'progress' ? roleCost(stage, 'job') : 0,
        )
      : null;
  if (likely !== null || !isConversion) return likely;
  const isCrowded =
    key === null && ledger.lastStages.some(({ stage }) => isRunning(stage) && stage.role === 'job');
  return isCrowded
    ? null
    : findOrImplyHost(ledger, event, { role: 'job', resource: null, key, opens: key !== null });
}

export function jobOutput(ledger: Ledger, spot: Spot, said: Statement): void {
  const { stage } = spot;
  if (said.kind === 'progress') for (const frame of said.frames) addFrame(stage.bars, frame);
  if (said.kind === 'banner' && said.version !== undefined) stage.metadata.mkmlizer_version = said.version;
  if (said.kind === 'banner' && said.license_expires !== undefined)
    stage.metadata.license_expires = said.license_expires;
  if (said.kind !== 'step') return;
  endStep(ledger, spot, said.step, said.duration_s, true);
  if (said.model_repo !== undefined) stage.metadata.model_repo = said.model_repo;
}

export function stressLine(
  ledger: Ledger,
  event: LogEvent,
  said: Said<'stress_response' | 'stress_summary'>,
): Spot {
  const [figure, value] =
    said.kind === 'stress_response' ? [said.result, said.latency_s] : [said.figure, said.value];
  const line: StressLine = { event: refOf(event), at: ledger.now, figure, value, doubtful: false };
  if (tellsOfFailure(line)) line.text = firstLine(event.message, LIMITS.quoteChars);
  const choice = chooseStressStage(ledger, stressStages(ledger), line);
  const spot =
    choice?.best ??
    findOrImplyHost(ledger, event, { role: 'stress', resource: null, key: null, opens: true });
  line.doubtful = choice !== null && choice.rivals.length > 0;
  // Past the limit only failures are kept, and they too have one.
  const room = figure === 'healthy' ? LIMITS.stressLinesPerStage : 2 * LIMITS.stressLinesPerStage;
  if (spot.stage.stress.length < room) spot.stage.stress.push(line);
  return spot;
}

export function retry(ledger: Ledger, event: LogEvent, { reason }: Said<'retry'>): Spot | null {
  const named = ledger.lastStages.findLast(
    ({ stage }) =>
      isRunning(stage) &&
      stage.resource !== null &&
      reason?.split(/[^\w-]+/).includes(stage.resource) === true,
  );
  const spot =
    named ??
    findLikelyHost(
      ledger,
      (stage) => 2 * troubleCost(stage) + (troubleCost(stage) === 0 ? ledger.waitCost(stage.last) / 2 : 0),
    );
  if (spot === null) return null;
  spot.stage.retries++;
  spot.stage.failure = null;
  if (spot.stage.stress.length > 0) {
    spot.stage.stress.push({
      event: refOf(event),
      at: ledger.now,
      figure: 'retry',
      value: null,
      doubtful: false,
    });
  }
  return spot;
}

export function hostOfError(ledger: Ledger, event: LogEvent): Spot | null {
  return findLikelyHost(ledger, troubleCost) ?? (ledger.owner === null ? null : holderFor(ledger, event));
}

export function teardownLine(ledger: Ledger, said: Said<'service_teardown' | 'cleanup'>): Spot | null {
  const name = said.kind === 'cleanup' ? (said.object?.split('/', 1)[0] ?? null) : said.service;
  const key = name !== null && looksLikeSubmission(keyOfResource(name)) ? keyOfResource(name) : null;
  if (key === null)
    return findLikelyHost(ledger, (stage) => roleCost(stage, 'teardown') + ledger.waitCost(stage.last));
  const spot = findHost(ledger, { role: 'teardown', resource: name, key, opens: true });
  if (spot !== null && said.kind === 'service_teardown') spot.stage.tearingDown = said.phase === 'started';
  if (spot?.run.kind !== 'teardown') return spot;
  for (const run of ledger.state.runs)
    if (run.kind === 'deploy' && run.key === key) ledger.close(run, 'its teardown began');
  return spot;
}

export function scoringLine(ledger: Ledger, { submission_id }: Said<'scoring'>): Spot | null {
  if (submission_id === null)
    return findLikelyHost(ledger, (stage) => roleCost(stage, 'scorer') + ledger.waitCost(stage.last));
  return findHost(ledger, { role: 'scorer', resource: null, key: submissionKey(submission_id), opens: true });
}

/** A profiler's pod is named after its submission, cut short and hashed. */
export function kubectlLine(
  ledger: Ledger,
  { verb, pod, namespace, remote_flags }: Said<'kubectl'>,
): Spot | null {
  const atWork = ledger.lastStages.filter(({ stage }) => isRunning(stage));
  const isItsPod = ({ run }: Spot): boolean =>
    run.key !== null && pod?.startsWith(run.key.slice(0, 20)) === true;
  const [own, ...namesakes] = ledger.lastStages.filter(
    (spot) => spot.run.kind === 'profile' && spot.run.named && !spot.run.ended && isItsPod(spot),
  );
  const key = namesakes.length === 0 ? (own?.run.key ?? null) : null;
  const named =
    key === null ? null : findHost(ledger, { role: 'profiler', resource: null, key, opens: true });
  const likeliest = (): Spot | undefined =>
    cheapest(atWork, (spot) => {
      const repeats = spot.stage.commands.filter((earlier) => earlier.verb === verb).length;
      return (
        roleCost(spot.stage, 'profiler') +
        Math.min(8, ledger.waitCost(spot.stage.last)) +
        (isItsPod(spot) ? 0 : 4) +
        repeats
      );
    })?.best;

  const spot = named ?? likeliest() ?? null;
  if (spot !== null && spot.stage.commands.length < LIMITS.itemsPerStage) {
    spot.stage.commands.push({ verb, pod, namespace, flags: remote_flags });
  }
  return spot;
}

import { type Strategy, type Work, workOf } from '../attribution/strategy.js';
import { type LogEvent, refOf } from '../model/events.js';
import { LIMITS } from '../model/limits.js';
import { keyOfResource, looksLikeSubmission, submissionKey } from '../model/names.js';
import type { Said, Statement } from '../model/statements.js';
import { firstLine } from '../model/wording.js';
import { addFrame } from './bars.js';
import { isRunOf, type Ledger } from './ledger.js';
import { isRunning, setFailure, type Spot, type StressLine } from './state.js';
import { endStep, openStep } from './steps.js';
import { tellsOfFailure } from './stress-checks.js';

// What the lines inside a stage do to it. Each function returns the stage that printed the line.

/** The line in hand, with the runs that it may belong to and the way to choose among them. */
export interface Turn {
  ledger: Ledger;
  strategy: Strategy;
  event: LogEvent;
}

type JobLine = Said<'job_start' | 'job_wait' | 'job_end' | 'job_stop'>;
type ServiceLine = Said<'service_create' | 'service_wait' | 'service_ready' | 'service_timeout'>;

const PHASES: Record<(JobLine | ServiceLine)['kind'], Work['phase']> = {
  job_start: 'opens',
  job_wait: 'waits',
  job_end: 'ends',
  job_stop: 'ends',
  service_create: 'opens',
  service_wait: 'waits',
  service_ready: 'ends',
  service_timeout: 'goes_on',
};
const OTHER_POD_COST = 4;

export function jobLine({ ledger, strategy, event }: Turn, said: JobLine): Spot | null {
  const work = workOf('job', said.job, said.kind, PHASES[said.kind]);
  if (said.kind === 'job_stop') return strategy.stageOfChore(event, work);
  const spot = strategy.stageOfWork(event, work);
  if (said.kind !== 'job_end') {
    openStep(ledger, spot, 'job', said.kind === 'job_start');
    return spot;
  }
  const succeeded = /^(?:succe|complete)/.test(said.status);
  endStep(ledger, spot, 'job', said.duration_s, succeeded);
  const ending = said.status === 'failed' ? 'failed' : `ended as ${said.status}`;
  setFailure(spot.stage, succeeded ? null : `its job ${ending}`, ledger.now);
  return spot;
}

export function serviceLine({ ledger, strategy, event }: Turn, said: ServiceLine): Spot {
  const spot = strategy.stageOfWork(event, workOf('service', said.service, said.kind, PHASES[said.kind]));
  if (said.kind === 'service_ready') {
    endStep(ledger, spot, 'ready', said.duration_s, true);
    setFailure(spot.stage, null, ledger.now);
  } else if (said.kind === 'service_timeout') {
    endStep(ledger, spot, 'ready', null, false);
    setFailure(spot.stage, 'its inference service was not ready in time', ledger.now);
  } else {
    openStep(ledger, spot, 'ready', said.kind === 'service_create');
  }
  return spot;
}

/** The stage behind a line of a job, whether it was relayed, printed in the job's own pod, or only sounds like one. */
export function stageOfJobOutput({ ledger, strategy, event }: Turn, said: Statement): Spot | null {
  const target =
    said.kind === 'upload' && said.action === 'start' ? (said.to.split('/').findLast(Boolean) ?? '') : '';
  const key = looksLikeSubmission(target) ? submissionKey(target) : null;
  if (event.job !== null) {
    const spot = strategy.stageOfWork(event, workOf('job', event.job, said.kind, 'goes_on'));
    if (spot.stage.implied) openStep(ledger, spot, 'job', false);
    // An older job's name lacks the version, and its upload supplies it.
    if (key !== null && ledger.tag === null && isRunOf(spot.run, key)) ledger.name(spot.run, key);
    return spot;
  }
  const isConversion =
    said.kind === 'step' ? ['download', 'quantize', 'process'].includes(said.step) : said.kind !== 'progress';
  const likely =
    key === null ? strategy.likelyStage(isConversion || said.kind === 'progress' ? 'job' : null) : null;
  if (likely !== null || !isConversion) return likely;
  const isCrowded =
    key === null && ledger.lastStages.some(({ stage }) => isRunning(stage) && stage.role === 'job');
  return isCrowded
    ? null
    : strategy.stageOfWork(event, { role: 'job', resource: null, key, kind: said.kind, phase: 'goes_on' });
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
  { ledger, strategy, event }: Turn,
  said: Said<'stress_response' | 'stress_summary'>,
): Spot {
  const [figure, value] =
    said.kind === 'stress_response' ? [said.result, said.latency_s] : [said.figure, said.value];
  const line: StressLine = { event: refOf(event), at: ledger.now, figure, value, owners: [] };
  if (tellsOfFailure(line)) line.text = firstLine(event.message, LIMITS.quoteChars);
  return strategy.addStressLine(event, line);
}

export function retry({ ledger, strategy, event }: Turn, { reason }: Said<'retry'>): Spot | null {
  const spot = strategy.stageOfRetry(reason ?? '');
  if (spot === null) return null;
  const { stage } = spot;
  stage.retries++;
  setFailure(stage, null, ledger.now);
  if (stage.stress.length > 0)
    stage.stress.push({ event: refOf(event), at: ledger.now, figure: 'retry', value: null, owners: [] });
  return spot;
}

export function teardownLine(
  { ledger, strategy, event }: Turn,
  said: Said<'service_teardown' | 'cleanup'>,
): Spot | null {
  const name = said.kind === 'cleanup' ? (said.object?.split('/', 1)[0] ?? null) : said.service;
  if (name === null || !looksLikeSubmission(keyOfResource(name)))
    return strategy.likelyStage('teardown', () => 0);
  const isDone = said.kind === 'service_teardown' && said.phase === 'done';
  const work = workOf('teardown', name, said.kind, isDone ? 'ends' : 'opens');
  const spot = strategy.stageOfChore(event, work);
  if (spot !== null && said.kind === 'service_teardown') spot.stage.tearingDown = said.phase === 'started';
  if (spot?.run.kind !== 'teardown' || spot.stage.name === '') return spot;
  for (const run of strategy.runsOf(work.key ?? ''))
    if (run.kind === 'deploy' && run.key === work.key) ledger.close(run, 'its teardown began');
  return spot;
}

export function scoringLine(
  { strategy, event }: Turn,
  { kind, submission_id }: Said<'scoring'>,
): Spot | null {
  if (submission_id === null) return strategy.likelyStage('scorer', () => 0);
  const key = submissionKey(submission_id);
  return strategy.stageOfChore(event, { role: 'scorer', resource: null, key, kind, phase: 'opens' });
}

/** A profiler's pod is named after its submission, cut short and hashed. */
export function kubectlLine(
  { ledger, strategy, event }: Turn,
  { kind, verb, pod, namespace, remote_flags }: Said<'kubectl'>,
): Spot | null {
  const ownsPod = (key: string | null): boolean => key !== null && pod?.startsWith(key.slice(0, 20)) === true;
  const [own, ...namesakes] = ledger.runs.filter(
    (run) => run.kind === 'profile' && run.named && !run.ended && ownsPod(run.key),
  );
  const key = namesakes.length === 0 ? (own?.key ?? null) : null;
  const named =
    key === null
      ? null
      : strategy.stageOfChore(event, { role: 'profiler', resource: null, key, kind, phase: 'opens' });
  const spot =
    named ??
    strategy.likelyStage(
      'profiler',
      ({ run, stage }) =>
        (ownsPod(run.key) ? 0 : OTHER_POD_COST) + stage.commands.filter((each) => each.verb === verb).length,
    );
  if (spot !== null && spot.stage.commands.length < LIMITS.itemsPerStage)
    spot.stage.commands.push({ verb, pod, namespace, flags: remote_flags });
  return spot;
}

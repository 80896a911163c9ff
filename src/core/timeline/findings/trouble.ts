import { failedResponsesOf } from '../../model/failed-responses.js';
import { gpuTroubleIn } from '../../model/gpu-errors.js';
import { failureReasons } from '../../model/probe-failures.js';
import { isOfPipeline, isStillRunning, referenceTo, stagesOf } from '../../model/stage-references.js';
import type { Finding, Stage, StageError, Timeline } from '../../model/timeline.js';
import { counted, firstLine, listed, spokenSeconds } from '../../model/wording.js';

// What went wrong, going by the timeline alone.

const CUDA_OUT_OF_MEMORY = /CUDA.{0,20}out of memory|OutOfMemoryError/i;

export function troubleIn(timeline: Timeline): Finding[] {
  return [
    ...stageTrouble(timeline),
    ...timeline.errors.map((error) => errorFinding('Outside any stage', error, 'error')),
    ...stressTrouble(timeline),
    ...probeTrouble(timeline),
    ...requestTrouble(timeline),
    ...noticeTrouble(timeline),
    ...stalls(timeline),
    ...doubts(timeline),
  ];
}

function stageTrouble({ runs }: Timeline): Finding[] {
  return stagesOf(runs).flatMap((stage, _, stages) =>
    [...troubleOfStage(stage)].map((finding) => ({ ...finding, ...referenceTo(stage, stages) })),
  );
}

function* troubleOfStage({
  name,
  outcome,
  reason,
  errors,
  retries,
  implied,
  steps,
}: Stage): Generator<Finding> {
  const because = reason === null ? '' : `: ${firstLine(reason).replace(/\.$/, '')}`;
  if (outcome === 'failed')
    yield { code: 'stage_failed', severity: 'error', text: `${name} failed${because}.` };
  if (outcome === 'unfinished') {
    const text = implied
      ? `Only the work of ${name} was seen, not its end${because}.`
      : `${name} has no end in the log${because}. That is not a failure by itself.`;
    yield { code: 'stage_unfinished', severity: 'warning', text };
  }
  const severity = outcome === 'succeeded' ? 'warning' : 'error';
  yield* errors.map((error) => errorFinding(`In ${name}`, error, severity));
  const failedTries = outcome === 'failed' ? 0 : steps.filter((step) => step.outcome === 'failed').length;
  if (retries + failedTries > 0) {
    const tries =
      retries > 0
        ? `retried ${retries === 1 ? 'once' : `${retries} times`}`
        : `had ${counted(failedTries, 'failed attempt')}`;
    yield { code: 'retries', severity: 'warning', text: `${name} ${tries}.` };
  }
}

function errorFinding(
  where: string,
  { type, text, root_cause }: StageError,
  severity: Finding['severity'],
): Finding {
  const raised = text === '' ? type : `${type}: ${text}`;
  const cause = root_cause === null || root_cause === raised ? '' : `, caused by ${firstLine(root_cause)}`;
  const isOutOfMemory = CUDA_OUT_OF_MEMORY.test(`${raised}\n${root_cause ?? ''}`);
  return {
    code: isOutOfMemory ? 'cuda_out_of_memory' : 'exception',
    severity,
    text: `${where}${isOutOfMemory ? ', the GPU ran out of memory' : ''}: ${firstLine(raised)}${cause}`,
  };
}

function* stressTrouble({ stress_checks, runs }: Timeline): Generator<Finding> {
  for (const check of stress_checks) {
    const { requests, failed, summary, differences, failures = [], stage, nth } = check;
    const where = stage === undefined ? {} : { stage, nth };
    if (failed > 0) {
      const reasons = failures.length === 0 ? '' : `: ${failureReasons(failures)}`;
      const unreported = isStillRunning(check, runs)
        ? ' The check is still running.'
        : ' The pipeline printed no summary of it.';
      const whose = isOfPipeline(check) ? 'the' : "a probe's";
      const text = `${failed} of ${counted(requests, 'request')} failed in ${whose} stress check${reasons}.${summary === 'missing' ? unreported : ''}`;
      yield { code: 'failed_requests', severity: 'error', text, ...where };
    }
    if (summary === 'differs') {
      const more = differences.length > 1 ? ` (and ${counted(differences.length - 1, 'more figure')})` : '';
      const text = `The stress check's summary disagrees with its requests: ${differences[0] ?? ''}${more}.`;
      yield { code: 'summary_differs', severity: 'warning', text, ...where };
    }
  }
}

function* probeTrouble({ stress_checks, profiles }: Timeline): Generator<Finding> {
  for (const result of [...stress_checks, ...profiles]) {
    const [what, isTold] = 'levels' in result ? ['profile', false] : ['stress check', result.failed > 0];
    const [error, gpu] = [isTold ? null : (result.error ?? null), gpuTroubleIn(result)];
    if (error !== null) yield { code: 'probe_failed', severity: 'error', text: `A ${what} failed. ${error}` };
    if (gpu !== null)
      yield { code: 'gpu_fault', severity: 'error', text: `During a ${what}, the GPU ${gpu}.` };
  }
}

function requestTrouble(timeline: Timeline): Finding[] {
  const { request_failures } = timeline;
  const reason = request_failures.findLast((failure) => Boolean(failure.reason))?.reason;
  const latest = reason == null ? '' : ` The latest reason: ${firstLine(reason)}`;
  const text = `${counted(failedResponsesOf(timeline), 'request')} to its service got no response.${latest}`;
  return request_failures.length === 0 ? [] : [{ code: 'request_failures', severity: 'error', text }];
}

function noticeTrouble({ notices, runs }: Timeline): Finding[] {
  const told = new Set(runs.flatMap((run) => run.stages.map((stage) => stage.reason)));
  return notices
    .filter(({ text }) => !told.has(text))
    .map(({ kind, text }) => ({ code: kind, severity: 'warning', text: firstLine(text, 400) }));
}

function stalls({ progress }: Timeline): Finding[] {
  return progress.flatMap(({ label, total, stalls: own }): Finding[] => {
    const outOf = total === null ? '' : `/${total}`;
    const each = own
      .slice(0, 4)
      .map((stall) => `${spokenSeconds(stall.duration_s)} at ${stall.done}${outOf}`);
    const text = `The bar${label === null ? '' : ` "${label}"`} stalled for ${listed(own.length > 4 ? [...each, 'more'] : each)}.`;
    return own.length === 0 ? [] : [{ code: 'stall', severity: 'info', text }];
  });
}

function doubts({ runs, stress_checks }: Timeline): Finding[] {
  const names = runs
    .flatMap((run) => run.stages)
    .filter((stage) => stage.attribution === 'doubtful')
    .map((stage) => stage.name);
  if (names.length === 0 && stress_checks.some((check) => check.attribution === 'doubtful'))
    names.push('Some stress responses');
  const text = `${listed(names)} may be another submission's: several were at the same point at once, and the log names none.`;
  return names.length === 0 ? [] : [{ code: 'doubtful', severity: 'warning', text }];
}

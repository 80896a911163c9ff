import { blamesGpu } from '../core/model/gpu-errors.js';
import type { SeenStage } from '../core/model/observations.js';
import { firstLine, spokenSeconds } from '../core/model/wording.js';
import { percentileOfTallies } from '../core/stats/percentiles.js';
import { aboutStage, type Case, type Condition, nameOf, retirementOf } from './rules/rule.js';

/** A stage or its job has failed, even if it is being tried again; or the submission has, with no stage to show for it. */
export function failedStages(subject: Case): Condition[] {
  const { timeline, stages, rules, dateOf } = subject;
  const { submission, statuses } = timeline;
  const expiry = { afterMs: rules.stage_failed.resolve_after_s * 1000 };
  const failed = stages.filter(
    ({ outcome, steps }) => outcome === 'failed' || steps.some((step) => step.outcome === 'failed'),
  );
  const hasPassed = (stage: SeenStage): boolean =>
    stages
      .slice(stages.indexOf(stage))
      .some(({ name, outcome }) => name === stage.name && outcome === 'succeeded');
  const conditions = failed.map((stage): Condition => {
    const why =
      stage.outcome === 'failed'
        ? stage.reason
        : `its ${stage.steps.find((step) => step.outcome === 'failed')?.name ?? ''} step failed`;
    return {
      ...aboutStage(stage, subject),
      rule: 'stage_failed',
      summary: `${stage.name || 'The pipeline'} failed for ${nameOf(submission)}${why === null ? '' : `: ${firstLine(why).replace(/\.$/, '')}`}.`,
      lines: stage.quotes,
      expiry,
      resolution: hasPassed(stage)
        ? `${stage.name} has since succeeded.`
        : retirementOf(timeline, stage.last_seen),
    };
  });

  const isOpen = !failed.every(hasPassed);
  const changes = statuses.filter(({ status }) => status === 'failed');
  return conditions.concat(
    changes.map((change, occurrence): Condition => {
      const at = dateOf(change.time, change.time_source === 'observed');
      const isDeployed = statuses.slice(statuses.indexOf(change)).some(({ status }) => status === 'deployed');
      return {
        rule: 'stage_failed',
        evidence: `${submission.key}/failed/${change.time_source === 'observed' ? change.time : occurrence}`,
        subject: `status/${occurrence + 1}`,
        submission,
        stage: null,
        summary: `The status of ${nameOf(submission)} is now failed${change.reason === null ? '' : `, due to ${firstLine(change.reason)}`}.`,
        lines: [],
        firstAt: at,
        lastAt: at,
        expiry,
        resolution: isDeployed ? 'It has since been deployed.' : retirementOf(timeline, change.time),
        // A failed stage has told of it already.
        isFollowUp: isDeployed ? failed.length > 0 : isOpen,
      };
    }),
  );
}

/** A stage is still running, far beyond what it took for other models. */
export function slowStages(subject: Case): Condition[] {
  const { timeline, stages, rules, stageHistory, ageOf } = subject;
  const { submission } = timeline;
  const { factor, margin_s, least_history } = rules.stage_slow;
  return stages.map((stage): Condition => {
    const base = {
      ...aboutStage(stage, subject),
      rule: 'stage_slow',
      firstAt: null,
      lastAt: null,
      expiry: null,
      lines: stage.quotes,
    } as const;
    if (stage.outcome !== 'running') {
      const took = stage.duration_s === null ? '' : ` after ${spokenSeconds(stage.duration_s)}`;
      const resolution =
        stage.outcome === 'unfinished'
          ? `No end is expected: ${stage.reason ?? 'the log went on without it'}.`
          : `It ${stage.outcome}${took}.`;
      return { ...base, summary: '', resolution, isFollowUp: true };
    }
    const durations = [submission.model_size, null]
      .map((size) => stageHistory.durationsOf(stage.name, size))
      .find((tallies) => tallies.reduce((runs, [, count]) => runs + count, 0) >= least_history);
    const [median_s = 0, p99_s = Infinity] =
      durations === undefined ? [] : [50, 99].map((rank) => percentileOfTallies(durations, rank) ?? 0);
    const limit_s = Math.max(median_s * factor, median_s + margin_s, p99_s);
    // An old log, a saved page, or a file that was old when it was found says nothing of what runs now.
    const isWatched =
      stage.time_source === 'observed'
        ? subject.now - Date.parse(stage.last_seen ?? '') <= subject.maxAgeMs
        : subject.dateOf(stage.start, false) === null;
    const isSlow = isWatched && ageOf(stage) > limit_s * 1000;
    const summary = `${stage.name} has been running for over ${spokenSeconds(limit_s)} for ${nameOf(submission)}. It usually takes ${spokenSeconds(median_s)}.`;
    return { ...base, summary: isSlow ? summary : '', resolution: null, isFollowUp: !isSlow };
  });
}

export function retryStorms(subject: Case): Condition[] {
  const { timeline, stages, rules } = subject;
  return stages
    .filter(({ retries }) => retries >= rules.retry_storm.retries)
    .map((stage) => ({
      ...aboutStage(stage, subject),
      rule: 'retry_storm',
      summary: `${stage.name} has retried ${stage.retries} times for ${nameOf(timeline.submission)}.`,
      lines: stage.quotes,
      expiry: { afterMs: rules.retry_storm.resolve_after_s * 1000 },
      resolution: stage.outcome === 'running' ? null : `${stage.name} is no longer running.`,
    }));
}

/** An error in the log blames the GPU. */
export function gpuErrors(subject: Case): Condition[] {
  const { timeline, stages, rules } = subject;
  return stages.flatMap((stage): Condition[] => {
    const texts = [
      ...stage.quotes.map(({ text }) => text),
      ...stage.errors.flatMap(({ text, root_cause }) => [text, root_cause ?? '']),
    ];
    const blame = texts.find(blamesGpu);
    if (blame === undefined) return [];
    return [
      {
        ...aboutStage(stage, subject),
        rule: 'gpu_fault',
        summary: `The GPU failed for ${nameOf(timeline.submission)}: ${firstLine(blame)}`,
        lines: stage.quotes,
        expiry: { afterMs: rules.gpu_fault.resolve_after_s * 1000 },
        resolution: null,
      },
    ];
  });
}

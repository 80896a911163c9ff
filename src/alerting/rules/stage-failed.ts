import type { SeenStage } from '../../core/model/observations.js';
import type { StatusChange } from '../../core/model/timeline.js';
import { firstLine } from '../../core/model/wording.js';
import { failureIn, hasErrors, inWords, withLineOf } from './causes.js';
import { aboutStage, nameOf, stagesIn, teardownAfter } from './parts.js';
import { type Case, defineRule, resolve_after_s, type Trouble } from './rule.js';

export const stageFailed = defineRule({
  name: 'stage_failed',
  title: 'Stage failed',
  severity: 'critical',
  thresholds: { resolve_after_s },
  docs: {
    fires: 'A stage, its job or its pod fails, even if it is tried again. Or the status becomes `failed`',
    resolves: 'That stage succeeds, or the submission is torn down',
  },
  watches: 'submissions',
  isOfInterest: (observation) =>
    observation.type === 'status'
      ? isFailure(observation.change)
      : hasErrors(observation) || stagesIn(observation).some(hasFailed),
  check: (subject) => [...failedStages(subject), ...failedStatuses(subject)],
});

function hasFailed({ outcome, steps }: SeenStage): boolean {
  return outcome === 'failed' || steps.some((step) => step.outcome === 'failed');
}

function isFailure({ status }: StatusChange): boolean {
  return status === 'failed';
}

function hasSinceSucceeded(stage: SeenStage, stages: SeenStage[]): boolean {
  return stages
    .slice(stages.indexOf(stage))
    .some(({ name, outcome }) => name === stage.name && outcome === 'succeeded');
}

function failedStages(subject: Case): Trouble[] {
  const { timeline, stages } = subject;
  return stages.filter(hasFailed).map((stage) => {
    const why =
      stage.outcome === 'failed'
        ? stage.reason
        : `its ${stage.steps.find((step) => step.outcome === 'failed')?.name ?? ''} step failed`;
    const failure = failureIn(stage, subject);
    const words = inWords(failure, stage);
    const failed = `${stage.name || 'The pipeline'} failed for ${nameOf(timeline.submission)}`;
    const because = why === null ? '' : `: ${firstLine(why).replace(/\.$/, '')}`;
    return {
      ...aboutStage(stage, subject),
      failure,
      summary: words === null ? `${failed}${because}.` : `${failed}: ${words}`,
      lines: words === null ? stage.quotes : withLineOf(failure, stage.quotes),
      resolution: hasSinceSucceeded(stage, stages)
        ? `${stage.name} has since succeeded.`
        : teardownAfter(timeline, stage.last_seen),
    };
  });
}

function failedStatuses({ timeline, stages, dateOf }: Case): Trouble[] {
  const { submission, statuses } = timeline;
  const failed = stages.filter(hasFailed);
  return statuses.filter(isFailure).map((change, occurrence) => {
    const at = dateOf(change.time, change.time_source === 'observed');
    const isDeployed = statuses.slice(statuses.indexOf(change)).some(({ status }) => status === 'deployed');
    return {
      evidence: `${submission.key}/failed/${change.time_source === 'observed' ? change.time : occurrence}`,
      subject: `status/${occurrence + 1}`,
      summary: `The status of ${nameOf(submission)} is now failed${change.reason === null ? '' : `, due to ${firstLine(change.reason)}`}.`,
      firstAt: at,
      lastAt: at,
      resolution: isDeployed ? 'It has since been deployed.' : teardownAfter(timeline, change.time),
      // A failed stage has an alert of its own, which tells of the same failure.
      isFollowUp: failed.some(
        (stage) => mayHaveLedTo(stage, change, statuses) && (isDeployed || !hasSinceSucceeded(stage, stages)),
      ),
    };
  });
}

/** A stage did not cause a status if it began later, or if a deployment ended in between. Only printed times show that. */
function mayHaveLedTo(stage: SeenStage, change: StatusChange, statuses: StatusChange[]): boolean {
  if (stage.time_source !== 'observed' || change.time_source !== 'observed') return true;
  const msOf = (time: string | null): number => Date.parse(time ?? '');
  const isBetween = ({ status, time }: StatusChange): boolean =>
    ['deployed', 'torndown'].includes(status) &&
    msOf(stage.last_seen) < msOf(time) &&
    msOf(time) < msOf(change.time);
  return !(msOf(stage.start) > msOf(change.time) || statuses.some(isBetween));
}

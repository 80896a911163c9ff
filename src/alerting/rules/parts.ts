import { isProvisional, type Observation, type SeenStage } from '../../core/model/observations.js';
import type { Measurement, Submission, Timeline } from '../../core/model/timeline.js';
import type { Case, Trouble } from './rule.js';

// What several rules share.

export function nameOf({ id, key }: Pick<Submission, 'id' | 'key'>): string {
  return id ?? (isProvisional(key) ? 'a submission that the log has not named' : key);
}

export function stagesIn(observation: Observation): SeenStage[] {
  return observation.type === 'run' ? observation.stages : [];
}

/** A teardown resolves what went wrong before it. It says nothing of a later deployment. */
export function teardownAfter({ submission, statuses }: Timeline, failedAt: string | null): string | null {
  const teardown = statuses.findLast(({ status }) => status === 'torndown');
  const isLater = teardown?.time_source === 'observed' && (failedAt ?? '') > (teardown.time ?? '');
  return submission.status === 'torndown' && !isLater ? 'The submission was torn down.' : null;
}

export function aboutStage(stage: SeenStage, { stages, dateOf }: Case): Omit<Trouble, 'summary'> {
  const time = stage.quotes.at(-1)?.time ?? stage.last_seen ?? stage.end ?? stage.start;
  const at = dateOf(time, stage.time_source === 'observed');
  // Every stream that saw the stage would count it alike.
  const occurrence = stages.filter(({ name }) => name === stage.name).indexOf(stage) + 1;
  return {
    evidence: stage.id,
    subject: `${stage.name}/${occurrence}`,
    stage: stage.name || null,
    lines: stage.quotes,
    firstAt: at,
    lastAt: at,
  };
}

/** `what` completes "The stress check of X". */
export function aboutProbe(result: Measurement, { timeline }: Case, what: string): Trouble {
  const { submission } = timeline;
  const whose = isProvisional(submission.key) ? result.url : nameOf(submission);
  return {
    evidence: `probe/${result.id}`,
    summary: `The ${'levels' in result ? 'profile' : 'stress check'} of ${whose} ${what}`,
    firstAt: Date.parse(result.end),
    lastAt: Date.parse(result.end),
    resolution: teardownAfter(timeline, result.end),
  };
}

export function hasRegressed(result: Measurement): boolean {
  return 'levels' in result && result.regressions.length > 0;
}

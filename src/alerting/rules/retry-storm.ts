import type { SeenStage } from '../../core/model/observations.js';
import { aboutStage, nameOf, stagesIn } from './parts.js';
import { count, defineRule, resolve_after_s } from './rule.js';

export const retryStorm = defineRule({
  name: 'retry_storm',
  title: 'Retry storm',
  severity: 'warning',
  thresholds: { retries: count.default(10), resolve_after_s },
  docs: { fires: 'A stage has retried `retries` times', resolves: 'The stage stops running' },
  watches: 'submissions',
  isOfInterest: (observation, { retries }) => storming(stagesIn(observation), retries).length > 0,
  check: (subject, { retries }) =>
    storming(subject.stages, retries).map((stage) => ({
      ...aboutStage(stage, subject),
      summary: `${stage.name} has retried ${stage.retries} times for ${nameOf(subject.timeline.submission)}.`,
      resolution: stage.outcome === 'running' ? null : `${stage.name} is no longer running.`,
    })),
});

function storming(stages: SeenStage[], least: number): SeenStage[] {
  return stages.filter(({ retries }) => retries >= least);
}

import { defineRule } from './rule.js';

export const sourceStopped = defineRule({
  name: 'source_stopped',
  title: 'Source stopped',
  severity: 'critical',
  thresholds: {},
  docs: {
    fires: 'An error stopped the reading of a source or of one of its logs, and the service is trying again',
    resolves: 'Reading has worked for 10 s, or has reached the end',
  },
  watches: 'service',
  check: ({ status }) =>
    status.sources
      .filter(({ state }) => state === 'restarting')
      .map(({ description, trouble }) => ({ evidence: description, summary: trouble ?? description })),
});

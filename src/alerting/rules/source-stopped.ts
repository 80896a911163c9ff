import { defineRule } from './rule.js';

export const sourceStopped = defineRule({
  name: 'source_stopped',
  title: 'Source stopped',
  severity: 'critical',
  thresholds: {},
  docs: {
    fires: 'Reading a source, or one of its logs, has broken off with an error and is being started again',
    resolves: 'It has been read for 10 s, or to its end',
  },
  watches: 'service',
  check: ({ status }) =>
    status.sources
      .filter(({ state }) => state === 'restarting')
      .map(({ description, trouble }) => ({ evidence: description, summary: trouble ?? description })),
});

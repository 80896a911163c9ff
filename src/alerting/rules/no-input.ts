import { SECOND } from '../../core/model/units.js';
import { above0, defineRule } from './rule.js';

export const noInput = defineRule({
  name: 'no_input',
  title: 'No input',
  severity: 'warning',
  thresholds: { for_s: above0.default(600) },
  docs: {
    fires:
      'The selector or the paths match nothing, a file cannot be read, or the cluster refuses to answer, for longer than `for_s`',
    resolves: 'Something matches, and can be read',
  },
  watches: 'service',
  check: ({ status }, { for_s }) =>
    status.sources
      .filter(({ state, matched, trouble }) => state !== 'restarting' && (trouble !== null || matched === 0))
      .map(({ description, trouble }) => ({
        evidence: description,
        summary: trouble ?? `Nothing matches ${description}.`,
        forMs: for_s * SECOND,
      })),
});

import { HOUR, SECOND } from '../../core/model/units.js';
import { above0, defineRule } from './rule.js';

export const gap = defineRule({
  name: 'gap',
  title: 'Gap',
  severity: 'warning',
  thresholds: { resolve_after_s: above0.default(HOUR / SECOND) },
  docs: { fires: 'Lines may have been missed', resolves: 'After `resolve_after_s`' },
  watches: 'gaps',
  check: ({ gap: line, submission }) => [
    { evidence: line.event, submission, summary: line.text, lines: [line] },
  ],
});

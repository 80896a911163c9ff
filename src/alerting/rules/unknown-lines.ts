import { counted } from '../../core/model/wording.js';
import type { LineCounts } from '../../health/index.js';
import { above0, count, defineRule } from './rule.js';

export const unknownLines = defineRule({
  name: 'unknown_lines',
  title: 'Unknown lines',
  severity: 'warning',
  thresholds: {
    window_s: above0.default(300),
    least_lines: count.default(100),
    jump: above0.max(1).default(0.25),
  },
  docs: {
    fires:
      'At least `least_lines` lines in `window_s` are unknown, and their share of all lines has risen by `jump` over its earlier level',
    resolves: 'Their number or their share falls again',
  },
  watches: 'service',
  check({ unknownTrend }, { window_s, least_lines, jump }) {
    const { recent, earlier, examples } = unknownTrend(window_s);
    const share = ({ lines, unknown }: LineCounts): number => unknown / lines;
    const percent = (counts: LineCounts): string => `${Math.round(share(counts) * 100)}%`;
    if (Math.min(recent.unknown, earlier.lines) < least_lines || share(recent) < share(earlier) + jump)
      return [];
    const summary = `${percent(recent)} of the last ${counted(recent.lines, 'line')} are unknown, against ${percent(earlier)} before. \`stagewatch grammar unknown\` groups them.`;
    return [{ evidence: 'share', summary, lines: examples }];
  },
});

import { SECOND } from '../../core/model/units.js';
import { spokenBytes } from '../../core/model/wording.js';
import { above0, defineRule } from './rule.js';

export const backlog = defineRule({
  name: 'backlog',
  title: 'Backlog',
  severity: 'warning',
  thresholds: { for_s: above0.default(300), share: above0.max(1).default(0.5) },
  docs: {
    fires:
      'The store has failed for `for_s`, the journal is over `share` of its limit, the disk is full, the SQLite file is damaged, or the store has refused records',
    resolves: 'The store and the journal work again',
  },
  watches: 'service',
  check({ status: { store, journal } }, { for_s, share }) {
    if (journal === null) return [];
    const { trouble, backlog_bytes, limit_bytes, refused } = journal;
    const used = `The journal has used over ${Math.round(share * 100)}% of its ${spokenBytes(limit_bytes)}.`;
    return [
      store.trouble !== null && {
        evidence: 'store',
        summary: `Lines wait in the journal. ${store.trouble}`,
        forMs: for_s * SECOND,
      },
      trouble !== null && { evidence: 'journal', summary: `Reading has stopped. ${trouble}` },
      backlog_bytes >= limit_bytes * share && { evidence: 'size', summary: used },
      refused > 0 && {
        evidence: 'refused',
        summary: 'The store has refused records. `stagewatch refused` lists them.',
      },
    ].filter((found) => found !== false);
  },
});

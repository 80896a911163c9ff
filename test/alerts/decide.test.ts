import { expect, test } from '@jest/globals';
import { decide, match, resolve, WITHDRAWN } from '../../src/alerting/decide.js';
import { policy } from '../support/read.js';

const [NOW, HOUR_MS] = [Date.parse('2026-03-02T10:00:00Z'), 3600_000];
const condition = (changes = {}) => ({
  rule: 'failed_requests',
  evidence: 'line 1',
  subject: 'check/1',
  submission: { key: 'acme-v1' },
  stage: null,
  summary: 'It failed.',
  lines: [],
  firstAt: NOW,
  lastAt: NOW,
  expiry: { afterMs: 6 * HOUR_MS },
  resolution: null,
  ...changes,
});

/** The states that are sent as conditions follow one another, each at its own time. */
function newsOf(...conditions) {
  const known = new Map();
  return conditions.map((each) => {
    const change = decide(
      each,
      match([each], [...known.values()]).get(each),
      policy,
      Math.max(NOW, each.lastAt),
    );
    if (change !== null) known.set(change.record.id, change.record);
    return change?.notifications.map(({ state }) => state) ?? [];
  });
}

const later = { evidence: 'line 2', firstAt: NOW + HOUR_MS, lastAt: NOW + HOUR_MS };
const old = { firstAt: NOW - 7 * HOUR_MS, lastAt: NOW - 7 * HOUR_MS, expiry: null };

test.each([
  ['a line that moves to another submission', [{}, { submission: { key: 'other-v1' } }], [['firing'], []]],
  ["another stream's copy", [{}, { evidence: 'copy' }], [['firing'], []]],
  ['a copy of what is over', [{ resolution: 'Over.' }, { evidence: 'copy' }], [['firing', 'resolved'], []]],
  [
    'the same trouble again, after it was over',
    [{ resolution: 'Over.' }, later],
    [['firing', 'resolved'], ['firing']],
  ],
  ['history', [old, { ...old, resolution: 'Over.' }], [[], []]],
  ['history that goes on', [old, { expiry: null }], [[], ['firing']]],
])('%s', (_, changes, news) => {
  expect(newsOf(...changes.map(condition))).toEqual(news);
});

test.each([
  [WITHDRAWN, 'firing'],
  ['Later lines showed that it was not so.', 'firing'],
  ['A later stress check passed.', undefined],
])('a failure that is found again after "%s" gives the state %s', (resolution, state) => {
  const failure = condition({ candidates: [] });
  const { record } = resolve(decide(failure, undefined, policy, NOW).record, resolution, NOW);
  expect(decide(failure, record, policy, NOW)?.record.state).toBe(state);
});

import { expect, test } from '@jest/globals';
import { compare } from '../../src/core/timeline/findings/comparison.js';
import { timelineOf } from '../support/read.js';
import { converted } from '../support/scripts.js';

const page = (version, header, log) =>
  timelineOf(`acme-v${version}`, `submission_id: acme_v${version}\n${header}\n${log}`);
const first = page(1, 'best_of: 4\nmax_input_tokens: 512', converted('acme-v1', 100));

test('a failed job is no speed-up, and the settings that differ are listed', () => {
  expect(
    compare(first, page(2, 'best_of: 8\nmax_input_tokens: 512', converted('acme-v2', 9, 'failed'))),
  ).toMatchObject({
    configuration: [{ name: 'best_of', a: '4', b: '8' }],
    parts: [
      { difference_s: null },
      { step: 'job', b: { outcome: 'failed', duration_s: 9 }, difference_s: null },
    ],
  });
});

test('of two deploy runs, the one that succeeded is compared', () => {
  const ended = (status) => `acme_v2 status is now ${status} due to DeploymentManager action\n`;
  const log =
    converted('acme-v2', 9, 'failed') + ended('failed') + converted('acme-v2', 120) + ended('deployed');
  expect(compare(first, page(2, 'best_of: 4', log))).toMatchObject({
    runs: { b: [{ nth: 2, of: 2 }] },
    parts: [{ difference_s: 20 }, { difference_s: 20 }],
  });
});

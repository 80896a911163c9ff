import { copyFileSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { example, expectTimeline } from '../support/expected.js';
import { ask, serve, stagewatch, temporaryFolder } from '../support/processes.js';
import { converted, converting } from '../support/scripts.js';

const status = (id, name) => `${id} status is now ${name} due to DeploymentManager action\n`;

test('timeline --from needs no store, and no id for one submission', async () => {
  const { path, expected } = example('healthy');
  const folder = join(temporaryFolder(), 'none');
  expectTimeline(await ask(['timeline', '--from', path, '--data-dir', folder]), expected);
  expect(existsSync(folder)).toBe(false);
});

test.each([
  ['long ago', '2024-12-01T10:00:00+00:00', 'unfinished'],
  ['just now', new Date().toISOString(), 'running'],
])('timeline --from knows whether a page that was cut %s is still running', async (_, time, outcome) => {
  const page = join(temporaryFolder(), 'page.txt');
  const header = `submission_id: cut_v1\nstatus: pending\ntimestamp: ${time}\nResubmit model\n`;
  writeFileSync(page, header + converting('cut-v1'));
  expect((await ask(['timeline', '--from', page])).runs).toMatchObject([{ outcome, stages: [{ outcome }] }]);
});

test('beside a running service: wait, back up, delete and restore', async () => {
  const [store, restored] = [['--data-dir', temporaryFolder()], temporaryFolder()];
  // They begin before there is a store, or a line that names them.
  const waits = ['good_v1', 'bad_v1'].map((id) => stagewatch(['wait', id, '--json', ...store]));
  const service = await serve(store);
  await service.push('a', converted('good-v1', 5) + status('good_v1', 'deployed'));
  await service.push('b', converted('bad-v1', 5, 'failed') + status('bad_v1', 'failed'));
  await service.push('c', converting('slow-v1'));
  const file = join(temporaryFolder(), 'copy.db');
  const [good, bad, slow] = await Promise.all([
    ...waits,
    stagewatch(['wait', 'slow_v1', '--timeout', '0.1', ...store]),
    ask(['backup', file, ...store]),
  ]);
  expect([good.code, bad.code, slow.code]).toEqual([0, 1, 124]);
  expect(JSON.parse(bad.stdout).failure).toMatchObject({ stage: 'MKMLizer' });
  expect(slow.stderr).toContain('MKMLizer is running');

  const before = await service.all('submissions');
  expect(await ask(['delete', 'bad_v1', ...store])).toMatchObject({ submission: 'bad-v1', events: 4 });
  expect((await service.get('/api/v1/failures')).body.items).toEqual([]);
  expect(await service.all('alerts')).toEqual([]);
  copyFileSync(file, join(restored, 'stagewatch.db'));
  expect(await ask(['submissions', '--data-dir', restored])).toEqual(before);
  await service.stop();
});

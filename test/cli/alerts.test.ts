import { createHmac } from 'node:crypto';
import { appendFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { alertSchema } from '../../src/core/model/alerts.js';
import { example } from '../support/expected.js';
import { ask, eventually, stagewatch, temporaryFolder } from '../support/processes.js';
import {
  converted,
  converting,
  failingCheck,
  NO_RESPONSE,
  passingCheck,
  stamped,
} from '../support/scripts.js';
import { rules, watch } from '../support/watch.js';

const HOUR_MS = 3600_000;

describe('failed requests', () => {
  test('the first one fires once, signed, with its line and a link, and teardown resolves it', async () => {
    const it = await watch({ env: { STAGEWATCH_ALERT_WEBHOOK_SECRET: 'signing-key' } });
    await it.service.push('pipeline', failingCheck('acme-v1'));
    const [alert] = await it.hear('failed_requests');
    expect(alertSchema.parse(alert)).toMatchObject({
      submission: 'acme-v1',
      summary: '1 of 2 requests failed in the stress check of acme-v1.',
      lines: [{ text: NO_RESPONSE }],
      url: `${it.service.url}/#/submissions/acme-v1`,
    });
    const [{ headers, body }] = it.hook.requests;
    const signed = createHmac('sha256', 'signing-key').update(
      `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`,
    );
    expect(headers['webhook-signature']).toBe(`v1,${signed.digest('base64')}`);

    await it.settle();
    await it.restart();
    await it.service.push('pipeline', `${NO_RESPONSE}\n3 requests\n2 failed requests\n`);
    await it.service.push('a copy', `${failingCheck('acme-v1')}${NO_RESPONSE}\n`);
    await it.settle();
    await it.service.push('pipeline', 'acme_v1 status is now torndown due to DeploymentManager action');
    expect(await it.hear('failed_requests', 1, 'resolved')).toMatchObject([
      { id: alert.id, resolution: 'The submission was torn down.' },
    ]);
    expect(it.hook.alerts('failed_requests')).toHaveLength(1);
    expect(await ask(['alerts', '--rule', 'failed_requests', ...it.store])).toMatchObject([
      { summary: expect.stringContaining('2 of 3') },
    ]);
  });

  test('one that no submission is known for fires, and is corrected without firing again', async () => {
    const it = await watch();
    await it.service.push('pipeline', `Running pipeline stage StressChecker\n${NO_RESPONSE}\n`);
    const [{ id, submission }] = await it.hear('failed_requests');
    expect(submission).toBeNull();
    await it.service.push(
      'pipeline',
      'Pipeline stage StressChecker completed in 21.00s\nlate_v1 status is now deployed due to DeploymentManager action',
    );
    await eventually(async () =>
      expect(await it.service.all('alerts')).toMatchObject([{ id, submission: 'late-v1', state: 'firing' }]),
    );
    await it.settle();
    expect(it.hook.alerts('failed_requests')).toHaveLength(1);
  });

  test('each burst of lines above the rate is one alert, of the submission that they name', async () => {
    const it = await watch(rules({ failed_requests: { quiet_s: 2 } }));
    const failures = (id, count) => `Failed to get response for submission ${id}: timed out\n`.repeat(count);
    await it.service.push('pipeline', converting('own-v1') + failures('few_v1', 4) + failures('many_v1', 5));
    expect(await it.hear('failed_requests')).toMatchObject([
      { submission: 'many-v1', summary: expect.stringContaining('5 requests to many_v1') },
    ]);
    await it.hear('failed_requests', 1, 'resolved');
    await it.service.push('pipeline', failures('many_v1', 4));
    await it.settle();
    expect(it.hook.alerts('failed_requests')).toHaveLength(1);
    await it.service.push('pipeline', failures('many_v1', 1));
    await it.hear('failed_requests', 2);
  });
});

test('history is recorded and tells nobody, but a failure of an hour ago does', async () => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, 'old.log'), failingCheck('old-file-v1'));
  utimesSync(join(folder, 'old.log'), new Date(2020, 1), new Date(2020, 1));
  writeFileSync(join(folder, 'live.log'), '');
  const it = await watch({ args: [folder] });
  await ask(['ingest', ...it.store], { input: failingCheck('imported-v1') });
  await it.service.push('page', example('no-responses').text);
  await it.service.push('old', stamped(failingCheck('old-v1'), Date.now() - 30 * HOUR_MS));
  await it.service.push('outage', stamped(failingCheck('outage-v1'), Date.now() - HOUR_MS));
  appendFileSync(join(folder, 'live.log'), failingCheck('live-v1'));

  await eventually(async () =>
    expect(await it.service.all('alerts', { rule: 'failed_requests' })).toHaveLength(6),
  );
  await it.settle();
  expect(
    it.hook
      .alerts('failed_requests')
      .map(({ submission }) => submission)
      .sort(),
  ).toEqual(['live-v1', 'outage-v1']);
});

test('a stage that overruns its history fires while the log is silent, and its end resolves it', async () => {
  const it = await watch();
  for (let at = 0; at < 10; at++) await it.service.push(`past ${at}`, converted(`past-v${at}`, 100 + at));
  await ask(['ingest', ...it.store], { input: stamped(converting('imported-v1'), Date.now() - 400_000) });
  await it.service.push('backfill', stamped(converting('backfill-v1'), Date.now() - 20 * HOUR_MS));
  await it.service.push('usual', stamped(converting('usual-v1'), Date.now() - 100_000));
  await it.service.push('stuck', stamped(converting('stuck-v1'), Date.now() - 400_000));
  expect(await it.hear('stage_slow')).toMatchObject([
    { submission: 'stuck-v1', summary: expect.stringContaining('usually takes 105 s') },
  ]);
  await it.service.push('stuck', stamped('Pipeline stage MKMLizer completed in 401.00s', Date.now()));
  expect(await it.hear('stage_slow', 1, 'resolved')).toMatchObject([
    { resolution: 'It succeeded after 401 s.' },
  ]);
});

test('a failed job, a retry storm, a GPU fault, a slow check and a licence each fire once', async () => {
  const it = await watch();
  const push = (key, text) => it.service.push(key, text);
  const inDays = (days) => new Date(Date.now() + days * 24 * HOUR_MS).toISOString().slice(0, 10);
  const banner = (key, date) => `${converting(key)}${key}-mkmlizer: ║  Expiration: ${date} 23:59:59   ║\n`;

  await push('job', converted('job-v1', 9, 'failed'));
  await push(
    'storm',
    converting('storm-v1') +
      'Retrying (%r) after connection broken by %r: %s\n' +
      '%s, retrying in %s seconds...\n'.repeat(12),
  );
  await push(
    'gpu',
    `${converting('gpu-v1')}gpu-v1-mkmlizer: RuntimeError: CUDA error: uncorrectable ECC error encountered\n`,
  );
  await push('oom', `${converting('oom-v1')}oom-v1-mkmlizer: RuntimeError: CUDA error: out of memory\n`);
  for (let at = 0; at < 10; at++) await push(`fast ${at}`, passingCheck(`fast-v${at}`, 1.5));
  for (const key of ['a-v1', 'b-v1']) await push(key, banner(key, inDays(5)));
  expect(await it.hear('license_expiring')).toMatchObject([
    { summary: `The mkmlizer's licence expires on ${inDays(5)}.` },
  ]);
  await push('renewed', banner('c-v1', inDays(300)));
  await it.hear('license_expiring', 1, 'resolved');
  await eventually(async () => {
    await push('slow', passingCheck('slow-v1', 4.5));
    expect(it.hook.alerts('latency_regression')).toMatchObject([{ submission: 'slow-v1' }]);
  });

  expect(it.hook.alerts('stage_failed')).toMatchObject([
    { submission: 'job-v1', lines: [{ text: expect.stringContaining('status: failed') }] },
  ]);
  expect(it.hook.alerts('retry_storm')).toMatchObject([{ submission: 'storm-v1' }]);
  expect(it.hook.alerts('gpu_fault')).toMatchObject([{ submission: 'gpu-v1' }]);

  await push('driver', converting('driver-v1'));
  await push('driver', 'NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.\n');
  await it.hear('gpu_fault', 2);
});

test('lines without times that come slowly are below the rate', async () => {
  const it = await watch(rules({ failed_requests: { failures: 2, within_s: 0.2 } }));
  for (let at = 0; at < 3; at++) {
    await it.service.push('pipeline', 'Failed to get response for submission slow_v1: refused');
    await sleep(300);
  }
  await it.settle();
  expect(it.hook.alerts('failed_requests')).toEqual([]);
});

test('a jump in unknown lines and a pattern that matches nothing fire, and resolve', async () => {
  const folder = temporaryFolder();
  const it = await watch({
    args: [join(folder, '*.log')],
    ...rules({ unknown_lines: { window_s: 3 }, no_input: { for_s: 3.5 } }),
  });
  await it.service.push('pipeline', 'run pipeline stage %s\n'.repeat(200));
  await it.hear('no_input');
  await eventually(async () => {
    await it.service.push('pipeline', 'some new wording\n'.repeat(200));
    expect(it.hook.alerts('unknown_lines')).toMatchObject([
      { lines: expect.arrayContaining([expect.objectContaining({ text: 'some new wording' })]) },
    ]);
  });
  writeFileSync(join(folder, 'new.log'), '');
  await Promise.all([it.hear('no_input', 1, 'resolved'), it.hear('unknown_lines', 1, 'resolved')]);
});

test.each([
  [
    'alert_rules:\n  stage_slow:\n    factor: 0.5',
    /settings.yaml:3: alert_rules.stage_slow.factor: expected a number above 1/,
  ],
  [
    'alert_rules:\n  gap: {}\n  stage_slwo: {}',
    /settings.yaml:3: alert_rules.stage_slwo: .*did you mean stage_slow/,
  ],
  [
    'alert_rules:\n  gap:\n    notify: [pager]',
    /settings.yaml:3: alert_rules.gap.notify\[0\]: there is no notifier "pager"/,
  ],
])('a wrong rule is refused with its place: %s', async (yaml, message) => {
  const config = join(temporaryFolder(), 'settings.yaml');
  writeFileSync(config, yaml);
  expect(
    await stagewatch(['serve', '--port', '0', '--config', config, '--data-dir', temporaryFolder()]),
  ).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

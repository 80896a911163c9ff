import { createHmac } from 'node:crypto';
import { appendFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { alertSchema } from '../../src/core/model/alerts.js';
import { example } from '../support/expected.js';
import { ask, eventually, stagewatch, temporaryFolder } from '../support/processes.js';
import { converted, converting, failingCheck, NO_RESPONSE, stamped } from '../support/scripts.js';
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

test('a pattern that matches nothing fires', async () => {
  const it = await watch({
    args: [join(temporaryFolder(), '*.log')],
    ...rules({ no_input: { for_s: 0.1 } }),
  });
  expect(await it.hear('no_input')).toMatchObject([{ summary: expect.stringContaining('*.log') }]);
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

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { eventually, serve, temporaryFolder } from '../support/processes.js';
import { startReceiver } from '../support/receiver.js';
import { failingCheck, NO_RESPONSE, stamped } from '../support/scripts.js';

const URL = 'http://127.0.0.1:19093';
let alertmanager;
afterEach(() => alertmanager?.kill('SIGKILL') && once(alertmanager, 'exit'));

async function startAlertmanager(receiver) {
  const folder = temporaryFolder();
  const config = {
    route: { receiver: 'hook', group_wait: '0s', group_interval: '1s' },
    receivers: [{ name: 'hook', webhook_configs: [{ url: receiver.url }] }],
  };
  writeFileSync(join(folder, 'config.yml'), JSON.stringify(config));
  const flags = [
    `--config.file=${folder}/config.yml`,
    `--storage.path=${folder}`,
    '--web.listen-address=127.0.0.1:19093',
    '--cluster.listen-address=',
  ];
  alertmanager = spawn('prometheus-alertmanager', flags, { stdio: 'ignore' });
  await eventually(() => fetch(`${URL}/-/ready`));
}

test('the real Alertmanager gets an alert that was raised while it was down, routes it, and sees it resolve', async () => {
  const receiver = await startReceiver();
  const service = await serve(['--alert-alertmanager', URL, '--data-dir', temporaryFolder()]);
  await service.push('pipeline', stamped(failingCheck('acme-v1'), Date.now() - 3600_000));
  await eventually(() => expect(service.output.stderr).toContain('Cannot reach the notifier alertmanager'));

  await startAlertmanager(receiver);

  await eventually(() => expect(receiver.taken).toHaveLength(1));
  expect(receiver.taken[0].alerts).toMatchObject([
    {
      status: 'firing',
      labels: { alertname: 'failed_requests', submission: 'acme-v1', severity: 'critical' },
      annotations: { description: NO_RESPONSE },
      generatorURL: `${service.url}/#/submissions/acme-v1`,
    },
  ]);
  await service.push(
    'pipeline',
    stamped('acme_v1 status is now torndown due to DeploymentManager action', Date.now()),
  );
  await eventually(() => expect(receiver.taken.map(({ status }) => status)).toEqual(['firing', 'resolved']));
  expect(await (await fetch(`${URL}/api/v2/alerts`)).json()).toEqual([]);
  await service.stop();
});

test("a silence of ours keeps an alert from Alertmanager, and one of Alertmanager's matches our labels", async () => {
  const receiver = await startReceiver();
  await startAlertmanager(receiver);
  const service = await serve(['--alert-alertmanager', URL, '--data-dir', temporaryFolder()]);
  const post = (url, body) =>
    fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    }).then((answer) => answer.json());
  const states = async () =>
    (await (await fetch(`${URL}/api/v2/alerts`)).json())
      .map(({ labels, status }) => `${labels.submission} ${status.state}`)
      .sort();
  const notified = () =>
    [
      ...new Set(receiver.taken.flatMap(({ alerts }) => alerts.map(({ labels }) => labels.submission))),
    ].sort();

  const ours = await post(`${service.url}/api/v1/silences`, { for: '1h', submission: 'held_v1' });
  const theirs = await post(`${URL}/api/v2/silences`, {
    matchers: Object.entries({ service: 'stagewatch', submission: 'muted-v1' }).map(([name, value]) => ({
      name,
      value,
      isRegex: false,
    })),
    startsAt: new Date(),
    endsAt: new Date(Date.now() + 3600_000),
    createdBy: 'test',
    comment: 'known',
  });
  for (const key of ['held-v1', 'muted-v1', 'open-v1']) {
    await service.push(key, stamped(failingCheck(key), Date.now()));
    await eventually(async () => expect(await service.all('alerts', { submission: key })).toHaveLength(1));
  }
  // Notifications go in order, so the last one shows that the others have had their turn.
  await eventually(() => expect(notified()).toEqual(['open-v1']));
  expect(await states()).toEqual(['muted-v1 suppressed', 'open-v1 active']);

  await service.send('DELETE', `/api/v1/silences/${ours.id}`);
  await fetch(`${URL}/api/v2/silence/${theirs.silenceID}`, { method: 'DELETE' });
  await eventually(() => expect(notified()).toEqual(['held-v1', 'muted-v1', 'open-v1']));
});

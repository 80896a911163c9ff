import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { eventually, serve, temporaryFolder } from '../support/processes.js';
import { startReceiver } from '../support/receiver.js';
import { failingCheck, NO_RESPONSE, stamped } from '../support/scripts.js';

const URL = 'http://127.0.0.1:19093';
let alertmanager;
afterAll(() => alertmanager?.kill('SIGKILL'));

test('the real Alertmanager gets an alert that was raised while it was down, routes it, and sees it resolve', async () => {
  const [folder, receiver] = [temporaryFolder(), await startReceiver()];
  const service = await serve(['--alert-alertmanager', URL, '--data-dir', temporaryFolder()]);
  await service.push('pipeline', stamped(failingCheck('acme-v1'), Date.now() - 3600_000));
  await eventually(() => expect(service.output.stderr).toContain('Cannot reach the notifier alertmanager'));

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
});

import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { ask, eventually, serve, stagewatch, temporaryFolder } from '../support/processes.js';
import { outline } from '../support/read.js';
import { startReceiver } from '../support/receiver.js';
import { converted, converting, failingCheck, stamped } from '../support/scripts.js';
import { kubectl, namespace, search, SEARCH_URL, uniqueName } from '../support/servers.js';

const remote = (prefix = uniqueName()) => ['--elasticsearch', SEARCH_URL, '--index-prefix', prefix];
const folder = () => ['--data-dir', temporaryFolder()];
const UNTIL_TOLD = 'until [ -e /go ]; do sleep 0.1; done; rm /go';
const reach = (service, id, runs) =>
  eventually(async () => expect(outline(await service.timeline(id))).toEqual(runs));

test('migrate copies everything, and the service reads on from where it was', async () => {
  const [data, store, log] = [folder(), remote(), join(temporaryFolder(), 'app.log')];
  writeFileSync(log, converting('open-v1'));
  const first = await serve([log, ...data]);
  await reach(first, 'open_v1', ['deploy: MKMLizer running']);
  await first.stop();
  await ask(['ingest', 'examples', ...data]);
  await ask(['alerts', 'silence', '--for', '1h', ...data]);

  const everything = (args) =>
    Promise.all(
      [
        ['events', '--all'],
        ['submissions'],
        ['stages'],
        ['alerts'],
        ['alerts', 'silences'],
        ['timeline', 'acme-plover-7b_v5'],
      ].map((command) => ask([...command, ...args])),
    );
  const before = await everything(data);
  expect(await ask(['migrate', ...data, ...store])).toMatchObject({ events: before[0].length, refused: [] });
  await ask(['migrate', ...data, ...store]);
  expect(await everything(store)).toEqual(before);

  appendFileSync(log, 'Pipeline stage MKMLizer completed in 9.00s\n');
  const second = await serve([log, ...data, ...store]);
  await reach(second, 'open_v1', ['deploy: MKMLizer 9']);
  await eventually(async () => expect((await second.all('events')).length).toBe(before[0].length + 1));
});

test('two writers share a cluster and an alert, and a replica answers for both', async () => {
  const [jobs, pipelines, store, hook] = [namespace(), namespace(), remote(), await startReceiver()];
  const writer = ({ name }) =>
    serve(['--namespace', name, '--alert-webhook', hook.url, ...store, ...folder()]);
  const [, second, replica] = await Promise.all([
    writer(jobs),
    writer(pipelines),
    serve(['--read-only', ...store]),
  ]);

  jobs.run('acme-v1-mkmlizer-abcde', 'echo Downloaded to shared memory in 3.5s; exit 1');
  await eventually(async () =>
    expect(await replica.all('alerts')).toMatchObject([{ rule: 'stage_failed', submission: 'acme-v1' }]),
  );
  pipelines.print(
    'pipeline',
    converted('acme-v1', 4, 'failed') + converted('other-v1', 1) + failingCheck('other-v1'),
    {
      then: 'sleep 600',
    },
  );

  await eventually(async () => {
    const [stage, ...others] = (await replica.timeline('acme_v1')).runs.flatMap((run) => run.stages);
    expect([stage.implied, stage.steps.map(({ name }) => name), others]).toEqual([
      false,
      ['job', 'download'],
      [],
    ]);
    expect(await replica.all('alerts')).toHaveLength(2);
    expect(hook.taken.map(({ rule }) => rule)).toEqual(['stage_failed', 'failed_requests']);
  });
  expect(await replica.all('events')).toEqual(await second.all('events'));
});

test.each([
  ['with', () => {}],
  [
    'without',
    (prefix) =>
      search('POST', `/${prefix}-checkpoints/_delete_by_query?refresh`, { query: { match_all: {} } }),
  ],
])(
  'a writer that loses its journal, %s a copy of its checkpoints, doubles nothing, leaves nothing running and does not alert again',
  async (_, lose) => {
    const [pods, prefix, hook] = [namespace(), uniqueName(), await startReceiver()];
    const start = () =>
      serve(['--namespace', pods.name, '--alert-webhook', hook.url, ...remote(prefix), ...folder()]);
    pods.print('stays', failingCheck('stays-v1'), {
      then: `${UNTIL_TOLD}; echo Pipeline stage StressChecker completed in 22.00s; sleep 600`,
    });
    pods.print('goes', converting('goes-v1'), { then: 'sleep 600' });
    const first = await start();
    await reach(first, 'goes_v1', ['deploy: MKMLizer running']);
    await eventually(async () =>
      expect([hook.taken.length, (await first.all('alerts')).length]).toEqual([1, 1]),
    );
    await eventually(async () => expect(await first.all('events')).toHaveLength(9));
    await first.stop();
    await search('POST', `/${prefix}-checkpoints/_refresh`);
    await lose(prefix);
    pods.remove('goes');

    const second = await start();
    await reach(second, 'goes_v1', ['deploy: MKMLizer unfinished']);
    expect((await second.timeline('goes_v1')).notices).toMatchObject([{ kind: 'gap' }]);
    pods.exec('stays', 'touch /go');
    await reach(second, 'stays_v1', ['deploy: ISVCDeployer 1.1, StressChecker 22']);
    await second.push('marker', converted('marker-v1', 1, 'failed'));
    await eventually(async () => {
      expect(hook.alerts('stage_failed')).toHaveLength(1);
      expect((await second.all('events')).filter(({ kind, pod }) => pod && kind !== 'gap')).toHaveLength(10);
    });
    expect(hook.alerts('failed_requests')).toHaveLength(1);
  },
);

test('a lost journal does not lose a stage whose first lines have been rotated away', async () => {
  const [pods, store] = [namespace(), remote()];
  const start = () => serve(['--namespace', pods.name, ...store, ...folder()]);
  const rotate = `yes ${'x'.repeat(999)} | head -n 1500`;
  pods.print('chatty', converting('long-v1'), {
    then: `${UNTIL_TOLD}; ${rotate}; ${UNTIL_TOLD}; echo Pipeline stage MKMLizer completed in 30.00s; sleep 600`,
  });
  const first = await start();
  await reach(first, 'long_v1', ['deploy: MKMLizer running']);
  await first.stop();
  pods.exec('chatty', 'touch /go');
  await eventually(() =>
    expect(kubectl(['-n', pods.name, 'logs', 'chatty', '--limit-bytes', '100'])).not.toContain('MKMLizer'),
  );
  pods.exec('chatty', 'touch /go');

  const second = await start();
  await reach(second, 'long_v1', ['deploy: MKMLizer 30']);
  await eventually(async () =>
    expect(await second.all('stages')).toMatchObject([{ count: 1, running: 0, unfinished: 0 }]),
  );
  await eventually(async () =>
    expect(await second.all('alerts')).toMatchObject([{ rule: 'gap', submission: 'long-v1' }]),
  );
});

test('after a lost journal a push that is sent again is known, and a firing alert is still looked after', async () => {
  const [store, hook] = [remote(), await startReceiver()];
  const start = () =>
    serve(['--alert-webhook', hook.url, ...store, ...folder()], {
      env: { STAGEWATCH_ALERT_RULES: '{failed_requests: {resolve_after_s: 15}}' },
    });
  const push = (service) => service.push('pipeline', failingCheck('acme-v1'), { 'idempotency-key': 'one' });
  const first = await start();
  await push(first);
  await eventually(async () =>
    expect([hook.taken.length, (await first.all('alerts')).length]).toEqual([1, 1]),
  );
  await first.stop();

  expect((await push(await start())).body.duplicate).toBe(true);
  await eventually(() => expect(hook.taken.map(({ state }) => state)).toEqual(['firing', 'resolved']));
});

test('the service deletes what is past its retention', async () => {
  const store = [...remote(), ...folder()];
  await ask(['ingest', ...store], {
    input:
      stamped(converted('old-v1', 5), Date.now() - 10 * 86_400_000) +
      stamped(converted('new-v1', 5), Date.now()),
  });
  const service = await serve(store, { env: { STAGEWATCH_RETENTION_EVENTS_DAYS: '7' } });
  await eventually(async () => expect(await service.all('events')).toHaveLength(4));
  expect(await service.all('submissions')).toHaveLength(2);
});

test('the doctor names each permission that is missing', async () => {
  const pods = namespace();
  const run = (...args) => kubectl(['-n', pods.name, ...args]);
  run('create', 'serviceaccount', 'watcher');
  run('create', 'role', 'watcher', '--verb=get,list', '--resource=pods');
  run('create', 'rolebinding', 'watcher', '--role=watcher', `--serviceaccount=${pods.name}:watcher`);
  const KUBECONFIG = join(temporaryFolder(), 'kubeconfig');
  writeFileSync(
    KUBECONFIG,
    readFileSync(process.env.KUBECONFIG, 'utf8').replace(
      /token: "\w+"/,
      `token: "${run('create', 'token', 'watcher').trim()}"`,
    ),
  );

  const args = ['doctor', '--namespace', pods.name, ...folder()];
  await eventually(async () => {
    const { code, stdout } = await stagewatch(args, { env: { KUBECONFIG } });
    expect([code, stdout.match(/May not \S+ \S+/g)]).toEqual([
      1,
      ['May not watch pods', 'May not get pods/log'],
    ]);
  });
  expect(await stagewatch(args)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('No pod matches'),
  });
});

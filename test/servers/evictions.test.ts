import { expect, test } from '@jest/globals';
import { eventually, serve, temporaryFolder } from '../support/processes.js';
import { startReceiver } from '../support/receiver.js';
import { converting, passingCheck } from '../support/scripts.js';
import { kubectl, namespace, UNTIL_TOLD } from '../support/servers.js';

// Running pods are really evicted here: by the kubelet, and through the API that `kubectl drain` uses.

const JOB = 'acme-v1-mkmlizer-aaaaa';

const drain = (pods, name) =>
  kubectl(
    ['create', '--raw', `/api/v1/namespaces/${pods.name}/pods/${name}/eviction`, '-f', '-'],
    JSON.stringify({ apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } }),
  );

/** Starts a service and a pod, and waits until the pod's stage is under way. */
async function underWay(name, text, { then = `${UNTIL_TOLD}; sleep 600`, spec } = {}) {
  const [pods, hook] = [namespace(), await startReceiver()];
  const service = await serve([
    ...['--namespace', pods.name, '--alert-webhook', hook.url],
    ...['--data-dir', temporaryFolder()],
  ]);
  const main = pods.container('main', `printf %s "$TEXT"; ${then}`, { TEXT: text });
  const containers = [{ ...main, volumeMounts: [{ name: 'scratch', mountPath: '/scratch' }] }];
  const volumes = [{ name: 'scratch', emptyDir: { sizeLimit: '1Mi' } }];
  pods.run(name, '', { spec: { containers, volumes, terminationGracePeriodSeconds: 2, ...spec } });
  const stage = async () => (await service.timeline('acme-v1')).runs[0].stages[0];
  await eventually(async () => expect((await stage()).outcome).toBe('running'));
  const ended = () =>
    eventually(async () => expect((await service.get('/api/v1/status')).body.sources[0].streams).toBe(0));
  return { pods, hook, service, stage, ended };
}

async function expectEviction({ service, hook, stage }, words, timeoutMs) {
  const failure = { cause: 'evicted', owner: 'platform', text: expect.stringContaining(words) };
  await eventually(
    async () => expect((await service.timeline('acme-v1')).failure).toMatchObject(failure),
    timeoutMs,
  );
  expect((await stage()).outcome).toBe('failed');
  await eventually(() => expect(hook.alerts('stage_failed')).toHaveLength(1));
}

const QUANTIZING = 'Downloaded to shared memory in 1.0s\n';

test.concurrent(
  'the kubelet evicts a job that overfills its volume',
  async () => {
    const run = await underWay(JOB, QUANTIZING);
    run.pods.exec(JOB, 'head -c 2000000 /dev/zero >/scratch/weights');
    await expectEviction(run, 'Usage of EmptyDir volume "scratch"', 200_000);
  },
  300_000,
);

test.concurrent.each([
  ['a job', JOB, QUANTIZING, {}],
  [
    'a job that exits with 1 when it is told to stop',
    JOB,
    QUANTIZING,
    { then: `trap 'exit 1' TERM; ${UNTIL_TOLD}` },
  ],
  [
    'the pipeline, with no grace period',
    'pipeline',
    converting('acme-v1'),
    { spec: { terminationGracePeriodSeconds: 0 } },
  ],
])('a drain evicts %s', async (_, name, text, options) => {
  const run = await underWay(name, text, options);
  drain(run.pods, name);
  await expectEviction(run, 'Eviction API');
});

test.concurrent('the drain of a predictor that already serves is noted, and fails nothing', async () => {
  const [pods, data] = [namespace(), temporaryFolder()];
  const service = await serve(['--namespace', pods.name, '--data-dir', data]);
  const metadata = { labels: { 'serving.kserve.io/inferenceservice': 'acme-v1' } };
  pods.print('server', 'Application startup complete.\n', { metadata, then: UNTIL_TOLD });
  await pods.reach('server', 'Running');
  pods.print('pipeline', passingCheck('acme-v1', 1));
  await pods.reach('pipeline', 'Succeeded');
  drain(pods, 'server');
  await eventually(async () =>
    expect(await service.timeline('acme-v1')).toMatchObject({
      failure: null,
      runs: [{ stages: [{ outcome: 'succeeded' }, { outcome: 'succeeded' }] }],
      notices: [{ text: expect.stringContaining('Evicted') }],
    }),
  );
  expect(await service.all('alerts', { submission: 'acme-v1' })).toEqual([]);
});

test.concurrent.each([
  ['finishes within the grace period of a drain', drain, `trap 'exit 0' TERM; ${UNTIL_TOLD}`],
  [
    'its owner deletes',
    (pods) => kubectl(['-n', pods.name, 'delete', 'pod', JOB, '--wait=false']),
    UNTIL_TOLD,
  ],
])('a job that %s was not evicted', async (_, end, then) => {
  const { pods, service, ended } = await underWay(JOB, QUANTIZING, { then });
  end(pods, JOB);
  await ended();
  expect(await service.all('events', { kind: 'pod_status' })).toEqual([]);
});

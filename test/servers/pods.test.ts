import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { adapted, example, EXAMPLES, expectTimeline, logOf } from '../support/expected.js';
import { ask, eventually, serve, stagewatch, temporaryFolder } from '../support/processes.js';
import { outline } from '../support/read.js';
import { kubectl, namespace, reach, SEARCH_URL, uniqueName, UNTIL_TOLD } from '../support/servers.js';

const PAGES = EXAMPLES.filter(({ isPage }) => isPage);
const embedded = () => ['--data-dir', temporaryFolder()];

test('beats#22718: pods that are there, that come, and that finish at once become timelines in the search server', async () => {
  const pods = namespace();
  const store = ['--elasticsearch', SEARCH_URL, '--index-prefix', uniqueName()];
  const print = ({ name, text }, at) =>
    pods.print(name, at % 2 === 0 ? text : `${logOf(text)}\n`, { then: at % 2 === 0 ? 'true' : 'sleep 600' });
  PAGES.slice(0, 2).forEach(print);
  await Promise.all([pods.reach(PAGES[0].name, 'Succeeded'), pods.reach(PAGES[1].name, 'Running')]);

  const service = await serve(['--namespace', pods.name, ...store, ...embedded()]);
  PAGES.slice(2).forEach(print);
  for (const [at, { id, expected }] of PAGES.entries()) {
    const wanted = adapted(expected, { header: at % 2 === 0, observed: true });
    await eventually(async () => expectTimeline(await service.timeline(id), wanted));
  }

  // The same runs again, on their pages.
  const counts = async () => (await ask(['stages', ...store])).map(({ name, count }) => [name, count]);
  await eventually(async () => expect(await counts()).toContainEqual(['OfflineFamilyFriendlyScorer', 5]));
  await ask(['ingest', ...PAGES.map(({ path }) => path), ...store]);
  expect(await counts()).toEqual(
    expect.arrayContaining([
      ['MKMLizer', 5],
      ['OfflineFamilyFriendlyScorer', 5],
    ]),
  );
  for (const { id, expected } of PAGES)
    expectTimeline(await ask(['timeline', id, ...store]), adapted(expected, { observed: true }));
  expect(await ask(['events', '--kind', 'unknown', ...store])).toEqual([]);
  expect(await service.stop()).toBe(0);
});

test("a job's line counts once, relayed and in its own pod, and a selector leaves other pods out", async () => {
  const pods = namespace();
  const { id, text, expected } = example('healthy');
  const job = 'acme-otter-8b-4410-v2-mkmlizer';
  const own = logOf(text)
    .split('\n')
    .filter((line) => line.startsWith(job) || line.startsWith('Loading'))
    .map((line) => line.replace(`${job}: `, ''));
  const metadata = { labels: { app: 'pipeline' } };
  const service = await serve(['--namespace', pods.name, '--selector', 'app=pipeline', ...embedded()]);

  pods.print('other', 'not ours');
  pods.print(`${job}-x7k2p`, own.join('\n').replaceAll('\nLoading', '\rLoading'), { metadata });
  await eventually(async () =>
    expect((await service.timeline(job)).runs[0].stages).toMatchObject([
      { implied: true, outcome: 'succeeded' },
    ]),
  );
  pods.print('pipeline', logOf(text), { metadata });

  await eventually(async () =>
    expectTimeline(await service.timeline(id), adapted(expected, { header: false, observed: true })),
  );
  expect((await service.timeline(id)).runs[0].stages[0].steps).toHaveLength(4);
  expect(await service.all('events', { search: 'not ours' })).toEqual([]);
});

test('a label or an annotation names the submission, and others describe it', async () => {
  const pods = namespace();
  const config = join(temporaryFolder(), 'settings.yaml');
  writeFileSync(
    config,
    'submission_label: example.com/id\nmetadata_labels: {model_repo: example.com/repo, developer_uid: owner}',
  );
  const service = await serve(['--namespace', pods.name, '--config', config, ...embedded()]);
  const text = 'Running pipeline stage Warm\nPipeline stage Warm completed in 3.00s\n';
  pods.print('one', text, {
    metadata: {
      labels: { 'example.com/id': 'acme-one_v1', owner: 'acme' },
      annotations: { 'example.com/repo': 'acme/one' },
    },
  });
  pods.print('two', text, { metadata: { annotations: { 'example.com/id': 'acme-two_v1' } } });

  await eventually(async () => {
    expect((await service.timeline('acme-one_v1')).submission).toMatchObject({
      id: 'acme-one_v1',
      developer: 'acme',
      model: 'acme/one',
    });
    expect(outline(await service.timeline('acme-two_v1'))).toEqual(['other: Warm 3']);
  });
});

test("what only a pod's status knows reaches the timeline", async () => {
  const pods = namespace();
  const service = await serve(['--namespace', pods.name, ...embedded()], {
    env: { STAGEWATCH_PENDING_LIMIT_S: '2' },
  });
  pods.run('acme-exit-v1-mkmlizer-aaaaa', 'exit 3');
  pods.run('acme-stuck-v1-mkmlizer-bbbbb', 'true', {
    spec: { containers: [{ ...pods.container('main', 'true'), image: 'localhost/absent:test' }] },
  });
  // This kubelet has no cgroups to count memory by, so these statuses are written for pods that no node owns.
  pods.run('acme-evicted-v1-mkmlizer-ccccc', 'true', { spec: { nodeName: undefined } });
  const evicted = { status: { phase: 'Failed', reason: 'Evicted', message: 'The node was low on memory.' } };
  kubectl([
    '-n',
    pods.name,
    'patch',
    'pod',
    'acme-evicted-v1-mkmlizer-ccccc',
    '--subresource',
    'status',
    '-p',
    JSON.stringify(evicted),
  ]);
  pods.run('acme-oom-v1-mkmlizer-ddddd', 'true', { spec: { nodeName: undefined } });
  const killed = {
    name: 'main',
    image: 'x',
    imageID: '',
    ready: false,
    restartCount: 0,
    containerID: 'containerd://gone',
    state: { terminated: { exitCode: 137, reason: 'OOMKilled' } },
  };
  kubectl([
    '-n',
    pods.name,
    'patch',
    'pod',
    'acme-oom-v1-mkmlizer-ddddd',
    '--subresource',
    'status',
    '-p',
    JSON.stringify({ status: { phase: 'Failed', containerStatuses: [killed] } }),
  ]);

  for (const [id, code, words] of [
    ['acme-exit_v1', 'stage_failed', 'exit code 3'],
    ['acme-stuck_v1', 'pod_status', 'ErrImageNeverPull'],
    ['acme-evicted_v1', 'stage_failed', 'low on memory'],
    ['acme-oom_v1', 'stage_failed', 'OOMKilled'],
  ]) {
    await eventually(async () =>
      expect((await service.timeline(id)).findings).toContainEqual(
        expect.objectContaining({ code, text: expect.stringContaining(words) }),
      ),
    );
  }
});

test('after a kill, reading resumes with the open stage intact, and identical lines are neither lost nor doubled', async () => {
  const pods = namespace();
  const args = ['--namespace', pods.name, ...embedded()];
  const burst = 'for i in $(seq 200); do echo same; echo same >&2; done';
  pods.run(
    'pipeline',
    `echo Running pipeline stage Warm; ${burst}; ${UNTIL_TOLD}; ${burst}; sleep 0.2; printf 'Pipeline stage Warm completed in 1.00s'`,
    {
      metadata: { labels: { 'submission-id': 'acme_v1' } },
    },
  );
  const first = await serve(args);
  await eventually(async () => expect(await first.all('events')).toHaveLength(401));
  await first.stop('SIGKILL');

  const second = await serve(args);
  pods.exec('pipeline', 'touch /go');
  await eventually(async () => expect(outline(await second.timeline('acme_v1'))).toEqual(['other: Warm 1']));
  expect(await second.all('events')).toHaveLength(802);
});

test('stern#13: init containers, sidecars and each instance of a restarted container are read', async () => {
  const pods = namespace();
  const service = await serve(['--namespace', pods.name, ...embedded()]);
  const spec = {
    restartPolicy: 'OnFailure',
    volumes: [{ name: 'state', emptyDir: {} }],
    initContainers: [pods.container('init', 'echo init')],
    containers: [
      pods.container('side', 'echo side; sleep 600'),
      {
        ...pods.container(
          'main',
          'sleep 1; [ -e /state/ran ] && echo second && exit; touch /state/ran; echo first; exit 1',
        ),
        volumeMounts: [{ name: 'state', mountPath: '/state' }],
      },
    ],
  };
  pods.run('many', '', { spec });
  await reach(service, ['init', 'side', 'first', 'pod_status', 'second']);
});

test('a pod that is deleted while nobody follows it leaves a gap, and its name can be used again', async () => {
  const pods = namespace();
  const args = ['--namespace', pods.name, ...embedded()];
  pods.run(
    'pipeline',
    'echo Running pipeline stage MKMLizer; echo Starting job with name acme-v1-mkmlizer; sleep 600',
  );
  const first = await serve(args);
  await reach(first, ['stage_start', 'job_start']);
  await first.stop();
  pods.remove('pipeline');
  pods.run('pipeline', 'echo new; sleep 600');

  const second = await serve(args);
  await reach(second, ['stage_start', 'job_start', 'gap', 'new']);
  expect((await second.timeline('acme_v1')).findings.map(({ code }) => code)).toEqual([
    'stage_unfinished',
    'gap',
  ]);
});

test('kubernetes#59902: lines that were rotated away leave one gap, and the rest are read', async () => {
  const pods = namespace();
  const args = ['--namespace', pods.name, ...embedded()];
  pods.run(
    'chatty',
    `echo before; ${UNTIL_TOLD}; yes ${'x'.repeat(999)} | head -n 1500; ${UNTIL_TOLD}; echo after; sleep 600`,
  );
  const first = await serve(args);
  await reach(first, ['before']);
  await first.stop();
  pods.exec('chatty', 'touch /go');
  await eventually(() =>
    expect(kubectl(['-n', pods.name, 'logs', 'chatty', '--limit-bytes', '100'])).toBe(''),
  );
  pods.exec('chatty', 'touch /go');

  await reach(await serve(args), ['before', 'gap', 'after']);
});

test('a selector that the cluster refuses stops the start', async () => {
  const refused = await stagewatch([
    'serve',
    '--port',
    '0',
    '--namespace',
    'default',
    '--selector',
    'a in b',
    ...embedded(),
  ]);
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('Check --selector') });
});

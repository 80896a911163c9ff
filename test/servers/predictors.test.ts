import { spawn } from 'node:child_process';
import { readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { writeKubeconfig } from '../support/api-proxy.js';
import { eventually, serve, stagewatch, temporaryFolder } from '../support/processes.js';
import { kubectl, namespace, UNTIL_TOLD } from '../support/servers.js';

const TEMPLATE = JSON.parse(readFileSync('test/rigs/pod.json', 'utf8')).spec;
const PIPELINE = { metadata: { labels: { app: 'pipeline' } } };
const SCHEDULED = { nodeName: undefined };
const labelled = (service, more) => ({
  labels: { 'serving.kserve.io/inferenceservice': service, component: 'predictor', ...more },
});

// Only these tests need pods to be placed, and Jobs to run.
let controllers;
beforeAll(() => {
  const bin = dirname(realpathSync(join(dirname(process.env.KUBECONFIG), 'bin/kubectl')));
  const alone = ['--kubeconfig', process.env.KUBECONFIG, '--leader-elect=false', '--secure-port=0'];
  controllers = [
    spawn(join(bin, 'kube-scheduler'), alone, { stdio: 'ignore' }),
    spawn(join(bin, 'kube-controller-manager'), [...alone, '--controllers=job'], { stdio: 'ignore' }),
  ];
});
afterAll(() => controllers.forEach((child) => child.kill()));

function following(pods, data = temporaryFolder(), options = undefined) {
  return serve(
    ['--namespace', pods.name, '--selector', 'app=pipeline', '--follow-predictors', '--data-dir', data],
    options,
  );
}

/** A pipeline that waits for a service, and prints `ending` when told to. */
async function waitFor(pods, service, ending = `Timeout to start the InferenceService ${service}`) {
  const then = `${UNTIL_TOLD}; echo '${ending}'; echo "clean up pipeline due to error=DeploymentError('gave up')"`;
  pods.print('pipeline', `Running pipeline stage MKMLDeployer\nCreating inference service ${service}\n`, {
    ...PIPELINE,
    then,
  });
  await pods.reach('pipeline', 'Running');
  return () => pods.exec('pipeline', 'touch /go');
}

const reasonsIn = async (service) =>
  (await service.all('events', { kind: 'cluster_event' })).map(({ data }) => data.reason);

test.each([
  [
    'unschedulable',
    'FailedScheduling',
    'Insufficient nvidia.com/gpu',
    { resources: { limits: { 'nvidia.com/gpu': 1 } } },
  ],
  [
    'image_pull',
    'BackOff',
    'connection refused',
    { image: 'localhost:1/server:9', imagePullPolicy: 'Always' },
  ],
])('a wait fails as %s, and a restart stores no Event twice', async (cause, reason, text, change) => {
  const [pods, data] = [namespace(), temporaryFolder()];
  let service = await following(pods, data);
  const giveUp = await waitFor(pods, 'acme-v1');
  const containers = [{ ...pods.container('kserve-container', 'true'), ...change }];
  pods.run('any-name', '', { metadata: labelled('acme-v1'), spec: { ...SCHEDULED, containers } });
  await eventually(async () => expect(await reasonsIn(service)).toContain(reason), 60_000);
  await service.stop();

  service = await following(pods, data);
  giveUp();
  await eventually(async () => {
    const { failure, notices } = await service.timeline('acme-v1');
    expect(failure).toMatchObject({ cause, owner: 'platform', text: expect.stringContaining(text) });
    expect(notices).toContainEqual(expect.objectContaining({ kind: 'cluster_event', text: failure.text }));
    const { items } = JSON.parse(
      kubectl([
        '-n',
        pods.name,
        'get',
        'events',
        '-o',
        'json',
        '--field-selector=involvedObject.name=any-name',
      ]),
    );
    expect((await reasonsIn(service)).sort()).toEqual(items.map((event) => event.reason).sort());
  });
});

test("a predictor gives its start, its node and its errors, and neither its prompts nor its sidecar's lines", async () => {
  const pods = namespace();
  const service = await following(pods);
  await waitFor(pods, 'acme-v1');
  const script = `echo 'Loading weights took 1.5 seconds'; echo warming; touch /ready; ${UNTIL_TOLD}; echo 'a secret'; sleep 0.2; echo 'RuntimeError: it broke'; sleep 600`;
  const server = {
    ...pods.container('kserve-container', script),
    readinessProbe: { exec: { command: ['ls', '/ready'] }, periodSeconds: 1 },
  };
  const spec = {
    ...SCHEDULED,
    initContainers: [pods.container('storage-initializer', "echo 'Model downloaded in 0.5 seconds.'")],
    containers: [server, pods.container('queue-proxy', 'echo beside; sleep 600')],
  };
  pods.run('server', '', { metadata: labelled('acme-v1'), spec });
  pods.print('chosen', 'Application startup complete.\nall of it\n', {
    metadata: labelled('acme-v2', { app: 'pipeline' }),
  });
  kubectl(['-n', pods.name, 'wait', 'pod/server', '--for=condition=Ready', '--timeout=90s']);
  pods.exec('server', 'sleep 1; touch /go');

  await eventually(async () => {
    const messages = (await service.all('events')).map(({ message }) => message);
    expect(messages).toEqual(expect.arrayContaining(['warming', 'RuntimeError: it broke', 'all of it']));
    expect(messages.join()).not.toMatch(/secret|beside/);
    const [stage] = (await service.timeline('acme-v1')).runs[0].stages;
    expect([stage.node, ...stage.steps.map(({ name }) => name)]).toEqual([
      'localhost',
      'ready',
      'schedule',
      'fetch_model',
      'load_weights',
    ]);
  });
});

test("a real Job's stage has its node and its wait for one, and its sidecar's exit fails nothing", async () => {
  const pods = namespace();
  const service = await following(pods);
  const spec = {
    ...TEMPLATE,
    ...SCHEDULED,
    initContainers: [{ ...pods.container('shipper', 'sleep 600'), restartPolicy: 'Always' }],
    containers: [pods.container('main', "echo 'quantized model in 1.0s'")],
  };
  const job = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'acme-v1-mkmlizer' },
    spec: { template: { ...PIPELINE, spec } },
  };
  kubectl(['-n', pods.name, 'create', '-f', '-'], JSON.stringify(job));
  kubectl(['-n', pods.name, 'wait', 'job/acme-v1-mkmlizer', '--for=condition=Complete', '--timeout=90s']);
  const [{ status }] = JSON.parse(kubectl(['-n', pods.name, 'get', 'pods', '-o', 'json'])).items;
  expect(status.initContainerStatuses[0].state.terminated.exitCode).not.toBe(0);

  await eventually(async () => {
    const { runs, notices } = await service.timeline('acme-v1');
    expect(runs[0].stages).toMatchObject([{ outcome: 'succeeded', node: 'localhost' }]);
    expect([runs[0].stages[0].steps.map(({ name }) => name), notices]).toEqual([
      ['job', 'schedule', 'quantize'],
      [],
    ]);
    expect((await service.get('/api/v1/status')).body.sources).toMatchObject([{ streams: 0 }]);
  });
});

test('without the permission for Events logs go on, and the doctor says what is missing', async () => {
  const [pods, data] = [namespace(), temporaryFolder()];
  const run = (...args) => kubectl(['-n', pods.name, ...args]);
  run('create', 'serviceaccount', 'watcher');
  run('create', 'role', 'watcher', '--verb=get,list,watch', '--resource=pods,pods/log');
  run('create', 'rolebinding', 'watcher', '--role=watcher', `--serviceaccount=${pods.name}:watcher`);
  const token = run('create', 'token', 'watcher').trim();
  const env = { KUBECONFIG: writeKubeconfig(join(temporaryFolder(), 'kubeconfig'), { token }) };
  const service = await following(pods, data, { env });
  await waitFor(pods, 'acme-v1');
  await eventually(async () => expect((await service.timeline('acme-v1')).runs).toHaveLength(1));
  expect((await service.get('/api/v1/status')).body.sources).toMatchObject([{ trouble: null }]);

  const { code, stdout } = await stagewatch(['doctor', '--namespace', pods.name, '--data-dir', data], {
    env,
  });
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /May not list events or watch events[^]*1 wait for a service and no line of a predictor/,
  );
});

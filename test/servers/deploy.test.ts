import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parseAllDocuments } from 'yaml';
import { eventually, serve, temporaryFolder } from '../support/processes.js';
import { converted } from '../support/scripts.js';
import { kubectl, namespace, SEARCH_URL, uniqueName } from '../support/servers.js';

const TOOLS = join(process.env.STAGEWATCH_TOOLS ?? join(tmpdir(), 'stagewatch-tools'), 'deploy/bin');
const tool = (name, ...args) => execFileSync(join(TOOLS, name), args, { encoding: 'utf8', stdio: 'pipe' });
const secrets = {
  read_token: { name: 'tokens', key: 'read' },
  write_token: { name: 'tokens', key: 'write' },
};

function valuesFile(values) {
  const path = join(temporaryFolder(), 'values.json');
  writeFileSync(path, JSON.stringify(values));
  return path;
}

test('the chart, the Compose file and the workflow pass their own linters', () => {
  const values = valuesFile({
    secrets,
    elasticsearchCa: { name: 'search', key: 'ca.crt' },
    serviceMonitor: { enabled: true },
  });
  expect(tool('helm', 'lint', '--strict', 'deploy/chart', '-f', values)).toContain('0 chart(s) failed');
  const rendered = parseAllDocuments(tool('helm', 'template', 'deploy/chart', '-f', values)).map((document) =>
    document.toJS(),
  );
  expect(rendered.find(({ kind }) => kind === 'ServiceMonitor').spec.endpoints).toMatchObject([
    { authorization: { credentials: secrets.read_token } },
  ]);
  expect(tool('docker-compose', '-f', 'deploy/compose.yaml', 'config', '--services').split('\n')).toContain(
    'dashboards',
  );
  expect(tool('actionlint', '.github/workflows/elastic.yaml')).toBe('');
});

test.each([
  [{}, 'Set secrets.read_token'],
  [{ secrets, settings: { elasticsearch_password: 'plain' } }, 'is a secret'],
  [{ secrets, replicas: { count: 1 } }, 'Set settings.elasticsearch'],
])('the chart refuses %j', (values, words) => {
  expect(() => tool('helm', 'template', 'deploy/chart', '-f', valuesFile(values))).toThrow(words);
});

test("with the chart's own account and settings the service reads logs, and cannot read secrets", async () => {
  const [home, pods] = [namespace().name, namespace()];
  const run = (...args) => kubectl(['-n', home, ...args]);
  const get = (what) => JSON.parse(run('get', what, '-o', 'json'));
  run(
    'create',
    'secret',
    'generic',
    'tokens',
    '--from-literal=read=reader-secret',
    '--from-literal=write=writer-secret',
  );
  kubectl(['label', 'namespace', home, 'pod-security.kubernetes.io/enforce=restricted']);
  const settings = { namespace: pods.name, elasticsearch: SEARCH_URL, index_prefix: uniqueName() };
  tool(
    'helm',
    'install',
    'stagewatch',
    'deploy/chart',
    '-n',
    home,
    '-f',
    valuesFile({ secrets, settings, replicas: { count: 2 } }),
  );

  // There are no controllers here, so this stands in for them and for the kubelet's mounts. /run is the rig's own.
  const token = run('create', 'token', 'stagewatch').trim();
  const account = '/run/secrets/kubernetes.io/serviceaccount';
  mkdirSync(account, { recursive: true });
  writeFileSync(`${account}/token`, token);
  copyFileSync('/run/cluster/certs/apiserver.crt', `${account}/ca.crt`);
  const start = (workload) => {
    const { metadata, spec } = get(workload).spec.template;
    const pod = {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { ...metadata, name: 'admitted' },
      spec: { ...spec, volumes: [...spec.volumes, { name: 'data', emptyDir: {} }] },
    };
    kubectl(['-n', home, 'create', '--dry-run=server', '-f', '-'], JSON.stringify(pod));

    const folder = temporaryFolder();
    writeFileSync(join(folder, 'settings.yaml'), get('configmap/stagewatch').data['settings.yaml']);
    const [{ args, env }] = spec.containers;
    const valueOf = ({ value, valueFrom }) =>
      value?.replace('/etc/stagewatch', folder) ??
      atob(get(`secret/${valueFrom.secretKeyRef.name}`).data[valueFrom.secretKeyRef.key]);
    const inCluster = {
      KUBECONFIG: '',
      HOME: folder,
      KUBERNETES_SERVICE_HOST: '127.0.0.1',
      KUBERNETES_SERVICE_PORT: '6443',
    };
    return serve([...args.slice(1), '--host', '127.0.0.1', '--data-dir', folder], {
      env: { ...inCluster, ...Object.fromEntries(env.map((variable) => [variable.name, valueOf(variable)])) },
    });
  };
  const [, replica] = [await start('statefulset/stagewatch'), await start('deployment/stagewatch-replicas')];

  pods.print('pipeline', converted('acme-v1', 5));
  const ask = (headers) => replica.send('GET', '/api/v1/submissions', undefined, headers);
  await eventually(async () =>
    expect((await ask({ authorization: 'Bearer reader-secret' })).body.items).toMatchObject([
      { key: 'acme-v1' },
    ]),
  );
  expect((await ask({})).status).toBe(401);
  for (const denied of [
    ['-n', pods.name, 'get', 'secrets'],
    ['-n', home, 'get', 'secret', 'tokens'],
    ['-n', home, 'get', 'pods'],
    ['-n', pods.name, 'delete', 'pod', 'pipeline'],
  ]) {
    expect(() => kubectl(['--token', token, ...denied])).toThrow('forbidden');
  }
});

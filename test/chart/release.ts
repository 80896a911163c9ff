import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from '@jest/globals';
import { eventually, temporaryFolder } from '../support/processes.js';
import { kubectl, namespace } from '../support/servers.js';

const TOOLS = process.env.STAGEWATCH_TOOLS ?? join(tmpdir(), 'stagewatch-tools');
const CHARTS = { released: join(TOOLS, 'images/released/deploy/chart'), current: 'deploy/chart' };
const TOKENS = { read: 'reader-secret', write: 'writer-secret' };
export const [WRITER, REPLICA] = [7420, 7421];

/** Does not block, since a proxy in this process may have to answer meanwhile. */
const run = async (...words) => (await promisify(execFile)(words[0], words.slice(1))).stdout;

export async function importImages() {
  for (const tag of Object.keys(CHARTS))
    await run(
      'ctr',
      '-n',
      'k8s.io',
      'images',
      'import',
      '--snapshotter',
      'native',
      join(TOOLS, `images/${tag}.tar`),
    );
}

/** An empty volume that belongs to root, as a provisioner would make it. */
function addVolume(name) {
  const path = temporaryFolder();
  mkdirSync(join(path, 'lost+found'));
  const onThisNode = { key: 'kubernetes.io/hostname', operator: 'In', values: ['localhost'] };
  const spec = {
    capacity: { storage: '5Gi' },
    accessModes: ['ReadWriteOnce'],
    local: { path },
    nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [onThisNode] }] } },
  };
  kubectl(
    ['create', '-f', '-'],
    JSON.stringify({ apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name }, spec }),
  );
}

/** A copy of a chart whose pods each take a port of the node's loopback, since the rig has no pod network. */
function onHostNetwork(chart) {
  const copy = temporaryFolder();
  cpSync(chart, copy, { recursive: true });
  const port = `{{ ternary ${WRITER} ${REPLICA} $isWriter }}`;
  for (const [file, from, to] of [
    ['_helpers.tpl', '\nspec:', '\nspec:\n  hostNetwork: true'],
    ['_helpers.tpl', `containerPort: ${WRITER}`, `containerPort: ${port}`],
    ['_helpers.tpl', ' env:', ` env:\n        - { name: STAGEWATCH_PORT, value: '${port}' }`],
    ['replicas.yaml', '\nspec:', '\nspec:\n  strategy: { type: Recreate }'],
  ]) {
    const path = join(copy, 'templates', file);
    writeFileSync(
      path,
      readFileSync(path, 'utf8').replace(from, () => to),
    );
  }
  return copy;
}

/** A Helm release in a namespace of its own, which follows the pods of another. */
export function createRelease(settings, replicas = 0) {
  const [home, pods] = [namespace().name, namespace()];
  const own = (...args) => run('kubectl', '-n', home, ...args);
  const helm = (...args) => run(join(TOOLS, 'deploy/bin/helm'), '-n', home, ...args);
  const literals = Object.entries(TOKENS).map(([key, value]) => `--from-literal=${key}=${value}`);
  kubectl(['-n', home, 'create', 'secret', 'generic', 'tokens', ...literals]);
  addVolume(home);
  const values = join(temporaryFolder(), 'values.json');
  writeFileSync(
    values,
    JSON.stringify({
      image: { repository: 'localhost/stagewatch', pullPolicy: 'Never' },
      secrets: { read_token: { name: 'tokens', key: 'read' }, write_token: { name: 'tokens', key: 'write' } },
      settings: { namespace: pods.name, ...settings },
      replicas: { count: replicas },
      // The rig has no Services, so the API server is named outright.
      env: [
        { name: 'KUBERNETES_SERVICE_HOST', value: '127.0.0.1' },
        { name: 'KUBERNETES_SERVICE_PORT', value: '6443' },
      ],
    }),
  );

  const send = async (path, { port = WRITER, body } = {}) => {
    const response = await fetch(`http://127.0.0.1:${port}/api/v1/${path}`, {
      method: body ? 'POST' : 'GET',
      headers: {
        authorization: `Bearer ${TOKENS[body ? 'write' : 'read']}`,
        'content-type': 'application/json',
      },
      body: body && JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    return response.json();
  };
  const ownPods = async () => JSON.parse(await own('get', 'pods', '-o', 'json')).items;
  const ready = (tag) =>
    eventually(async () => {
      const states = (await ownPods()).map(({ metadata, status }) => ({
        isLeaving: 'deletionTimestamp' in metadata,
        ...status.containerStatuses?.[0],
      }));
      const state = { isLeaving: false, image: `localhost/stagewatch:${tag}`, ready: true, restartCount: 0 };
      expect(states).toMatchObject(Array(1 + replicas).fill(state));
    }, 180_000).catch(async (error) => {
      throw new Error(
        `${error.message}\n${await own('events')}\n${await own('logs', '-l', 'app.kubernetes.io/name=stagewatch').catch(String)}`,
      );
    });

  return {
    home,
    pods,
    own,
    send,
    ready,
    exec: (...words) => own('exec', 'stagewatch-0', '--', ...words),
    /** Installs or upgrades. */
    async install(tag) {
      await helm(
        'upgrade',
        '--install',
        'stagewatch',
        onHostNetwork(CHARTS[tag]),
        '-f',
        values,
        '--set',
        `image.tag=${tag}`,
      );
      await ready(tag);
    },
    async uninstall() {
      await helm('uninstall', 'stagewatch');
      await eventually(async () => expect(await ownPods()).toEqual([]));
    },
  };
}

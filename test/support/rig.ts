import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';

// The servers of test/rigs/with-servers. Scripts use this too, so it imports nothing of Jest's.

export function required(variable) {
  if (!process.env[variable])
    throw new Error(`${variable} is not set. Run this through test/rigs/with-servers.`);
  return process.env[variable];
}

export const SEARCH_URL = required('ELASTICSEARCH_URL');

/** With the process's id, so that runs which share a server remove only their own indices. */
export const OWN_NAMES = `test-${process.pid}-`;

export function uniqueName() {
  return OWN_NAMES + randomBytes(3).toString('hex');
}

export async function search(method, path, body) {
  const response = await fetch(SEARCH_URL + path, {
    method,
    headers: { 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
  });
  return response.json();
}

export function kubectl(args, input) {
  required('KUBECONFIG');
  return execFileSync('kubectl', args, { input, encoding: 'utf8', maxBuffer: 1e8, stdio: 'pipe' });
}

/** A namespace of its own, and ways to run real pods in it. */
export function namespace() {
  const name = uniqueName();
  kubectl(['create', 'namespace', name]);
  const template = JSON.parse(readFileSync('test/rigs/pod.json', 'utf8'));
  const container = (containerName, script, env = {}) => ({
    ...template.spec.containers[0],
    name: containerName,
    command: ['sh', '-c', script],
    // Kubernetes would expand $(...) in a value.
    env: Object.entries(env).map(([key, value]) => ({ name: key, value: value.replaceAll('$', '$$$$') })),
  });
  const status = (pod) => JSON.parse(kubectl(['-n', name, 'get', 'pod', pod, '-o', 'json'])).status;
  return {
    name,
    container,
    status,
    run(pod, script, { env, metadata = {}, spec = {} } = {}) {
      const containers = [container('main', script, env)];
      const manifest = {
        ...template,
        metadata: { name: pod, ...metadata },
        spec: { ...template.spec, containers, ...spec },
      };
      kubectl(['-n', name, 'create', '-f', '-'], JSON.stringify(manifest));
    },
    print(pod, text, { then = 'true', ...options } = {}) {
      this.run(pod, `printf %s "$TEXT"; ${then}`, { env: { TEXT: text }, ...options });
    },
    clear: () => kubectl(['-n', name, 'delete', 'pods', '--all', '--wait=false']),
    exec: (pod, script) => kubectl(['-n', name, 'exec', pod, '--', 'sh', '-c', script]),
    remove: (pod) =>
      kubectl([
        '-n',
        name,
        'delete',
        'pod',
        pod,
        '--grace-period=0',
        '--force',
        '--warnings-as-errors=false',
      ]),
  };
}

/** Defines `nap SECONDS` in a pod's script: a sleep that starts no process, so that hundreds cost little. */
export const NAP = 'mkfifo /nap; exec 3<>/nap; nap() { read -t $1 <&3 || true; }';

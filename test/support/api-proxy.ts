import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { temporaryFolder } from './processes.js';
import { startProxy } from './proxy.js';

const { clusters, users } = parse(readFileSync(process.env.KUBECONFIG, 'utf8'));
const { cluster: CLUSTER } = clusters[0];
export const TOKEN = users[0].user.token;

export function writeKubeconfig(path, user, cluster = CLUSTER) {
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'test', user }],
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
    'current-context': 'test',
  };
  writeFileSync(path, JSON.stringify(kubeconfig));
  return path;
}

/**
 * The fault proxy in front of the real API server. Each request is a `log`, `watch`, `list`, `pod` or `events`. It is noted in
 * `requests`, and passed on unless `faults` has a handler of its kind.
 */
export async function startApiProxy() {
  const ca = readFileSync(CLUSTER['certificate-authority']);
  const proxy = await startProxy(CLUSTER.server, { upstream: { ca } });
  const cluster = { server: proxy.url, 'insecure-skip-tls-verify': true };
  const api = {
    cluster,
    kubeconfig: writeKubeconfig(join(temporaryFolder(), 'kubeconfig'), { token: TOKEN }, cluster),
    faults: {},
    requests: [],
    seen: (kind) => api.requests.filter((request) => request.kind === kind),
    /** Resets every open connection of that kind. */
    cut: (kind) => api.seen(kind).forEach(({ response }) => response.destroy()),
  };
  proxy.handle = (exchange) => {
    const { pathname, searchParams } = new URL(exchange.request.url, proxy.url);
    const ofPods = searchParams.has('watch') ? 'watch' : 'list';
    const kind = { log: 'log', pods: ofPods, events: 'events' }[pathname.split('/').at(-1)] ?? 'pod';
    const request = { ...exchange, kind, time: Date.now(), follows: searchParams.get('follow') === 'true' };
    api.requests.push(request);
    return (api.faults[kind] ?? (() => exchange.pass()))(request);
  };
  return api;
}

/** Passes on the real log line by line, as `edit` returns each; null ends the response there. */
export async function relayLines({ forward, response }, edit) {
  const answer = await forward();
  response.writeHead(answer.statusCode).flushHeaders();
  let [rest, index] = ['', 0];
  for await (const chunk of answer.setEncoding('utf8')) {
    const lines = (rest + chunk).split(/(?<=\n)/);
    rest = lines.at(-1).endsWith('\n') ? '' : lines.pop();
    for (const line of lines) {
      const edited = edit(line, index++);
      if (edited === null) return response.end();
      response.write(edited);
    }
  }
  response.end(rest);
}

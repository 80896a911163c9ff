// The part of following.ts that runs beside the servers. It prints its figures as JSON.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { percentile } from '../../src/core/stats/percentiles.js';
import { kubectl, namespace, NAP, SEARCH_URL, uniqueName } from '../support/rig.js';
import { launch, startService, until } from '../support/service.js';
import { peakMegabytes } from './measuring.js';

const [PODS, CONTAINERS] = [20, 10];
const STREAMS = PODS * CONTAINERS;
const SECONDS = 20;
const CATCH_UP_MS = 7000;
const ASK_EVERY_MS = 50;

function scriptOf(stream) {
  return `${NAP}; i=${stream}; nap 0.${String(stream * 5).padStart(3, '0')}
    while i=$((i + 1)); do
      if [ $((i % 5)) = 0 ]; then echo "timed ${stream} $i"
      elif [ $((i % 60)) = 1 ]; then echo "Running pipeline stage Part${stream}"
      elif [ $((i % 60)) = 31 ]; then echo "Pipeline stage Part${stream} completed in 30.00s"
      else echo "worker ${stream} has handled request $i"; fi
      nap 1
    done`.replaceAll('$', '$$$$');
}

function figuresOf(delays, child) {
  return { p50: percentile(delays, 50), p99: percentile(delays, 99), megabytes: peakMegabytes(child) };
}

/** `lines` gains each timed line as kubectl prints it. */
function startPeer(pods) {
  const flags = ['-f', '--all-containers', '--timestamps', '--tail=0', `--max-log-requests=${STREAMS}`];
  const child = launch('kubectl', ['-n', pods.name, 'logs', '-l', 'submission-id', ...flags]);
  const lines = [];
  createInterface(child.stdout).on('line', (line) => {
    const [, stamp, text, stream] = /(\S+) (timed (\d+) \d+)$/.exec(line) ?? [];
    if (stamp !== undefined) lines.push({ text, stream, time: Date.parse(stamp), printedAt: Date.now() });
  });
  return { child, lines };
}

async function measure(pods, store, flags) {
  const folder = mkdtempSync(join(tmpdir(), 'stagewatch-bench-'));
  const args = ['--namespace', pods.name, '--data-dir', folder, ...flags];
  const service = await startService(args);
  const peer = startPeer(pods);
  const timedSince = (time) =>
    service.items('events', { search: 'timed', since: new Date(time).toISOString() });
  await until('both follow every stream', async () => {
    const streams = new Set();
    for await (const { stream } of timedSince(Date.now() - CATCH_UP_MS)) streams.add(stream);
    return streams.size === STREAMS && new Set(peer.lines.map(({ stream }) => stream)).size === STREAMS;
  });

  // A stream may still be some seconds behind, since the service reads each log from its start.
  await sleep(CATCH_UP_MS);

  const [from, to] = [Date.now(), Date.now() + SECONDS * 1000];
  const returnedAt = new Map();
  const timed = () => peer.lines.filter(({ time }) => time >= from && time < to);
  for (let awaited = []; Date.now() < to + 1000 || awaited.length > 0; await sleep(ASK_EVERY_MS)) {
    if (Date.now() > to + 30_000) throw new Error(`${awaited.length} lines never reached ${store}.`);
    const since = Math.min(Date.now() - 500, ...awaited.map(({ time }) => time - 1));
    for await (const { message } of timedSince(since))
      if (!returnedAt.has(message)) returnedAt.set(message, Date.now());
    awaited = timed().filter(({ text }) => !returnedAt.has(text));
  }

  const row = {
    store,
    count: timed().length,
    own: figuresOf(
      timed().map(({ text, time }) => returnedAt.get(text) - time),
      service.child,
    ),
    peer: figuresOf(
      timed().map(({ printedAt, time }) => printedAt - time),
      peer.child,
    ),
  };
  await Promise.all([service.child.end(), peer.child.end()]);
  rmSync(folder, { recursive: true });
  return row;
}

const pods = namespace();
for (let pod = 0; pod < PODS; pod++) {
  const containers = Array.from({ length: CONTAINERS }, (_, at) =>
    pods.container(`c${at}`, scriptOf(pod * CONTAINERS + at)),
  );
  pods.run(`pod-${pod}`, '', {
    metadata: { labels: { 'submission-id': `bench-${pod}_v1` } },
    spec: { containers },
  });
}
kubectl(['-n', pods.name, 'wait', '--for=condition=Ready', 'pods', '--all', '--timeout=300s']);
const rows = [
  await measure(pods, 'Embedded', []),
  await measure(pods, 'OpenSearch', ['--elasticsearch', SEARCH_URL, '--index-prefix', uniqueName()]),
];
pods.clear();
console.log(JSON.stringify({ streams: STREAMS, seconds: SECONDS, rows }));

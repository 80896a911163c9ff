import { once } from 'node:events';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { markdownTable } from '../../scripts/markdown.js';
import { percentile } from '../../src/core/stats/percentiles.js';
import { asPodLog, simulate } from '../../src/simulator/pipeline.js';
import { converting, failingCheck } from '../support/scripts.js';
import { startService, until } from '../support/service.js';
import { firstBytes, simulatedPod } from './corpora.js';
import { cpuSeconds, inFolder, megabytes, milliseconds, peakMegabytes, written } from './measuring.js';

const [LINES, APART_MS] = [300, 30];
const BACKLOG_BYTES = 40e6;
const ALERTS = 8;

const push = async ({ url }, body) => {
  const response = await fetch(`${url}/api/v1/logs?stream=pipeline`, { method: 'POST', body });
  if (!response.ok) throw new Error(await response.text());
  await response.arrayBuffer();
};

/** Of the whole process, with its threads. */
function usageOf({ child }) {
  const io = readFileSync(`/proc/${child.pid}/io`, 'utf8');
  const figure = (name) => Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(io)[1]);
  return {
    bytes: Math.max(figure('wchar'), figure('write_bytes')),
    ms: 1000 * cpuSeconds(child),
    peak: peakMegabytes(child),
  };
}

/** The first half of a log that ends about now, so that it stops while it is busy. */
function busyLog(atOnce) {
  const scenario = (start) => simulate({ seed: 1, submissions: Math.max(60, 2 * atOnce), atOnce, start }).log;
  const trial = scenario(0);
  const count = Math.floor(trial.length / 2);
  return asPodLog(scenario(Date.now() - trial[count].time).slice(0, count)).split(/(?<=\n)/);
}

function failures(count) {
  const time = (at) => new Date(Date.now() - (count - at) * APART_MS).toISOString();
  const text =
    "Failed to get response for submission acme-otter_v1: ('http://acme-otter-v1.invalid/', 'timeout')";
  return Array.from({ length: count }, (_, at) => `${time(at)} ${text}\n`);
}

async function lineCost(folder, name, lines) {
  const service = await startService(['--data-dir', folder]);
  for (let at = 0; at < lines.length - LINES; at += 2000)
    await push(service, lines.slice(at, Math.min(at + 2000, lines.length - LINES)).join(''));
  await sleep(5000);
  const before = usageOf(service);
  for (const line of lines.slice(-LINES)) await Promise.all([push(service, line), sleep(APART_MS)]);
  await sleep(500);
  const after = usageOf(service);
  await service.child.end();
  const each = (figure) => (after[figure] - before[figure]) / LINES;
  return [
    name,
    `${(each('bytes') / 1000).toFixed(0)} kB`,
    `${each('ms').toFixed(1)} ms`,
    megabytes(after.peak),
  ];
}

export async function lineCostSection() {
  const rows = [
    await inFolder((folder) => lineCost(folder, '2 submissions at once', busyLog(2))),
    await inFolder((folder) => lineCost(folder, '128 at once', busyLog(128))),
    await inFolder((folder) =>
      lineCost(folder, '3,000 failed requests of one submission', failures(3000 + LINES)),
    ),
  ];
  return `## The cost of one line

${LINES} lines are pushed one at a time, ${APART_MS} ms apart, to a service on the embedded store that has read the stream up to there. The figures are
the whole process's, from \`/proc\`, and include HTTP, the wait for the disk and the alert rules. The aim is 150 kB a line, and in the last two rows
at most twice the CPU time of the first.

${markdownTable([['The stream', 'Written for a line', 'CPU for a line', 'Peak memory'], ...rows])}
`;
}

/** Asks for `/healthz` every 20 ms until `work` is done. */
async function healthDuring(name, { url }, work) {
  const times = [];
  let isDone = false;
  const done = work().finally(() => (isDone = true));
  for (; !isDone; await sleep(20)) {
    const began = performance.now();
    await (await fetch(`${url}/healthz`)).arrayBuffer();
    times.push(performance.now() - began);
  }
  await done;
  return [name, ...[50, 90, 100].map((rank) => milliseconds(percentile(times, rank)))];
}

async function underLoad(folder) {
  const hook = createServer(async (request, response) => {
    hook.emit(`alert ${(await json(request)).submission}`);
    response.end();
  });
  await once(hook.listen(0, '127.0.0.1'), 'listening');
  const [live, data] = [join(folder, 'live.log'), join(folder, 'data')];
  writeFileSync(live, '');
  written(join(folder, 'backlog.log'), [
    ...firstBytes(simulatedPod(), BACKLOG_BYTES),
    converting('the-end-v1'),
  ]);
  const webhook = `http://127.0.0.1:${hook.address().port}`;
  const service = await startService([join(folder, '*.log'), '--data-dir', data, '--alert-webhook', webhook]);
  const isRead = async () => (await service.get('submissions', { search: 'the-end' })).items.length > 0;

  const delays = [];
  const rows = [
    await healthDuring(`A ${BACKLOG_BYTES / 1e6} MB backlog is read`, service, async () => {
      for (let at = 0; at < ALERTS; at++) {
        await sleep(1030);
        const began = performance.now();
        appendFileSync(live, failingCheck(`bench-v${at}`));
        await once(hook, `alert bench-v${at}`, { signal: AbortSignal.timeout(200_000) });
        delays.push(performance.now() - began);
      }
      if (await isRead()) throw new Error('The backlog was read before the last alert. Make it larger.');
    }),
  ];
  await until('the backlog is read', isRead, 600_000);
  const search = () => service.get('events', { search: 'no such text' });
  rows.push(
    await healthDuring('Two clients search all its events', service, async () => {
      for (let round = 0; round < 3; round++) await Promise.all([search(), search()]);
    }),
  );
  const other = new Sqlite(join(data, 'stagewatch.db')).exec('BEGIN IMMEDIATE');
  rows.push(
    await healthDuring("A push waits for another process's lock", service, () =>
      Promise.all([push(service, 'a line\n'), sleep(3000).then(() => other.close())]),
    ),
  );
  const { peak } = usageOf(service);
  await service.child.end();
  hook.close();
  return { rows, delays, peak };
}

export async function underLoadSection() {
  const { rows, delays, peak } = await inFolder(underLoad);
  const [median, slowest] = [50, 100].map((rank) => milliseconds(percentile(delays, rank)));
  return `## Beside other work

One service on the embedded store follows two files. While it reads the backlog in one, ${ALERTS} failed requests are written to the other.
Their alerts reach a webhook after a median of ${median}, and ${slowest} at most. The aim is 2 s. The service's peak memory is ${megabytes(peak)}.

\`/healthz\` is asked every 20 ms. The aim is 25 ms at p90.

${markdownTable([['Meanwhile', 'p50', 'p90', 'Slowest'], ...rows])}
`;
}

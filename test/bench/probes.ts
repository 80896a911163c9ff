import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { markdownTable } from '../../scripts/markdown.js';
import { percentile } from '../../src/core/stats/percentiles.js';
import { startMock } from '../probes/mock-server.js';
import { CURVES, planFor, simulate, trueThroughput } from '../probes/simulated-server.js';

const LATENCY_MS = 250;
const ROUNDS = 3;
/** For each slot. */
const REQUESTS = 24;
const SEEDS = 50;
const NOISE = 0.07;
const SWEEP_REQUESTS = 40 * 200;

const output = async (command, args) => (await promisify(execFile)(command, args, { maxBuffer: 1e8 })).stdout;
const median = (values) => percentile(values, 50);
const percent = (share) => `${(share * 100).toFixed(1)}%`;

async function hey(url, requests, concurrency, body) {
  const load = ['-n', String(requests), '-c', String(concurrency)];
  const report = await output('hey', [...load, '-m', 'POST', '-T', 'application/json', '-d', body, url]);
  const figure = (pattern) => Number(pattern.exec(report)?.[1]);
  if (figure(/\[200\]\s+(\d+) responses/) !== requests) throw new Error(`hey had failures: ${report}`);
  return { p50: figure(/50%+ in ([\d.]+) secs/), throughput: figure(/Requests\/sec:\s+([\d.]+)/) };
}

async function own(url, requests, concurrency, folder) {
  const load = ['--requests', String(requests), '--concurrency', String(concurrency)];
  const check = JSON.parse(
    await output(process.execPath, [
      'bin/stagewatch.js',
      'stress',
      url,
      ...load,
      '--json',
      '--data-dir',
      folder,
    ]),
  );
  return { p50: check.percentiles_s.p50, throughput: check.throughput };
}

async function besideHey() {
  const [server, folder] = [await startMock(LATENCY_MS), mkdtempSync(join(tmpdir(), 'stagewatch-bench-'))];
  const rows = [['Concurrency', 'Median', '`hey`', 'Difference', 'Requests a second', '`hey`', 'Difference']];
  try {
    await hey(server.url, 1000, 200, '{}');
    for (const concurrency of [1, 10, 195]) {
      const [ours, theirs] = [[], []];
      for (let round = 0; round < ROUNDS; round++) {
        ours.push(await own(server.url, concurrency * REQUESTS, concurrency, folder));
        const body = JSON.stringify(server.requests.splice(0).at(-1).body);
        theirs.push(await hey(server.url, concurrency * REQUESTS, concurrency, body));
      }
      const cells = (name, show) => {
        const [a, b] = [ours, theirs].map((rounds) => median(rounds.map((round) => round[name])));
        return [show(a), show(b), `${a >= b ? '+' : ''}${percent(a / b - 1)}`];
      };
      rows.push([
        concurrency,
        ...cells('p50', (seconds) => `${(seconds * 1000).toFixed(1)} ms`),
        ...cells('throughput', (rate) => rate.toPrecision(4)),
      ]);
    }
  } finally {
    server.close();
    rmSync(folder, { recursive: true });
  }
  return rows;
}

async function searches() {
  const rows = [
    ['Server', 'True requests a second', 'Median error', 'Worst error', 'Most requests', 'Of a sweep'],
  ];
  for (const [name, curve] of Object.entries(CURVES)) {
    const [truth, errors, sent] = [trueThroughput(curve), [], []];
    for (let seed = 1; seed <= SEEDS; seed++) {
      const result = await simulate(planFor({ kind: 'profile', auto_batch: 5, input_tokens: 9 }), curve, {
        noise: NOISE,
        seed,
      });
      errors.push(Math.abs(result.throughput_3p7s / truth - 1));
      sent.push(result.sent);
    }
    const most = Math.max(...sent);
    rows.push([
      name,
      truth.toFixed(2),
      percent(median(errors)),
      percent(Math.max(...errors)),
      most,
      percent(most / SWEEP_REQUESTS),
    ]);
  }
  return rows;
}

export async function probesSection() {
  return `## Stress checks and profiles

\`stagewatch stress\` and \`hey\` take turns on one mock that answers after ${LATENCY_MS} ms, with bodies of one size and ${REQUESTS} requests for each slot.
Each figure is the median of ${ROUNDS} rounds.

${markdownTable(await besideHey())}

\`--auto_batch 5 --samples 200\` searches for 3.7 s, ${SEEDS} times on each server. The servers run in simulated time, under the real load driver: requests in flight share
the server, and their sizes vary by ${Math.round(NOISE * 100)}%, as on the real pages. The sweep is the pipeline's, of 40 levels and ${SWEEP_REQUESTS} requests.

${markdownTable(await searches())}
`;
}

import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { markdownTable } from '../../scripts/markdown.js';
import { percentile } from '../../src/core/stats/percentiles.js';
import { besideServers, megabytes } from './measuring.js';

const ROUNDS = 21;
const ms = (value) => `${value.toFixed(value < 10 ? 1 : 0)} ms`;

function startUpTable() {
  const folder = mkdtempSync(join(tmpdir(), 'stagewatch-bench-'));
  const msOf = (args) => {
    const began = performance.now();
    if (spawnSync(process.execPath, args).status !== 0) throw new Error(`${args.join(' ')} failed.`);
    return performance.now() - began;
  };
  const commands = {
    '`node -e 0`': ['-e', '0'],
    '`--help`': ['bin/stagewatch.js', '--help'],
    '`timeline`, on the examples': [
      'bin/stagewatch.js',
      'timeline',
      'acme-otter-8b_4410_v2',
      '--data-dir',
      folder,
    ],
  };
  msOf(['bin/stagewatch.js', 'ingest', 'examples', '--data-dir', folder]);
  const rounds = Array.from({ length: ROUNDS }, () => Object.values(commands).map(msOf));
  rmSync(folder, { recursive: true });
  const medians = Object.keys(commands).map((_, at) =>
    percentile(
      rounds.map((round) => round[at]),
      50,
    ),
  );
  return [
    ['Command', 'Time', 'Ratio'],
    ...Object.keys(commands).map((name, at) => [
      name,
      ms(medians[at]),
      `${(medians[at] / medians[0]).toFixed(1)}×`,
    ]),
  ];
}

export function queriesSection() {
  const rows = besideServers('with-opensearch', 'queries-load.ts');
  const table = markdownTable([
    [
      'Store',
      'Submissions',
      '`timeline`, p95',
      'The first `timeline`',
      '`stages`',
      '`incidents`',
      '`report`',
      '`/healthz`, p95',
      'Peak memory',
    ],
    ...rows.map(({ store, size, timeline, first, stages, incidents, report, peer, peak }) => [
      store,
      size.toLocaleString('en'),
      ...[timeline, first, stages, incidents, report, peer].map(ms),
      megabytes(peak),
    ]),
  ]);
  return `## Queries

Over HTTP, one at a time, from a new read-only service: 400 timelines at random, and the median of five \`stages\` over all history, each for another period so that no cache answers.
\`incidents\` covers all history and \`report\` the last week; each is the median of three. The submissions are simulated, 250 a day with about 12 stages each, and the stores hold no events, which these queries do not read. \`/healthz\` shows what HTTP alone costs.

${table}

A timeline's findings compare it with all history. That is tallied for the first timeline. From 10,000 stages on, the tally is reused for a minute.

### Start-up

Whole processes, taking turns; the median of ${ROUNDS}.

${markdownTable(startUpTable())}
`;
}

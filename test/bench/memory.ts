// Usage: with-opensearch run-ts.js memory.ts. Prints the peak memory of what runs in the chart's pods.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { markdownTable } from '../../scripts/markdown.js';
import { asPodLog, simulate } from '../../src/simulator/pipeline.js';
import { SEARCH_URL, uniqueName } from '../support/rig.js';
import { startService, until } from '../support/service.js';
import { inFolder, megabytes, peakMegabytes, timedCommand, written } from './measuring.js';

const [SUBMISSIONS, READERS] = [2000, 4];
const ROUTES = ['submissions', 'events', 'stages', 'failures', 'incidents', 'report', 'unknown-lines'];
const SINCE = '2025-01-01';
const { log } = simulate({ seed: 1, submissions: SUBMISSIONS, atOnce: 2, start: Date.parse(SINCE) });
const text = asPodLog(log);
const lines = text.split('\n').length - 1;

const askEverything = (service) =>
  Promise.all(
    Array.from({ length: READERS }, async () => {
      for (const route of ROUTES) await service.get(route, route === 'unknown-lines' ? {} : { since: SINCE });
    }),
  );

/** Each figure is the peak so far, so none is lower than the one before it. */
async function peaksOf(service, phases) {
  const peaks = [];
  for (const phase of [() => sleep(5000), ...phases]) {
    await phase(service);
    peaks.push(megabytes(peakMegabytes(service.child)));
  }
  await service.child.end();
  return peaks;
}

async function ofWriter(folder, store) {
  const [file, flags] = [
    written(join(folder, 'pod.log'), []),
    ['--data-dir', join(folder, 'data'), ...store],
  ];
  const catchUp = async (service) => {
    appendFileSync(file, text);
    const isStored = (status) => status.lines >= lines && !(status.journal?.backlog_bytes > 0);
    await until('all is stored', async () => isStored(await service.get('status')), 600_000);
  };
  const peaks = await peaksOf(await startService([file, ...flags]), [catchUp, askEverything]);
  return [...peaks, megabytes(timedCommand('doctor', ...flags).megabytes)];
}

const remote = ['--elasticsearch', SEARCH_URL, '--index-prefix', uniqueName()];
const embedded = await inFolder((folder) => ofWriter(folder, []));
const writer = await inFolder((folder) => ofWriter(folder, remote));
const [idle, asked] = await peaksOf(await startService(['--read-only', ...remote]), [askEverything]);
console.log(`${SUBMISSIONS} submissions, ${lines} lines.\n`);
console.log(
  markdownTable([
    ['Peak memory', 'Idle', 'Catching up', 'Then with queries', '`doctor`, beside it'],
    ['A writer on the embedded store', ...embedded],
    ['A writer on OpenSearch', ...writer],
    ['A replica', idle, '', asked, ''],
  ]),
);

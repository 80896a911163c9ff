// Usage: npm run chaos [-- --short]. docs/kubernetes.md has the method.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { formatted, markdownTable } from '../../scripts/markdown.js';
import { namespace, search, SEARCH_URL, uniqueName } from '../support/rig.js';
import { startService, until } from '../support/service.js';
import { differences, holdingsOf, surplus } from './comparison.js';
import { storeFaults, untilHealthy } from './store-faults.js';
import { startWorkload } from './workload.js';

/** A round ends with a kill. A fault of the store lasts from the middle of one round to the start of another. */
const PLANS = {
  full: {
    lines: 200_000,
    pipelines: 3,
    rounds: 50,
    faults: [
      ['frozen', 4, 8],
      ['killed and restarted', 12, 18],
      ['refusing with 403', 22, 25],
      ['refusing with 429', 29, 32],
      ['frozen', 36, 38],
      ['killed and restarted', 42, 48],
    ],
  },
  short: {
    lines: 10_000,
    pipelines: 1,
    rounds: 6,
    faults: [
      ['frozen', 1, 2],
      ['refusing with 429', 2, 3],
      ['killed and restarted', 3, 6],
    ],
  },
};
const LONGEST_LIFE_MS = 2000;
/** How long the stored events may stay too few before they count as all. */
const TIMEOUT_MS = 30_000;

const plan = PLANS[parseArgs({ options: { short: { type: 'boolean' } } }).values.short ? 'short' : 'full'];
const [began, pods, prefix] = [Date.now(), namespace(), uniqueName()];
const folder = mkdtempSync(join(tmpdir(), 'stagewatch-chaos-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
const say = (text) => console.error(`${((Date.now() - began) / 1000).toFixed(0).padStart(4)} s  ${text}`);
const follow = (name, ...store) =>
  startService(['--namespace', pods.name, '--data-dir', join(folder, name), ...store]);
const startDisturbed = () => follow('disturbed', '--elasticsearch', SEARCH_URL, '--index-prefix', prefix);
const stored = async () => (await search('GET', `/${prefix}-events-*/_count`)).count;

async function disturb(workload) {
  const faults = storeFaults(prefix);
  const change = async (step, round) => {
    for (const [name, from, to] of plan.faults) {
      if ((step === 'begin' ? from : to) !== round) continue;
      await faults[name][step]();
      say(`The store is ${step === 'begin' ? '' : 'no longer '}${name}.`);
    }
  };
  for (let round = 0; round < plan.rounds; round++) {
    const service = await startDisturbed();
    workload.release(round);
    // A store can be made to refuse only once it has indices.
    if (round === 0) await until('a line is stored', async () => (await stored()) > 0);
    await sleep((Math.random() * LONGEST_LIFE_MS) / 2);
    await change('begin', round);
    await sleep((Math.random() * LONGEST_LIFE_MS) / 2);
    if (service.child.exitCode !== null) throw new Error(`The service ended by itself:\n${service.log()}`);
    await service.child.end();
    say(`Kill ${round + 1} of ${plan.rounds}.`);
    await change('end', round + 1);
  }
}

/** Until the count of stored events rests: briefly if it is enough, and for long if it is not. */
async function untilSettled(enough) {
  for (let [count, since] = [-1, 0]; ; await sleep(500)) {
    const now = await stored();
    if (now !== count) [count, since] = [now, Date.now()];
    if (Date.now() - since > (count >= enough ? 3000 : TIMEOUT_MS)) return;
  }
}

await untilHealthy();
const workload = startWorkload(pods, folder, plan);
const calmService = await follow('undisturbed');
await until('the pods run', () => workload.isIn('Running'));
await disturb(workload);

const lastService = await startDisturbed();
await until('the pods have finished', () => workload.isIn('Succeeded'));
if (workload.wasRotated())
  throw new Error('A log was rotated, so the API cannot serve all that was written.');
const total = (counts) => [...counts.values()].reduce((sum, count) => sum + count, 0);
await untilSettled(total(workload.written));
const calm = await holdingsOf(calmService);
await untilSettled(total(workload.written) + calm.events.size);
const disturbed = await holdingsOf(lastService);
pods.clear();

const gapsOf = ({ events }) =>
  [...events.values()].filter(({ kind }) => kind === 'gap').map(({ message }) => message);
const both = (find) => [disturbed, calm].map(find);
const faults = [
  ['Lines lost', ...both(({ lines }) => surplus(workload.written, lines))],
  ['Lines doubled', ...both(({ lines }) => surplus(lines, workload.written))],
  ['Gap events', ...both(gapsOf)],
  ['Pipeline events that differ', differences(disturbed.events, calm.events)],
  ['Timelines that differ', differences(disturbed.timelines, calm.timelines)],
];
const figure = (count) => count?.toLocaleString('en') ?? '';
const table = markdownTable([
  ['', 'Disturbed', 'Undisturbed'],
  ['Kills', plan.rounds, 0],
  ['Faults of the store', plan.faults.length, 0],
  ['Numbered lines written, with their repeats', ...both(() => figure(total(workload.written)))],
  ['Of those, stored', ...both(({ lines }) => figure(total(lines)))],
  ['Pipeline events', ...both(({ events }) => figure(events.size))],
  ['Timelines', ...both(({ timelines }) => timelines.size)],
  ...faults.map(([name, ours, theirs]) => [name, figure(ours.length), figure(theirs?.length)]),
]);
console.log(await formatted('chaos.md', table));

const examples = faults.flatMap(([name, ...found]) =>
  found
    .flat()
    .slice(0, 5)
    .map((text) => `${name}: ${text}`),
);
if (calm.timelines.size < workload.submissions)
  examples.push(`There should be ${workload.submissions} timelines.`);
say(examples.length === 0 ? 'No difference.' : `Failed.\n${examples.join('\n')}`);
process.exit(examples.length === 0 ? 0 : 1);

import { markdownTable } from '../../scripts/markdown.js';
import { percentile } from '../../src/core/stats/percentiles.js';
import { failing, incidentsIn, onNode, plant, quietFleet, slowed } from '../support/fleet.js';

const FLEETS = 100;
/** Finding the run at which trouble first shows takes several searches, so only these fleets are asked. */
const TRACED = 15;
/** The tests use the seeds below this. */
const FIRST_SEED = 2000;

const GPU_3 = { where: onNode('gpu-3'), shared: 'gpu-3' };
const download = (factor) => ({ change: slowed(factor, ['download']), kind: 'slower', step: 'download' });
const FAILS = { change: failing, kind: 'failing' };

const PLANTED = {
  '`download` 4× on one node of six, 16 runs': { ...GPU_3, ...download(4), count: 16 },
  'The same, 8 runs': { ...GPU_3, ...download(4), count: 8 },
  'The same, 2× and 16 runs': { ...GPU_3, ...download(2), count: 16 },
  'The same, 4× and 16 runs, with 40% of noise': {
    ...GPU_3,
    ...download(4),
    count: 16,
    shape: { noise: 0.4 },
  },
  'Everything 2.5× on all nodes, 40 runs': { change: slowed(2.5), kind: 'slower', count: 40 },
  'The same, 1.5×': { change: slowed(1.5), kind: 'slower', count: 40 },
  'One node fails 13 runs in a row': { ...GPU_3, ...FAILS, count: 13 },
  'The same, 7 runs': { ...GPU_3, ...FAILS, count: 7 },
  'Every third run fails on all nodes, 30 of 90': { ...FAILS, where: (_, at) => at % 3 === 0, count: 30 },
};

const QUIET = {
  '18% of noise, 1% of outliers, 3% of failures': {},
  '40% of noise': { noise: 0.4 },
  '10% of outliers': { outliers: 0.1 },
  '20% of failures': { failures: 0.2 },
  '150 deployments': { count: 150 },
};

const seeds = Array.from({ length: FLEETS }, (_, at) => FIRST_SEED + at);
const outOf = (results, passes) => `${results.filter(passes).length} of ${FLEETS}`;

function trial(seed, trouble) {
  const fleet = quietFleet(seed, trouble.shape);
  const keys = plant(fleet, { ...trouble, from: 300 + ((seed * 37) % 900) });
  const isIt = ({ kind, submissions }) =>
    kind === trouble.kind && submissions.some((key) => keys.includes(key));
  const found = incidentsIn(fleet);
  const [first] = found.filter(isIt);
  const isRight =
    found.length === 1 &&
    first?.shared?.value === trouble.shared &&
    first?.step === (trouble.step ?? first?.step);
  if (first === undefined) return { isFound: false };
  if (seed >= FIRST_SEED + TRACED) return { isFound: true, isRight };
  const until = (runs) => fleet.slice(0, fleet.findIndex(({ key }) => key === keys[runs - 1]) + 1);
  let [low, high] = [1, keys.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (incidentsIn(until(middle)).some(isIt)) high = middle;
    else low = middle + 1;
  }
  return { isFound: true, isRight, runs: low };
}

function searchTime(count) {
  const fleet = quietFleet(FIRST_SEED, { count, days: count / 250 });
  const before = process.cpuUsage();
  const { length } = incidentsIn(fleet);
  const { user, system } = process.cpuUsage(before);
  return [count.toLocaleString('en'), `${((user + system) / 1e6).toFixed(2)} s`, String(length)];
}

export function incidentsSection() {
  const planted = Object.entries(PLANTED).map(([name, trouble]) => {
    const results = seeds.map((seed) => trial(seed, trouble));
    const runs = results.flatMap((result) => result.runs ?? []);
    return [
      name,
      outOf(results, ({ isFound }) => isFound),
      outOf(results, ({ isRight }) => isRight),
      String(percentile(runs, 50) ?? '–'),
    ];
  });
  const quiet = Object.entries(QUIET).map(([name, shape]) => [
    name,
    outOf(seeds, (seed) => incidentsIn(quietFleet(seed, shape)).length > 0),
  ]);
  return `## Incidents

Each row is ${FLEETS} random fleets of 1,400 deployments in fifteen days, with five sizes of model, six nodes and a day on which large models are popular. Unless a row says otherwise, durations have 18% of
log-normal noise and 1% of threefold outliers, and 3% of jobs fail. Runs are independent of each other, which real ones are not; no real fleet's history has been tried.
"Described rightly" means that it is the only incident, with the right kind, step and node. The last column is the median of the first ${TRACED} fleets.

${markdownTable([['Planted trouble', 'Found', 'Described rightly', 'Bad runs until it is found'], ...planted])}

${markdownTable([['No trouble', 'Fleets with a false incident'], ...quiet])}

The search alone, in quiet fleets of 250 deployments a day with two stages and five steps. Through a store it takes longer, since every submission's summary is read first.

${markdownTable([['Deployments', 'CPU time', 'False incidents'], ...[6500, 65_000].map(searchTime)])}
`;
}

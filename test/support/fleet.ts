import { incidentsOf } from '../../src/core/fleet/incidents.js';
import { Parts } from '../../src/core/fleet/parts.js';
import { troubleIn } from '../../src/core/fleet/trouble.js';
import { DAY, HOUR, SECOND } from '../../src/core/model/units.js';
import { Random } from '../../src/simulator/random.js';
import { START } from './read.js';

// Deployments with known durations and planted trouble, as summaries and as logs.

const SIZES = [7, 8, 13, 22, 70];
const NODES = ['gpu-1', 'gpu-2', 'gpu-3', 'gpu-4', 'gpu-5', 'gpu-6'];
const DEVELOPERS = ['acme', 'globex', 'initech', 'umbra', 'northwind'];
const STEPS = ['download', 'quantize', 'ready'];

/** By default: fifteen days, with 18% of noise, 1% of threefold outliers, 3% of failures, and a day of large models. */
export function quietFleet(seed, shape = {}) {
  const { count = 1400, days = 15, start = START, noise = 0.18, outliers = 0.01, failures = 0.03 } = shape;
  const random = new Random(seed);
  const times = Array.from({ length: count }, () => start + Math.floor(random.between(0, days * DAY)));
  const took = (median) => random.around(median, noise) * (random.chance(outliers) ? 3 : 1);
  return times
    .sort((a, b) => a - b)
    .map((time, number) => {
      const isLargeDay = Math.floor((time - start) / DAY) === 9;
      const size = isLargeDay && random.chance(0.7) ? 70 : random.pick(SIZES);
      return {
        ...{ key: `fleet-${number}-v1`, time, size },
        ...{ node: random.pick(NODES), developer: random.pick(DEVELOPERS), version: '0.12.1' },
        ...{ download: took(2.6 * size), quantize: took(18 + 1.4 * size), ready: took(100 + size) },
        fails: random.chance(failures),
      };
    });
}

/** Changes `count` deployments in a row, of those from the place `from` on that pass `where`. Returns their keys. */
export function plant(fleet, { from, count, where = () => true, change }) {
  const hit = fleet.slice(from).filter(where).slice(0, count);
  hit.forEach(change);
  return hit.map(({ key }) => key);
}

export const slowed =
  (factor, steps = STEPS) =>
  (run) => {
    for (const step of steps) run[step] *= factor;
    run.fails = false;
  };
export const failing = (run) => (run.fails = true);
export const onNode = (name) => (run) => run.node === name;

const JOB_START_S = 12;

function summaryOfRun({ key, time, size, node, developer, version, download, quantize, ready, fails }) {
  const job = JOB_START_S + download + quantize;
  const outcome = fails ? 'failed' : 'succeeded';
  const steps = [
    ['job', null, outcome, job],
    ['process', 'job', outcome, fails ? null : download + quantize],
    ['download', 'process', 'succeeded', download],
    ['quantize', 'process', outcome, fails ? null : quantize],
  ];
  const wait = [['ready', null, 'succeeded', ready]];
  return {
    ...{ key, time: new Date(time).toISOString(), developer, model: null, gpu: null },
    ...{ model_size: `${size}B`, mkmlizer_version: version },
    failure: fails ? { cause: 'gpu_fault', owner: 'platform', text: '', at: 0 } : null,
    stages: [
      ['MKMLizer', time, outcome, fails ? null : job, node, steps],
      ...(fails ? [] : [['MKMLDeployer', time + job * SECOND, 'succeeded', ready, null, wait]]),
    ],
  };
}

export function incidentsIn(fleet) {
  const parts = new Parts();
  for (const run of fleet) parts.add(summaryOfRun(run));
  return incidentsOf(parts.sorted().flatMap((part, _, all) => troubleIn(part, all.length)));
}

/** What the pipeline prints of one deployment, with times. It is torn down after an hour, unless `staysUp`. */
function logOfRun({ key, time, size, download, quantize, ready, fails, staysUp }) {
  const [job, id] = [`${key}-mkmlizer`, key.replace(/-(?=v\d+$)/, '_')];
  const [downloaded, job_s] = [JOB_START_S + download, JOB_START_S + download + quantize];
  const s = (seconds) => `${seconds.toFixed(2)}s`;
  const status = (name) => `${id} status is now ${name} due to DeploymentManager action`;
  const converting = [
    [0, 'Running pipeline stage MKMLizer', `Starting job with name ${job}`],
    [downloaded, `${job}: Downloaded to shared memory in ${s(download)}`],
  ];
  const failed = [
    job_s,
    `${job}: Traceback (most recent call last):`,
    `${job}: RuntimeError: CUDA error: uncorrectable ECC error encountered`,
    `Job ${job} completed after ${s(job_s)} with status: failed`,
    status('failed'),
  ];
  const converted = [
    job_s,
    `${job}: quantized model in ${s(quantize)}`,
    `${job}: Processed model acme/otter-${size}b in ${s(download + quantize)}`,
    `Job ${job} completed after ${s(job_s)} with status: succeeded`,
    `Pipeline stage MKMLizer completed in ${s(job_s)}`,
    'Running pipeline stage MKMLDeployer',
    `Creating inference service ${key}`,
    `Waiting for inference service ${key} to be ready`,
  ];
  const deployed = [
    job_s + ready,
    `Inference service ${key} ready after ${s(ready)}`,
    `Pipeline stage MKMLDeployer completed in ${s(ready)}`,
    status('deployed'),
  ];
  const tornDown = staysUp ? [] : [[job_s + ready + HOUR / SECOND, status('torndown')]];
  return [...converting, ...(fails ? [failed] : [converted, deployed, ...tornDown])].flatMap(
    ([at, ...lines]) => lines.map((text) => ({ time: time + Math.round(at * SECOND), text })),
  );
}

export function logOfFleet(fleet) {
  const lines = fleet.flatMap(logOfRun).sort((a, b) => a.time - b.time);
  return lines.map(({ time, text }) => `${new Date(time).toISOString()} ${text}\n`).join('');
}

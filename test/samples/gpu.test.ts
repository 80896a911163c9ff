import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { throughputAt } from '../../src/core/stats/throughput.js';
import { gpuFigures } from '../../src/probing/gpu-figures.js';
import { readingsInMetrics } from '../../src/probing/gpu/dcgm.js';
import { readingsInCsv } from '../../src/probing/gpu/nvidia-smi.js';
import { batchOf, timelinesIn } from '../support/read.js';

// Real captures and pages, which are other people's data and so lie outside the project.
if (!process.env.SAMPLES) throw new Error('Set SAMPLES to the folder that holds samples/ and data/gpu/.');
const read = (...path) => readFileSync(join(process.env.SAMPLES, ...path), 'utf8');
const filesIn = (folder, ending) =>
  readdirSync(join(process.env.SAMPLES, folder)).filter((file) => file.endsWith(ending));
const figuresOf = (readings) => gpuFigures(readings, [readings], readings);
const smi = (file) => figuresOf(readingsInCsv(read('data/gpu/nvidia-smi', file)));
const outline = (gpu) => [
  gpu.name,
  gpu.utilization_percent,
  gpu.memory_used_mib,
  gpu.memory_total_mib,
  gpu.power_w,
  gpu.temperature_c,
];

test.each(filesIn('data/gpu/nvidia-smi', '.csv'))('%s is one healthy GPU', (file) => {
  const gpu = smi(file);
  expect(gpu).toMatchObject({ count: 1, throttled: false, power_capped: false, xid_errors: [], faults: [] });
  expect(outline(gpu).map((value) => value === null)).toEqual([
    false,
    file.includes('-mig-'),
    false,
    false,
    false,
    false,
  ]);
});

test.each([
  ['linux-h100-80gb-hbm3-590.48.01.load.csv', ['NVIDIA H100 80GB HBM3', 100, 19_818, 81_559, 631.95, 59]],
  ['linux-h100-mig-590.48.01.load.csv', ['NVIDIA H100 80GB HBM3', null, 11_125, 81_559, 433.78, 53]],
  [
    'windows-geforce-rtx-2080-super-610.62.idle.csv',
    ['NVIDIA GeForce RTX 2080 SUPER', 0, 797, 8192, 39.25, 40],
  ],
])('nvidia-smi: %s', (file, expected) => {
  expect(outline(smi(file))).toEqual(expected);
});

test.each([
  ['a100-vgpu.prom', ['GRID A100-10C', 0, 0, 10_239, null, null]],
  ['l40s.prom', ['NVIDIA L40S', 0, 0, 46_067, 35.69, 32]],
  ['t4.prom', ['Tesla T4', 91, 5120, 15_358, 68.24, 74]],
])('DCGM: %s', (file, expected) => {
  const gpu = figuresOf(readingsInMetrics(read('data/gpu/dcgm', file)));
  expect(outline(gpu)).toEqual(expected);
  expect(gpu).toMatchObject({ count: 1, throttled: null, xid_errors: [], faults: [] });
});

test("the pages' levels give the throughput that the pipeline stored", () => {
  const profiles = filesIn('samples', '.txt').flatMap((file) =>
    [...timelinesIn(batchOf(read('samples', file))).values()].flatMap((timeline) => timeline.profiles),
  );
  const computed = profiles.map(({ levels }) => throughputAt(levels, 3.7));
  expect(computed).toEqual(profiles.map(({ throughput_3p7s }) => throughput_3p7s));
  expect(computed.filter((value) => value !== null).sort()).toEqual([0.63, 0.8, 1.47]);
});

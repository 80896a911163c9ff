import { LATENCY_BUDGET_S } from '../src/core/stats/throughput.js';
import { distinct, each, most, percentile, top } from './kit/columns.js';
import type { Dashboard } from './kit/dashboard.js';
import { indexOf } from './kit/data-views.js';
import { chart, table } from './kit/lens.js';
import { INK, vegaLite } from './kit/panels.js';

const MOST_POINTS = 5000;
const AT_BUDGET = `Requests/s at ${LATENCY_BUDGET_S} s`;

const GPU = each('GPU', 'submission.gpu');
const SIZE = each('Model size', 'submission.model_size');
const BATCH = each('Batch size', 'stagewatch.batch_size', 'number');

const terms = (field: string): object => ({ terms: { field } });
const median = (field: string): object => ({ percentiles: { field, percents: [50], keyed: false } });

/** Lens cannot draw one metric against another. */
const curves = vegaLite(
  'curves',
  'Throughput against latency: the median of each batch size',
  (site) => ({
    index: indexOf(site, 'profile_level'),
    body: {
      size: 0,
      aggs: {
        points: {
          composite: {
            size: MOST_POINTS,
            sources: [
              { gpu: terms(GPU.sourceField) },
              { size: terms(SIZE.sourceField) },
              { batch: terms(BATCH.sourceField) },
            ],
          },
          aggs: {
            throughputs: median('stagewatch.throughput'),
            latencies: median('stagewatch.latency_mean'),
          },
        },
      },
    },
    property: 'aggregations.points.buckets',
    followsTimePicker: true,
  }),
  {
    transform: [
      { calculate: 'datum.key.gpu', as: 'gpu' },
      { calculate: 'datum.key.size', as: 'size' },
      { calculate: 'parseFloat(datum.size) || MAX_VALUE', as: 'billions' },
      { calculate: 'datum.key.batch', as: 'batch' },
      { calculate: 'datum.throughputs.values[0].value', as: 'throughput' },
      { calculate: 'datum.latencies.values[0].value', as: 'latency' },
      { filter: 'isValid(datum.throughput) && isValid(datum.latency)' },
    ],
    layer: [
      {
        encoding: {
          x: { field: 'latency', type: 'quantitative', title: 'Mean latency (s)', axis: { tickCount: 10 } },
          y: { field: 'throughput', type: 'quantitative', title: 'Requests/s', axis: { tickCount: 6 } },
          color: { field: 'size', title: SIZE.label, sort: { field: 'billions', op: 'min' } },
        },
        layer: [
          {
            mark: { type: 'line', opacity: 0.6 },
            encoding: { detail: { field: 'gpu' }, order: { field: 'batch', type: 'quantitative' } },
          },
          {
            name: 'points',
            mark: { type: 'point', filled: true, size: 70, opacity: 1 },
            encoding: {
              shape: { field: 'gpu', title: GPU.label, legend: { labelLimit: 240 } },
              tooltip: [
                { field: 'gpu', title: GPU.label },
                { field: 'size', title: SIZE.label },
                { field: 'batch', title: BATCH.label },
                { field: 'throughput', type: 'quantitative', format: '.3~r' },
                { field: 'latency', type: 'quantitative', format: '.3~r' },
                { field: 'doc_count', title: 'Profiles' },
              ],
            },
          },
        ],
      },
      {
        data: { values: [{}] },
        encoding: { x: { datum: LATENCY_BUDGET_S, type: 'quantitative' } },
        layer: [
          { mark: { type: 'rule', strokeDash: [4, 4], color: INK } },
          { mark: { type: 'text', text: `${LATENCY_BUDGET_S} s`, align: 'left', dx: 4, y: 8, color: INK } },
        ],
      },
    ],
  },
);

export const profiles: Dashboard = {
  name: 'profiles',
  title: 'Profiles',
  description: 'Throughput against latency, by GPU and model size.',
  since: 'now-1y',
  controls: {
    view: 'profile_level',
    fields: ['submission.gpu', 'submission.model_size', 'stagewatch.source', 'submission.key'],
  },
  rows: [
    [20, curves],
    [
      13,
      table({
        id: 'by-gpu',
        title: 'Throughput by GPU and model size',
        view: 'profile_level',
        by: [GPU, SIZE],
        show: [
          distinct('Submissions', 'submission.key'),
          percentile(50, `${AT_BUDGET}, p50`, 'stagewatch.throughput_3p7s'),
          most('Most requests/s', 'stagewatch.throughput'),
        ],
      }),
      table({
        id: 'fastest',
        title: 'The fastest submissions',
        view: 'profile_level',
        only: 'stagewatch.throughput_3p7s : *',
        by: [top(20, 'Submission', 'submission.key')],
        show: [most(AT_BUDGET, 'stagewatch.throughput_3p7s')],
      }),
    ],
    [
      13,
      chart('line', {
        id: 'throughput',
        title: 'Median requests/s by model size',
        view: 'profile_level',
        by: [SIZE, BATCH],
        show: [percentile(50, 'Requests/s', 'stagewatch.throughput')],
      }),
      chart('line', {
        id: 'latency',
        title: "Median of the profiles' p90 latency by model size",
        view: 'profile_level',
        by: [SIZE, BATCH],
        show: [percentile(50, 'p90 latency', 'stagewatch.latency_p90')],
      }),
    ],
    [
      13,
      table({
        id: 'under-load',
        title: 'Tokens and the GPU under load, from `stagewatch profile`',
        view: 'profile_level',
        only: 'stagewatch.source : probe',
        by: [GPU, BATCH],
        show: [
          percentile(50, 'Tokens/s', 'stagewatch.tokens_per_s'),
          percentile(50, 'First token', 'stagewatch.ttft_p50_s'),
          percentile(50, 'Each further token', 'stagewatch.tpot_p50_s'),
          percentile(50, 'Utilization (%)', 'stagewatch.gpu.utilization_percent'),
          most('Most memory (MiB)', 'stagewatch.gpu.memory_used_mib'),
          most('Most power (W)', 'stagewatch.gpu.power_w'),
          most('Hottest (°C)', 'stagewatch.gpu.temperature_c'),
        ],
      }),
    ],
  ],
};

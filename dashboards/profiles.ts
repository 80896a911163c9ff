import { LATENCY_BUDGET_S } from '../src/core/stats/throughput.js';
import { distinct, each, most, percentile, top } from './kit/columns.js';
import type { Dashboard, Panel } from './kit/dashboard.js';
import { indexOf } from './kit/data-views.js';
import { table } from './kit/lens.js';
import { INK, type Search, vegaLite } from './kit/panels.js';
import type { Site } from './kit/site.js';

const MOST_POINTS = 5000;
const AT_BUDGET = `Requests/s at ${LATENCY_BUDGET_S} s`;

const GPU = each('GPU', 'submission.gpu');
const SIZE = each('Model size', 'submission.model_size');
const BATCH = each('Batch size', 'stagewatch.batch_size', 'number');

const terms = (field: string): object => ({ terms: { field } });
const median = (field: string): object => ({ percentiles: { field, percents: [50], keyed: false } });

/** A point for each combination of the keys, with the median of each figure. Both are given as names of fields. */
function medians(keys: Record<string, string>, figures: Record<string, string>): (site: Site) => Search {
  const sources = Object.entries(keys).map(([name, field]) => ({ [name]: terms(field) }));
  const aggs = Object.fromEntries(Object.entries(figures).map(([name, field]) => [name, median(field)]));
  return (site) => ({
    index: indexOf(site, 'profile_level'),
    body: { size: 0, aggs: { points: { composite: { size: MOST_POINTS, sources }, aggs } } },
    property: 'aggregations.points.buckets',
    followsTimePicker: true,
  });
}

const SIZE_AND_BATCH = { size: SIZE.sourceField, batch: BATCH.sourceField };
const READ_SIZE_AND_BATCH = [
  { calculate: 'datum.key.size', as: 'size' },
  { calculate: 'parseFloat(datum.size) || MAX_VALUE', as: 'billions' },
  { calculate: 'datum.key.batch', as: 'batch' },
];
const COLOUR_BY_SIZE = { field: 'size', title: SIZE.label, sort: { field: 'billions', op: 'min' } } as const;

/** On a Lens axis of terms, batch sizes would stand in the order that the series first have them. */
function byBatchSize(id: string, title: string, label: string, field: string): Panel {
  return vegaLite(id, title, medians(SIZE_AND_BATCH, { figures: field }), {
    transform: [
      ...READ_SIZE_AND_BATCH,
      { calculate: 'datum.figures.values[0].value', as: 'figure' },
      { filter: 'isValid(datum.figure)' },
    ],
    encoding: {
      x: { field: 'batch', type: 'quantitative', title: BATCH.label, axis: { tickMinStep: 1 } },
      y: { field: 'figure', type: 'quantitative', title: label, axis: { tickCount: 5 } },
      color: COLOUR_BY_SIZE,
    },
    layer: [
      { mark: { type: 'line' } },
      {
        name: 'points',
        mark: { type: 'point', filled: true, opacity: 1 },
        encoding: {
          tooltip: [
            { field: 'size', title: SIZE.label },
            { field: 'batch', title: BATCH.label },
            { field: 'figure', type: 'quantitative', title: label, format: '.3~r' },
          ],
        },
      },
    ],
  });
}

/** Lens cannot draw one metric against another. */
const curves = vegaLite(
  'curves',
  'Throughput against latency: the median of each batch size',
  medians(
    { gpu: GPU.sourceField, ...SIZE_AND_BATCH },
    { throughputs: 'stagewatch.throughput', latencies: 'stagewatch.latency_mean' },
  ),
  {
    transform: [
      { calculate: 'datum.key.gpu', as: 'gpu' },
      ...READ_SIZE_AND_BATCH,
      { calculate: 'datum.throughputs.values[0].value', as: 'throughput' },
      { calculate: 'datum.latencies.values[0].value', as: 'latency' },
      { filter: 'isValid(datum.throughput) && isValid(datum.latency)' },
    ],
    layer: [
      {
        encoding: {
          x: { field: 'latency', type: 'quantitative', title: 'Mean latency (s)', axis: { tickCount: 10 } },
          y: { field: 'throughput', type: 'quantitative', title: 'Requests/s', axis: { tickCount: 6 } },
          color: COLOUR_BY_SIZE,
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
      byBatchSize('throughput', 'Median requests/s by model size', 'Requests/s', 'stagewatch.throughput'),
      byBatchSize(
        'latency',
        "Median of the profiles' p90 latency by model size",
        'p90 latency (s)',
        'stagewatch.latency_p90',
      ),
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

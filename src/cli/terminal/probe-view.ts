import { kindOfFailure } from '../../core/model/probe-failures.js';
import type { GpuFigures } from '../../core/model/measurements.js';
import type { MeasuredCheck, MeasuredLevel, MeasuredProfile } from '../../core/model/timeline.js';
import { counted } from '../../core/model/wording.js';
import { type Column, table } from './table.js';
import type { Screen } from './text.js';

/** Three significant digits, and never an exponent. */
function figure(value: number | null | undefined, unit: string = ''): string | null {
  if (value === null || value === undefined) return null;
  return `${value >= 100 || value === 0 ? Math.round(value) : value.toPrecision(3)}${unit}`;
}

function parts(...texts: (string | null | false)[]): string {
  return texts.filter((text) => typeof text === 'string').join(', ');
}

export function levelLine({ batch_size, requests, failed, throughput, latency_mean }: MeasuredLevel): string {
  return `Batch size ${batch_size}: ${parts(counted(requests, 'request'), failed > 0 && `${failed} failed`, figure(throughput, '/s'), figure(latency_mean, ' s on average'))}`;
}

function gpuLine({ name, utilization_percent, memory_used_mib, power_w, temperature_c }: GpuFigures): string {
  return `GPU: ${parts(name, figure(utilization_percent, '% busy'), figure(memory_used_mib, ' MiB'), figure(power_w, ' W'), figure(temperature_c, ' °C'))}.`;
}

/** The figures that the pipeline's own summary does not print. */
export function checkDetails(check: MeasuredCheck): string[] {
  const { throughput, tokens_per_s, ttft_p50_s, tpot_p50_s, failures, gpu } = check;
  const rates = parts(
    figure(throughput, ' requests/s'),
    figure(tokens_per_s, ' tokens/s (reported)'),
    figure(ttft_p50_s, ' s to the first token'),
    figure(tpot_p50_s, ' s for each'),
  );
  return [
    ...(throughput ? [`Throughput: ${rates}.`] : []),
    ...(failures.length > 0
      ? [`Failures by class: ${parts(...failures.map((each) => `${kindOfFailure(each)}: ${each.count}`))}.`]
      : []),
    ...(gpu === null ? [] : [gpuLine(gpu)]),
  ];
}

const COLUMNS: Record<string, Column<MeasuredLevel>['cell']> = {
  batch: (level) => level.batch_size,
  sent: (level) => level.requests,
  failed: (level) => level.failed,
  'req/s': (level) => figure(level.throughput),
  goodput: (level) => figure(level.goodput),
  'tok/s': (level) => figure(level.tokens_per_s),
  'mean s': (level) => figure(level.latency_mean),
  '±': ({ latency_mean: mean, latency_mean_ci: interval }) =>
    mean && interval && `${(((interval[1] ?? mean) / mean - 1) * 100).toFixed(1)}%`,
  p50: (level) => figure(level.latency_p50),
  p90: (level) => figure(level.latency_p90),
  p99: (level) => figure(level.latency_p99),
  TTFT: (level) => figure(level.ttft_p50_s),
  TPOT: (level) => figure(level.tpot_p50_s),
  GPU: ({ gpu }) => figure(gpu?.utilization_percent, '%'),
  MiB: ({ gpu }) => figure(gpu?.memory_used_mib),
  W: ({ gpu }) => figure(gpu?.power_w),
  '°C': ({ gpu }) => figure(gpu?.temperature_c),
};

export function profileView(profile: MeasuredProfile, screen: Screen): string[] {
  const { id, levels } = profile;
  if (levels.length === 0) return ['No level was finished.'];
  const columns = Object.entries(COLUMNS)
    .filter(([, cell]) => levels.some((level) => cell(level) !== null))
    .map(([title, cell]): Column<MeasuredLevel> => ({ title, cell, align: 'right' }));
  return [
    ...table(levels, columns, screen),
    '',
    ...plot(profile, screen),
    screen.paint('bold', verdict(profile)),
    `This profile's id is ${id}.`,
  ];
}

/** Each level's mean latency as a bar that goes on, lighter, to its 90th percentile. A line marks the budget. */
function plot({ levels, budget_s }: MeasuredProfile, { width, paint }: Screen): string[] {
  const longest = Math.max(...levels.flatMap((level) => [level.latency_mean ?? 0, level.latency_p90 ?? 0]));
  if (longest === 0) return [];
  const showsBudget = budget_s <= longest * 2;
  const cellsOf = (seconds: number | null): number =>
    Math.round(((seconds ?? 0) / Math.max(longest, showsBudget ? budget_s : 0)) * Math.min(60, width - 20));
  const rows = levels.map(({ batch_size, latency_mean, latency_p90 }) => {
    const bar = '█'.repeat(cellsOf(latency_mean)).padEnd(cellsOf(latency_p90), '░');
    const at = cellsOf(budget_s);
    const drawn = showsBudget
      ? `${paint('cyan', bar.slice(0, at).padEnd(at))}│${paint('yellow', bar.slice(at))}`
      : paint('cyan', bar);
    return `${String(batch_size).padStart(5)}  ${drawn} ${figure(latency_mean, ' s') ?? '–'}`;
  });
  return [paint('dim', `batch  █ mean latency  ░ p90${showsBudget ? `  │ ${budget_s} s` : ''}`), ...rows, ''];
}

function verdict(profile: MeasuredProfile): string {
  const { levels, budget_s, throughput_at_budget: throughput } = profile;
  const { throughput_at_budget_ci: interval, throughput_at_budget_p90: atP90 } = profile;
  if (throughput === null) {
    const latencies = levels.flatMap(({ latency_mean }) => latency_mean ?? []);
    const why =
      latencies.length === 0
        ? 'no reply was healthy'
        : `every level's mean latency is ${Math.min(...latencies) > budget_s ? 'above' : 'below'} it`;
    return `There is no throughput at ${budget_s} s, because ${why}.`;
  }
  const range = interval === null ? '' : ` (${interval.join(' to ')})`;
  return `${throughput} requests/s${range} at a mean latency of ${budget_s} s${atP90 === null ? '' : `, and ${atP90} with p90 there`}.`;
}

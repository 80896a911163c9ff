import type { GpuFigures, LoadFigures } from '../core/model/measurements.js';
import { talliedFailures } from '../core/model/probe-failures.js';
import type { MeasuredLevel } from '../core/model/timeline.js';
import { mean, percentile, tidy, tidyOrNull } from '../core/stats/percentiles.js';
import { estimate, percentileInterval } from './intervals.js';
import type { Sample } from './probes.js';

/** What was seen while one load was applied. */
export interface Observed {
  /** In the order in which they ended. */
  samples: Sample[];
  duration_s: number;
  client_lag_s: number;
  gpu: GpuFigures | null;
  /** The length that prompts were meant to have. */
  input_tokens: number;
  /** The endpoint had stopped answering. */
  gaveUp: boolean;
}

export function healthy(samples: Sample[]): Sample[] {
  return samples.filter(({ failure }) => failure === null);
}

/** Whether the endpoint was down at the end: it refused a connection, or the last `mostUnanswered` requests all failed. */
export function endsDead(samples: Sample[], mostUnanswered: number): boolean {
  const last = samples.slice(samples.findLastIndex(({ failure }) => failure === null) + 1);
  return last.length >= mostUnanswered || last.some(({ failure }) => failure?.class === 'refused');
}

/** A level needs a wave of requests that builds its load up, one to measure, and one that holds the load meanwhile. */
export function requestsOfLevel(batchSize: number, samples: number): number {
  return batchSize === 1 ? samples : Math.max(samples, 3 * batchSize);
}

/** The requests that ran while the batch was full. They are picked in sending order, so that slow ones are not left out. */
function steady(samples: Sample[], batchSize: number): Sample[] {
  const inTurn = samples.toSorted((a, b) => a.index - b.index);
  const middle = batchSize === 1 ? inTurn : inTurn.slice(batchSize, 1 - batchSize);
  return healthy(middle).length > 0 ? middle : inTurn;
}

export function levelOf(batch_size: number, observed: Observed, budget_s: number): MeasuredLevel {
  const measured = steady(observed.samples, batch_size);
  const latencies = healthy(measured).map(({ latency_s }) => latency_s);
  const perSecond = (amountOf: (healthy: Sample[]) => number | null): ReturnType<typeof estimate> =>
    estimate(measured, (group) => {
      const amount = amountOf(healthy(group));
      return amount && (amount * batch_size) / group.reduce((sum, { slot_s }) => sum + slot_s, 0);
    });
  const [throughput, throughput_ci] = perSecond((good) => good.length);
  const [goodput, goodput_ci] = perSecond(
    (good) => good.filter(({ latency_s }) => latency_s <= budget_s).length,
  );
  const [tokens_per_s, tokens_per_s_ci] = perSecond(outputTokens);
  const [latency_mean, latency_mean_ci] = estimate(latencies, mean);
  return {
    batch_size,
    throughput,
    latency_mean,
    latency_p50: tidyOrNull(percentile(latencies, 50)),
    latency_p90: tidyOrNull(percentile(latencies, 90)),
    latency_p99: tidyOrNull(percentile(latencies, 99)),
    requests: observed.samples.length,
    failed: observed.samples.length - healthy(observed.samples).length,
    goodput,
    throughput_ci,
    goodput_ci,
    tokens_per_s_ci,
    latency_mean_ci,
    latency_p50_ci: percentileInterval(latencies, 50),
    latency_p90_ci: percentileInterval(latencies, 90),
    latency_p99_ci: percentileInterval(latencies, 99),
    ...loadFigures(observed, healthy(measured)),
    tokens_per_s,
  };
}

/** Failures are counted over all requests, and the other figures over the `good` ones. */
export function loadFigures(observed: Observed, good: Sample[]): LoadFigures {
  const failed = observed.samples.flatMap(({ failure }) =>
    failure === null ? [] : { ...failure, count: 1 },
  );
  const tokens = outputTokens(good);
  const inputTokens = mean(good.flatMap((sample) => sample.input_tokens ?? []));
  const firstTokens = good.flatMap(({ ttft_s }) => ttft_s ?? []);
  const laterTokens = good.flatMap(({ latency_s, ttft_s, output_tokens, choices }) => {
    // A server generates a reply's choices in parallel.
    const length = (output_tokens ?? 0) / (choices ?? 1);
    return ttft_s === null || length <= 1 ? [] : (latency_s - ttft_s) / (length - 1);
  });
  return {
    failures: talliedFailures(failed),
    resent: observed.samples.filter(({ wasResent }) => wasResent).length,
    tokens_per_s: tokens && tidy(tokens / observed.duration_s),
    input_tokens: tidy(inputTokens ?? observed.input_tokens),
    input_tokens_source: inputTokens === null ? 'estimated' : 'reported',
    output_tokens: tokens && tidy(tokens / good.length),
    output_tokens_source: tokens === null ? null : 'reported',
    choices: good.reduce<number | null>(
      (fewest, { choices }) => (choices === null ? fewest : Math.min(choices, fewest ?? choices)),
      null,
    ),
    ttft_p50_s: tidyOrNull(percentile(firstTokens, 50)),
    ttft_p50_s_ci: percentileInterval(firstTokens, 50),
    tpot_p50_s: tidyOrNull(percentile(laterTokens, 50)),
    tpot_p50_s_ci: percentileInterval(laterTokens, 50),
    client_lag_s: tidy(observed.client_lag_s),
    gpu: observed.gpu,
  };
}

/** Null unless every reply gave its count. */
function outputTokens(good: Sample[]): number | null {
  const total = good.reduce((sum, { output_tokens }) => sum + (output_tokens ?? NaN), 0);
  return good.length === 0 || Number.isNaN(total) ? null : total;
}

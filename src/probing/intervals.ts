import type { Interval } from '../core/model/measurements.js';
import { mean, tidy } from '../core/stats/percentiles.js';

export const Z_95 = 1.96;
/** Student's t for 2 to 10 groups. */
const T_95 = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262];

/**
 * A figure and its confidence interval, by the method of batch means. Overlapping requests are slow together,
 * so the spread of single requests would give too narrow an interval. The spread of consecutive groups is used.
 */
export function estimate<Item>(
  items: Item[],
  figureOf: (items: Item[]) => number | null,
): [value: number | null, interval: Interval] {
  const value = items.length === 0 ? null : figureOf(items);
  if (value === null) return [null, null];
  const count = Math.min(items.length, T_95.length + 1);
  const edge = (group: number): number => Math.round((group * items.length) / count);
  const figures = Array.from(
    { length: count },
    (_, group) => figureOf(items.slice(edge(group), edge(group + 1))) ?? [],
  ).flat();
  const [t, centre] = [T_95[figures.length - 2], mean(figures) ?? 0];
  if (t === undefined) return [tidy(value), null];
  const variance = figures.reduce((sum, figure) => sum + (figure - centre) ** 2, 0) / (figures.length - 1);
  const margin = t * Math.sqrt(variance / figures.length);
  return [tidy(value), [tidy(Math.max(0, value - margin)), tidy(value + margin)]];
}

/** Between two order statistics, whatever the distribution. Null where the sample is too small to have them. */
export function percentileInterval(values: number[], percent: number): Interval {
  const sorted = values.toSorted((a, b) => a - b);
  const rank = (sorted.length * percent) / 100;
  const margin = Z_95 * Math.sqrt(rank * (1 - percent / 100));
  const [low, high] = [sorted[Math.round(rank - margin) - 1], sorted[Math.round(rank + margin)]];
  return low === undefined || high === undefined ? null : [tidy(low), tidy(high)];
}

/** The highest failure rate under which so few failures still have a chance of 5% (Clopper and Pearson). */
export function failureRateAtMost(failed: number, requests: number): number {
  if (failed >= requests) return 1;
  let [low, high] = [failed / requests, 1];
  while (high - low > 1e-7) {
    const rate = (low + high) / 2;
    if (chanceOfAtMost(failed, requests, rate) > 0.05) low = rate;
    else high = rate;
  }
  return tidy(high);
}

function chanceOfAtMost(failed: number, requests: number, rate: number): number {
  const logOdds = Math.log(rate / (1 - rate));
  let [logTerm, sum] = [requests * Math.log1p(-rate), 0];
  for (let count = 0; count <= failed; count++) {
    sum += Math.exp(logTerm);
    logTerm += Math.log((requests - count) / (count + 1)) + logOdds;
  }
  return sum;
}

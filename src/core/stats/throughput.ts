import type { Level } from '../model/timeline.js';

export const LATENCY_BUDGET_S = 3.7;

/** A latency, or another figure, by batch size. */
export type Curve = (readonly [batchSize: number, value: number])[];

type Figure = (level: Level) => number | null | undefined;

const meanLatency: Figure = (level) => level.latency_mean;

export function curveOf(levels: readonly Level[], valueOf: Figure = meanLatency): Curve {
  return levels
    .flatMap((level): Curve => {
      const value = valueOf(level) ?? null;
      return value === null ? [] : [[level.batch_size, value]];
    })
    .sort(([a], [b]) => a - b);
}

/** Linear interpolation between the first two neighbours that bracket `x`; null where none do. */
export function valueAt(curve: Curve, x: number): number | null {
  for (const [index, [highX, highY]] of curve.entries()) {
    const [lowX, lowY] = curve[index - 1] ?? [highX, highY];
    if (lowX <= x && x <= highX) return lowY + ((x - lowX) / (highX - lowX || 1)) * (highY - lowY);
  }
  return null;
}

/** The batch size at which a latency first reaches the budget. */
function batchAt(levels: readonly Level[], budget_s: number, latency: Figure): number | null {
  const batchByLatency: Curve = curveOf(levels, latency).map(([batchSize, seconds]) => [seconds, batchSize]);
  return valueAt(batchByLatency, budget_s);
}

/**
 * Requests a second at the batch size whose mean latency just meets the budget. The batch size is what is
 * interpolated, as the pipeline does it. Null where no two levels bracket the budget.
 */
export function throughputAt(
  levels: readonly Level[],
  budget_s: number,
  latency: Figure = meanLatency,
): number | null {
  return rate(batchAt(levels, budget_s, latency), budget_s);
}

/** The same where the 90th percentile meets the budget. It is still the mean latency that sets the rate. */
export function throughputAtP90(levels: readonly Level[], budget_s: number): number | null {
  const batchSize = batchAt(levels, budget_s, (level) => level.latency_p90);
  return rate(batchSize, valueAt(curveOf(levels), batchSize ?? NaN));
}

/** Little's law, to the pipeline's two decimals. */
function rate(batchSize: number | null, latency_s: number | null): number | null {
  return batchSize === null || latency_s === null ? null : Math.round((batchSize / latency_s) * 100) / 100;
}

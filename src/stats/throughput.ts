import type { Level } from '../model/timeline.js';

export const LATENCY_BUDGET_S = 3.7;

/**
 * Requests a second at the batch size whose mean latency just meets the budget. The batch size is what is
 * interpolated, as the pipeline does it. Null where no two levels bracket the budget.
 */
export function throughputAt(levels: readonly Level[], budget_s: number): number | null {
  const sorted = levels.toSorted((a, b) => a.batch_size - b.batch_size);
  for (const [index, high] of sorted.entries()) {
    const low = sorted[index - 1] ?? high;
    if (low.latency_mean === null || high.latency_mean === null) continue;
    if (low.latency_mean > budget_s || high.latency_mean < budget_s) continue;
    const share = (budget_s - low.latency_mean) / (high.latency_mean - low.latency_mean || 1);
    return Math.round(((low.batch_size + share * (high.batch_size - low.batch_size)) / budget_s) * 100) / 100;
  }
  return null;
}

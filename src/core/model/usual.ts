// What findings and the page both mean by a stage's usual time.

/** With fewer runs than this to compare with, nothing is claimed. */
export const LEAST_HISTORY = 10;
const SLOW_RATIO = 1.25;
const SLOW_MARGIN_S = 5;

/** Beyond the 90th percentile, and well above the median. */
export function isSlow(seconds: number, { p50_s, p90_s }: { p50_s: number; p90_s: number }): boolean {
  return seconds > Math.max(p90_s, p50_s * SLOW_RATIO, p50_s + SLOW_MARGIN_S);
}

/** A value and how many times it occurred. */
export type Tally = readonly [value: number, count: number];

/** Linear interpolation at rank (n - 1)p, as the pipeline and NumPy do it. `tallies` must be in order. */
export function percentileOfTallies(tallies: readonly Tally[], percent: number): number | null {
  const total = tallies.reduce((sum, [, count]) => sum + count, 0);
  if (total === 0) return null;
  const rank = ((total - 1) * percent) / 100;
  const valueAt = (index: number): number => {
    let passed = 0;
    return tallies.find(([, count]) => (passed += count) > index)?.[0] ?? NaN;
  };
  const [low, high] = [valueAt(Math.floor(rank)), valueAt(Math.min(total - 1, Math.ceil(rank)))];
  return low + (high - low) * (rank - Math.floor(rank));
}

export function percentile(values: readonly number[], percent: number): number | null {
  return percentileOfTallies(
    values.toSorted((a, b) => a - b).map((value) => [value, 1]),
    percent,
  );
}

export function mean(values: readonly number[]): number | null {
  return values.length === 0 ? null : values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** Sheds the dust that adding decimal fractions leaves. */
export function tidy(seconds: number): number {
  return Math.round(seconds * 1e6) / 1e6;
}

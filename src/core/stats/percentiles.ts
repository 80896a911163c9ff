/** A value and how many times it occurred. */
export type Tally = readonly [value: number, count: number];

/** Linear interpolation at rank (n - 1)p, as the pipeline and NumPy do it. */
function interpolated(
  total: number,
  percent: number,
  valueAt: (index: number) => number | undefined,
): number | null {
  if (total === 0) return null;
  const rank = ((total - 1) * percent) / 100;
  const low = valueAt(Math.floor(rank)) ?? NaN;
  const high = valueAt(Math.min(total - 1, Math.ceil(rank))) ?? NaN;
  return low + (high - low) * (rank - Math.floor(rank));
}

/** `tallies` must be in order. */
export function percentileOfTallies(tallies: readonly Tally[], percent: number): number | null {
  return interpolated(
    sum(tallies, ([, count]) => count),
    percent,
    (index) => {
      let passed = 0;
      return tallies.find(([, count]) => (passed += count) > index)?.[0];
    },
  );
}

export function percentiles(values: readonly number[], percents: number[]): (number | null)[] {
  const sorted = values.toSorted((a, b) => a - b);
  return percents.map((percent) => interpolated(sorted.length, percent, (index) => sorted[index]));
}

export function percentile(values: readonly number[], percent: number): number | null {
  return percentiles(values, [percent])[0] ?? null;
}

export function mean(values: readonly number[]): number | null {
  return values.length === 0 ? null : sum(values, (value) => value) / values.length;
}

/** Rounds to six decimals, to remove floating-point error. */
export function tidy(seconds: number): number {
  return Math.round(seconds * 1e6) / 1e6;
}

export function tidyOrNull(value: number | null): number | null {
  return value && tidy(value);
}

export function sum<Item>(items: readonly Item[], amountOf: (item: Item) => number | null): number {
  return items.reduce((total, item) => total + (amountOf(item) ?? 0), 0);
}

import type { Tally } from './percentiles.js';

// A long history has nearly as many distinct durations as stages. Most can be merged without changing what is reported.

const EXACT_PERCENTS = [50, 90, 99];
/** A stage is left out of its own history, which moves each rank by one. */
const MARGIN = 2;
export const MOST_UNLUMPED = 2000;
const LUMPS = 200;
const LONGEST = 100;

/** The ranges of ranks that must stay exact: those around the reported percentiles, and perhaps the longest durations. */
export function exactPlaces(total: number, withLongest: boolean): [first: number, last: number][] {
  const places = EXACT_PERCENTS.map((percent): [number, number] => {
    const rank = ((total - 1) * percent) / 100;
    return [Math.floor(rank) - MARGIN, Math.ceil(rank) + MARGIN];
  });
  return withLongest ? [...places, [total - LONGEST, total - 1]] : places;
}

/** Tallies of sorted durations. In a long list, neighbours are merged into one value, except at the exact ranks. */
export function lumped(sorted: ArrayLike<number>): Tally[] {
  const total = sorted.length;
  const exact = exactPlaces(total, true);
  const isExact = (at: number): boolean =>
    at === 0 || exact.some(([first, last]) => at >= first && at <= last);
  const size = total <= MOST_UNLUMPED ? 1 : Math.ceil(total / LUMPS);
  const tallies: [number, number][] = [];
  for (let at = 0; at < total;) {
    const end = isExact(at)
      ? at + 1
      : Math.min(at + size, ...exact.flatMap(([first]) => (first > at ? first : [])));
    const [value, last] = [sorted[(at + end - 1) >> 1] ?? NaN, tallies.at(-1)];
    if (last?.[0] === value) last[1] += end - at;
    else tallies.push([value, end - at]);
    at = end;
  }
  return tallies;
}

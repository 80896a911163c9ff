import type { Bar } from '../model/timeline.js';

/** One second of a bar's own clock, and the counts in its first and last frame. */
export type BarSecond = [second: number, first: number, last: number];

const SHORTEST_STALL_S = 5;
/** A bar is stalled below this share of its usual rate. */
const STALLED_RATE = 0.125;

/**
 * Stalls come from counts and the bar's clock, never from the printed rate: a frame that is redrawn during a
 * stall still shows the old one.
 */
export function findStalls(seconds: BarSecond[]): Bar['stalls'] {
  const stalledRate = usualRate(seconds) * STALLED_RATE;
  const stalls: Bar['stalls'] = [];
  let open: Bar['stalls'][number] | null = null;

  for (const [index, [second, first, last]] of seconds.entries()) {
    const [before, , done] = seconds[index - 1] ?? [second, first, first];
    const span = second - before;
    // The clock shows whole seconds, so neighbouring ones may be an instant apart.
    const isSlow = span > 0 && ((span > 1 ? first : last) - done) / span < stalledRate;
    if (isSlow) {
      if (open === null) stalls.push((open = { start_s: before, duration_s: 0, done }));
      open.duration_s += span;
    }
    if (!isSlow || last - first >= stalledRate) open = null;
  }
  return stalls.filter((stall) => stall.duration_s >= SHORTEST_STALL_S);
}

/** The median rate, weighted by items, so that time spent stalled does not lower it. */
function usualRate(seconds: BarSecond[]): number {
  const stretches = seconds.map(([second, first, last], index) => {
    const [before, , done] = seconds[index - 1] ?? [second - 1, first, first];
    return { items: last - done, rate: (last - done) / (second - before) };
  });
  let remaining = stretches.reduce((items, stretch) => items + stretch.items, 0) / 2;
  return stretches.sort((a, b) => a.rate - b.rate).find(({ items }) => (remaining -= items) <= 0)?.rate ?? 0;
}

/** At most `most` of the seconds: the ends, and those where the curve bends most. */
export function thin(seconds: BarSecond[], most: number): BarSecond[] {
  let kept = seconds;
  while (kept.length > most) {
    const bends = kept.map((middle, index) => bend(kept[index - 1], middle, kept[index + 1]));
    // Only every other point may go in one pass, since dropping a point changes the bend of its neighbours.
    const straightest = [...kept.keys()]
      .filter((index) => index % 2 === 1 && index < kept.length - 1)
      .sort((a, b) => (bends[a] ?? 0) - (bends[b] ?? 0))
      .slice(0, Math.min(kept.length - most, Math.ceil(kept.length / 4)));
    const dropped = new Set(straightest);
    kept = kept.filter((_, index) => !dropped.has(index));
  }
  return kept;
}

function bend(before: BarSecond | undefined, middle: BarSecond, after: BarSecond | undefined): number {
  if (before === undefined || after === undefined) return Infinity;
  return Math.abs(
    (middle[0] - before[0]) * (after[2] - before[2]) - (after[0] - before[0]) * (middle[2] - before[2]),
  );
}

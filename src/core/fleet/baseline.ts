import { groupBy } from '../model/collections.js';
import { DAY } from '../model/units.js';
import type { Sample } from './parts.js';

/** A run's history is the runs of this long before it, or the last `HISTORY_RUNS` if that is more. */
export const HISTORY_MS = 14 * DAY;
export const HISTORY_RUNS = 500;
/** A slow run takes at least this many times the usual time, and this much longer. */
export const SLOW_FACTOR = 1.5;
export const SLOW_MARGIN_S = 5;

const LEAST_OF_A_SIZE = 5;
/** More runs than this would hardly move a median. */
const MOST_OF_A_SIZE = 200;
/** Where durations vary widely, the limit is this many quartiles out. About 5% of a log-normal spread lie beyond it. */
const QUARTILES = 2.5;

/** Tells bad runs from good ones. Null is for a run that there is nothing to compare with. */
export interface Judge {
  isBad(sample: Sample): boolean | null;
  usual_s(sample: Sample): number | undefined;
}

export const FAILURES: Judge = { isBad: ({ failure }) => failure !== null, usual_s: () => undefined };

/** The place of the first run in the history of the run at `at`. */
export function historyStart(samples: Sample[], at: number): number {
  const since = (samples[at]?.time ?? 0) - HISTORY_MS;
  let [low, high] = [0, Math.max(0, at - HISTORY_RUNS)];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((samples[middle]?.time ?? 0) < since) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The baseline of each run. It is renewed each day, and more often while the history is short. */
export function baselinesOf(samples: Sample[]): Judge[] {
  const bySize = new Map<string, number[]>();
  let [baseline, madeAt, day, oldest] = [new Baseline(bySize), 0, NaN, 0];
  return samples.map(({ time, of, duration_s }, at) => {
    if (Math.floor(time / DAY) !== day || (madeAt < HISTORY_RUNS && at > madeAt * 1.1)) {
      const gone = samples.slice(oldest, historyStart(samples, at));
      for (const [size, own] of groupBy(gone, (sample) => sample.of.size))
        bySize.get(size)?.splice(0, own.length);
      [baseline, madeAt, day, oldest] = [
        new Baseline(bySize),
        at,
        Math.floor(time / DAY),
        oldest + gone.length,
      ];
    }
    if (!bySize.has(of.size)) bySize.set(of.size, []);
    bySize.get(of.size)?.push(secondsOf(duration_s));
    return baseline;
  });
}

/** The usual duration for each size of model, and how far above it a run counts as slow. */
class Baseline implements Judge {
  private readonly medians = new Map<string, number>();
  private readonly factor: number;

  /** `history` has the durations of each size. */
  constructor(history: Map<string, number[]>) {
    const ratios: number[] = [];
    for (const [size, own] of history) {
      if (own.length < LEAST_OF_A_SIZE) continue;
      const stride = Math.ceil(own.length / MOST_OF_A_SIZE);
      const durations = own.filter((_, at) => at % stride === 0);
      const median = medianOf(durations);
      this.medians.set(size, median);
      for (const seconds of durations) ratios.push(seconds / median);
    }
    const sorted = Float64Array.from(ratios).sort();
    const quartile = (nth: number): number => sorted[Math.floor((sorted.length * nth) / 4)] ?? 1;
    // The nearer quartile, since an earlier incident widens the upper one, and cached downloads the lower.
    this.factor = Math.max(SLOW_FACTOR, Math.min(quartile(3), 1 / quartile(1)) ** QUARTILES);
  }

  usual_s({ of }: Sample): number | undefined {
    return this.medians.get(of.size);
  }

  isBad(sample: Sample): boolean | null {
    const usual_s = this.usual_s(sample);
    if (usual_s === undefined) return null;
    return secondsOf(sample.duration_s) > Math.max(usual_s * this.factor, usual_s + SLOW_MARGIN_S);
  }
}

/** The log prints hundredths of a second, and a ratio needs more than 0. */
function secondsOf(duration_s: number | null): number {
  return Math.max(duration_s ?? 0, 0.01);
}

export function medianOf(values: number[]): number {
  const sorted = Float64Array.from(values).sort();
  return ((sorted[(sorted.length - 1) >> 1] ?? NaN) + (sorted[sorted.length >> 1] ?? NaN)) / 2;
}

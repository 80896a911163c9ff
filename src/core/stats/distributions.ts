import type { Distribution } from '../model/timeline.js';
import { percentileOfTallies, type Tally, tidy } from './percentiles.js';
import { byStageAndGroup, type StageTally, statisticsOf, succeededDurations } from './stage-statistics.js';

const PERCENTS = Array.from({ length: 21 }, (_, at) => at * 5);
const MOST_BINS = 32;
/** Durations are printed in hundredths of a second, so narrower bins would leave empty ones between them. */
const LEAST_WIDTH_S = 0.01;

export function distributionsOf(tallies: StageTally[]): Distribution[] {
  return byStageAndGroup(tallies).map((own) => {
    const durations = succeededDurations(own);
    return {
      ...statisticsOf(own),
      quantiles_s: PERCENTS.flatMap((percent) => percentileOfTallies(durations, percent) ?? []).map(tidy),
      histogram: histogramOf(durations),
    };
  });
}

/** Bins of a round width cover the usual durations. Outliers share one last bin, so that they do not squash the rest. */
function histogramOf(durations: Tally[]): Distribution['histogram'] {
  const [least, p90, most] = [0, 90, 100].map((percent) => percentileOfTallies(durations, percent));
  if (least == null || p90 == null || most == null) return [];
  const top = Math.min(most, least + 2.5 * (p90 - least));
  const width = roundedUp(Math.max(LEAST_WIDTH_S, (top - least) / MOST_BINS));
  const binOf = (seconds: number): number => Math.floor(tidy(seconds / width));
  const [first, last] = [binOf(least), binOf(top)];
  const bins = Array.from({ length: last - first + (binOf(most) > last ? 2 : 1) }, (_, at) => ({
    from_s: tidy((first + at) * width),
    to_s: first + at > last ? null : tidy((first + at + 1) * width),
    count: 0,
  }));
  for (const [seconds, count] of durations) {
    const bin = bins[Math.min(binOf(seconds) - first, bins.length - 1)];
    if (bin !== undefined) bin.count += count;
  }
  return bins;
}

/** To 1, 2 or 5 times a power of ten. */
function roundedUp(value: number): number {
  const power = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 5].find((step) => step * power >= value) ?? 10) * power;
}

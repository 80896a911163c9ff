import type { StageTally } from '../../storage/store.js';
import { compareText, groupBy } from '../model/collections.js';
import type { Outcome, StageStatistics } from '../model/timeline.js';
import { percentileOfTallies, type Tally, tidy } from './percentiles.js';

/** One row for each stage and group, by name. Only stages that succeeded have a part in the percentiles. */
export function stageStatistics(tallies: StageTally[]): StageStatistics[] {
  const groups = groupBy(tallies, ({ name, group }) => `${name}\n${group ?? ''}`);
  return [...groups]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, own]) => {
      const [{ name, group }] = own as [StageTally];
      const durations = succeededDurations(own);
      const at = (percent: number): number | null => {
        const value = percentileOfTallies(durations, percent);
        return value === null ? null : tidy(value);
      };
      const countOf = (outcome: Outcome): number =>
        own.reduce((sum, tally) => sum + (tally.outcome === outcome ? tally.count : 0), 0);
      return {
        name,
        ...(group !== null && { group }),
        count: durations.reduce((sum, [, count]) => sum + count, 0),
        p50_s: at(50),
        p90_s: at(90),
        p99_s: at(99),
        failed: countOf('failed'),
        unfinished: countOf('unfinished'),
        running: countOf('running'),
      };
    });
}

export function succeededDurations(tallies: StageTally[]): Tally[] {
  return tallies
    .flatMap(({ outcome, duration_s, count }): Tally[] =>
      outcome === 'succeeded' && duration_s !== null ? [[duration_s, count]] : [],
    )
    .sort(([a], [b]) => a - b);
}

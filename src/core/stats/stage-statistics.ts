import { compareText, groupBy } from '../model/collections.js';
import type { Outcome, StageStatistics } from '../model/timeline.js';
import { percentileOfTallies, sum, type Tally, tidyOrNull } from './percentiles.js';

/**
 * How many stages had this name, group, outcome and duration. Among thousands, near durations may be lumped together,
 * but each group's p50, p90 and p99 are exact, and so are the 100 longest of a single stage that is not grouped.
 */
export interface StageTally {
  name: string;
  /** Set where it counts a step of that stage. */
  step?: string;
  group: string | null;
  outcome: Outcome;
  duration_s: number | null;
  count: number;
}

/** One row for each stage and group, by name. Only stages that succeeded have a part in the percentiles. */
export function stageStatistics(tallies: StageTally[]): StageStatistics[] {
  return byStageAndGroup(tallies).map(statisticsOf);
}

/** Sorts a stage's rows by group, each before those of its steps. */
export function placeOf({
  name,
  group,
  step,
}: {
  name: string;
  group?: string | null | undefined;
  step?: string | undefined;
}): string {
  return `${name}\n${group ?? ''}${step === undefined ? '' : `\n${step}`}`;
}

export function byStageAndGroup(tallies: StageTally[]): StageTally[][] {
  const groups = groupBy(tallies, placeOf);
  return [...groups].sort(([a], [b]) => compareText(a, b)).map(([, own]) => own);
}

export function statisticsOf(own: StageTally[]): StageStatistics {
  const [{ name, step, group }] = own as [StageTally];
  const durations = succeededDurations(own);
  const at = (percent: number): number | null => tidyOrNull(percentileOfTallies(durations, percent));
  const countOf = (outcome: Outcome): number =>
    sum(own, (tally) => (tally.outcome === outcome ? tally.count : 0));
  return {
    name,
    ...(step !== undefined && { step }),
    ...(group !== null && { group }),
    count: sum(durations, ([, count]) => count),
    p50_s: at(50),
    p90_s: at(90),
    p99_s: at(99),
    failed: countOf('failed'),
    unfinished: countOf('unfinished'),
    running: countOf('running'),
  };
}

export function succeededDurations(tallies: StageTally[]): Tally[] {
  return tallies
    .flatMap(({ outcome, duration_s, count }): Tally[] =>
      outcome === 'succeeded' && duration_s !== null ? [[duration_s, count]] : [],
    )
    .sort(([a], [b]) => a - b);
}

import { groupBy } from '../model/collections.js';
import type { Tally } from './percentiles.js';
import { type StageTally, succeededDurations } from './stage-statistics.js';

/** How long stages have taken. It is asked about every stage of every timeline, so each answer is sorted only once. */
export class StageHistory {
  private readonly byName: Map<string, StageTally[]>;
  private readonly answers = new Map<string, readonly Tally[]>();

  /** `tallies` are by model size. */
  constructor(readonly tallies: StageTally[] = []) {
    this.byName = groupBy(tallies, ({ name }) => name);
  }

  /** The sorted durations of the stage's successful runs. A null size means models of every size. */
  durationsOf(name: string, size: string | null): readonly Tally[] {
    const named = this.byName.get(name);
    if (named === undefined) return [];
    const question = `${name}\n${size ?? ''}`;
    const answer =
      this.answers.get(question) ??
      succeededDurations(named.filter(({ group }) => size === null || group === size));
    this.answers.set(question, answer);
    return answer;
  }
}

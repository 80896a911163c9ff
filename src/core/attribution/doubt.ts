import { dropOldest } from '../model/collections.js';
import type { Observation } from '../model/observations.js';
import { sum } from '../stats/percentiles.js';

/** A stream that is too crowded, or whose clock is too coarse, to tell which submission printed each line. */
export interface Doubt {
  stream: string;
  stages: number;
  doubtful: number;
  /** The doubtful share in words, and how to remove the doubt. */
  text: string;
}

const REPORTED_ABOVE_SHARE = 0.05;
const FEWEST_STAGES = 40;
const LATEST_RUNS = 1000;
const MOST_STREAMS = 200;

interface Count {
  stages: number;
  doubtful: number;
  hasFineTimes: boolean;
}

/** Counts the stages that are marked as doubtful, in each stream's latest runs. */
export class DoubtTally {
  private readonly streams = new Map<string, Map<string, Count>>();

  /** A stage that is still running is left out, because its doubt often passes. */
  add(observations: Observation[], streamName?: string): void {
    for (const observation of observations) {
      if (observation.type !== 'run') continue;
      const stages = observation.stages.filter(({ outcome, implied }) => outcome !== 'running' && !implied);
      if (stages.length === 0) continue;
      const name = streamName ?? observation.stream;
      const runs = this.streams.get(name) ?? new Map<string, Count>();
      runs.set(observation.id, {
        stages: stages.length,
        doubtful: stages.filter(({ attribution }) => attribution === 'doubtful').length,
        hasFineTimes: stages.some(({ start, end }) => end?.endsWith('.000Z') === false && start !== null),
      });
      this.streams.delete(name);
      this.streams.set(name, runs);
      dropOldest(runs, LATEST_RUNS);
      dropOldest(this.streams, MOST_STREAMS);
    }
  }

  get doubts(): Doubt[] {
    return [...this.streams].flatMap(([stream, runs]) => {
      const counts = [...runs.values()];
      const stages = sum(counts, (count) => count.stages);
      const doubtful = sum(counts, (count) => count.doubtful);
      if (stages < FEWEST_STAGES || doubtful <= REPORTED_ABOVE_SHARE * stages) return [];
      const why = counts.some(({ hasFineTimes }) => hasFineTimes) ? 'too crowded' : 'timed too coarsely';
      const text = `${Math.round((100 * doubtful) / stages)}% of the latest ${stages} stages may be another submission's: the log is ${why} to decide. To end all doubt, have the pipeline's logger start each line with [submission_id=ID].`;
      return [{ stream, stages, doubtful, text }];
    });
  }
}

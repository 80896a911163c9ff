import type { Observation } from '../model/observations.js';

/** A stream that is too crowded, or whose clock is too coarse, to say well whose its lines are. */
export interface Doubt {
  stream: string;
  stages: number;
  doubtful: number;
  /** The share in words, and its cure. */
  text: string;
}

const TOO_MUCH = 0.05;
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
  add(observations: Observation[], nameOf: (stream: string) => string = (stream) => stream): void {
    for (const observation of observations) {
      if (observation.type !== 'run') continue;
      const stages = observation.stages.filter(({ outcome, implied }) => outcome !== 'running' && !implied);
      if (stages.length === 0) continue;
      const name = nameOf(observation.stream);
      const runs = this.streams.get(name) ?? new Map<string, Count>();
      runs.set(observation.id, {
        stages: stages.length,
        doubtful: stages.filter(({ attribution }) => attribution === 'doubtful').length,
        hasFineTimes: stages.some(({ start, end }) => end?.endsWith('.000Z') === false && start !== null),
      });
      this.streams.delete(name);
      this.streams.set(name, runs);
      if (runs.size > LATEST_RUNS) runs.delete(runs.keys().next().value ?? '');
      if (this.streams.size > MOST_STREAMS) this.streams.delete(this.streams.keys().next().value ?? '');
    }
  }

  get doubts(): Doubt[] {
    return [...this.streams].flatMap(([stream, runs]) => {
      const counts = [...runs.values()];
      const stages = counts.reduce((total, count) => total + count.stages, 0);
      const doubtful = counts.reduce((total, count) => total + count.doubtful, 0);
      if (stages < FEWEST_STAGES || doubtful <= TOO_MUCH * stages) return [];
      const why = counts.some(({ hasFineTimes }) => hasFineTimes) ? 'too crowded' : 'timed too coarsely';
      const text = `${Math.round((100 * doubtful) / stages)}% of the latest ${stages} stages may be another submission's: the log is ${why} to decide. To end all doubt, have the pipeline's logger start each line with [submission_id=ID].`;
      return [{ stream, stages, doubtful, text }];
    });
  }
}

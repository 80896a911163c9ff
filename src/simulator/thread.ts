import { SECOND } from '../core/model/units.js';
import type { Random } from './random.js';

export interface SimulatedLine {
  /** Epoch milliseconds. */
  time: number;
  text: string;
}

/** A stage as it really went. */
export interface TrueStage {
  name: string;
  start: number;
  end: number | null;
}

const LONGEST_PAUSE_MS = 120;

/** One thread of the pipeline: a clock, and the lines that it prints. */
export class Thread {
  readonly lines: SimulatedLine[] = [];
  readonly stages: TrueStage[] = [];

  constructor(
    public time: number,
    private readonly random: Random,
  ) {}

  print(...texts: string[]): void {
    for (const text of texts) {
      this.time += this.random.between(0, LONGEST_PAUSE_MS);
      this.lines.push({ time: this.time, text });
    }
  }

  /** Returns the seconds, for the line that reports them. */
  work(seconds: number): number {
    this.time += seconds * SECOND;
    return seconds;
  }

  /** The seconds that have passed since `time`. */
  since(time: number): number {
    return (this.time - time) / SECOND;
  }

  /** Returns false if `body` does, which means that the stage never ends. */
  stage(name: string, body: () => unknown): boolean {
    this.print('run pipeline stage %s', `Running pipeline stage ${name}`);
    const stage: TrueStage = { name, start: this.time, end: null };
    this.stages.push(stage);
    if (body() === false) return false;
    stage.end = this.time += this.random.between(0, LONGEST_PAUSE_MS);
    const text = `Pipeline stage ${name} completed in ${this.since(stage.start).toFixed(2)}s`;
    this.lines.push({ time: this.time, text });
    return true;
  }
}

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
  startLine: SimulatedLine;
  endLine: SimulatedLine | null;
}

/** What nobody knows of the real pipeline, and so must be tried in several ways. */
export interface Habits {
  /** The milliseconds before a thread's next line. */
  pause: (random: Random) => number;
  /** Whether a stage's printed duration is the whole time between its two lines, or only its work. */
  timesPauses: boolean;
  /** The share of deploy runs that end in an exception which names no submission. */
  crashShare: number;
  /** The share of deploy runs whose stress check gets no response at all, and never ends. */
  outageShare: number;
  /** The seconds until a request fails. */
  failureTakes: (random: Random) => number;
}

export const USUAL_HABITS: Habits = {
  pause: (random) => random.between(0, 120),
  timesPauses: true,
  crashShare: 0,
  outageShare: 0,
  failureTakes: () => 20,
};

/** One thread of the pipeline: a clock, and the lines that it prints. */
export class Thread {
  readonly lines: SimulatedLine[] = [];
  readonly stages: TrueStage[] = [];
  private worked_s = 0;

  constructor(
    public time: number,
    private readonly random: Random,
    readonly habits: Habits = USUAL_HABITS,
  ) {}

  print(...texts: string[]): void {
    for (const text of texts) {
      this.time += this.habits.pause(this.random);
      this.lines.push({ time: this.time, text });
    }
  }

  /** Returns the seconds, for the line that reports them. */
  work(seconds: number): number {
    this.time += seconds * SECOND;
    this.worked_s += seconds;
    return seconds;
  }

  /** The seconds that have passed since `time`. */
  since(time: number): number {
    return (this.time - time) / SECOND;
  }

  /** Returns false if `body` does, which means that the stage never ends. */
  stage(name: string, body: () => unknown): boolean {
    this.print('run pipeline stage %s', `Running pipeline stage ${name}`);
    const startLine = this.lines.at(-1) as SimulatedLine;
    const stage: TrueStage = { name, start: this.time, end: null, startLine, endLine: null };
    this.worked_s = 0;
    this.stages.push(stage);
    if (body() === false) return false;
    stage.end = this.time += this.habits.pause(this.random);
    const duration_s = this.habits.timesPauses ? this.since(stage.start) : this.worked_s;
    stage.endLine = {
      time: this.time,
      text: `Pipeline stage ${name} completed in ${duration_s.toFixed(2)}s`,
    };
    this.lines.push(stage.endLine);
    return true;
  }
}

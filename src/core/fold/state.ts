import type { EventRef } from '../model/events.js';
import type { JsonObject } from '../model/json.js';
import type { Quote } from '../model/observations.js';
import type { Said } from '../model/statements.js';
import type { Command, Outcome, RunKind, StageError } from '../model/timeline.js';
import type { BarState } from './bars.js';
import type { Role } from './stage-names.js';

// Everything here is plain JSON, because it is saved with each batch. Times are epoch milliseconds.

/** A point in a stream. Lines are the only measure of distance where there are no usable times. */
export interface Moment {
  time: number | null;
  line: number;
}

export interface StepState {
  name: string;
  outcome: Outcome;
  start: number | null;
  end: number | null;
  duration_s: number | null;
}

export interface StressLine {
  event: EventRef;
  at: Moment;
  /** A response's result, `retry`, or a figure of the summary such as `failed` or `p95`. */
  figure: string;
  value: number | null;
  doubtful: boolean;
  /** Kept only where it tells of a failure. */
  text?: string;
}

export interface StageState {
  /** The id of its first event. */
  id: string;
  /** Empty for the holder of what is printed outside any stage. */
  name: string;
  role: Role | null;
  implied: boolean;
  startEvent: EventRef | null;
  /** It is known to follow other stages, and nothing showed that its run began with it. */
  midRun: boolean;
  began: Moment;
  last: Moment;
  /** Whether `start` and `end` come from the lines' own times. */
  observed: boolean;
  start: number | null;
  end: number | null;
  duration_s: number | null;
  /** A line has named its submission, or that of a later stage. It will not move again. */
  pinned: boolean;
  doubtful: boolean;
  /** Another stage could as well have printed the line that named this one. */
  contested: boolean;
  /** Why no end is expected. Any further line of the stage takes this back. */
  closed: string | null;
  failure: string | null;
  /** Its own pod ran to a clean exit. */
  exited: boolean;
  resource: string | null;
  /** It is tearing down a service, and has not yet said that it is gone. */
  tearingDown: boolean;
  retries: number;
  steps: StepState[];
  bars: BarState[];
  stress: StressLine[];
  errors: (StageError & { event: string })[];
  quotes: Quote[];
  commands: Command[];
  metadata: JsonObject;
  /** The events that follow it if it moves to another submission. */
  events: EventRef[];
}

export interface RunState {
  id: string;
  kind: RunKind;
  key: string | null;
  /** The key comes from a line, a label or a header. Otherwise it is presumed, and may be corrected. */
  named: boolean;
  /** Other submissions that a presumed key could as well have been. */
  rivals: string[];
  /** The stage after which this side run was started, while that stage may still move. */
  cause: string | null;
  /** When the submission that it is presumed to be of was deployed, or triggered it. */
  causedAt: number | null;
  began: Moment;
  last: Moment;
  ended: boolean;
  deployed: Moment | null;
  /** The estimated time that the run has reached. */
  clock: number | null;
  revision: number;
  /** Keys that it has left. A store may hold it under them, from this reading or an earlier one. */
  formerKeys: string[];
  stages: StageState[];
}

/** A line that comes before a run or a stage, and waits to learn which. */
export interface Preamble {
  type: 'handler' | 'run' | 'stage';
  event: EventRef;
  at: Moment;
  tag: string | null;
  /** The submission that the event was given meanwhile. */
  submission: string | null;
  names: string | null;
}

export interface Stray {
  event: EventRef;
  at: Moment;
  said: Said<'exception' | 'pipeline_error'>;
}

export interface PageState {
  key: string;
  fields: JsonObject;
  firstLine: number;
  logBegan: boolean;
}

export interface FoldState {
  stream: string;
  lines: number;
  lastTime: number | null;
  /** Since when no line is known to be missing. */
  unbrokenSince: number | null;
  lastSweep: number | null;
  /** Above 0 while the lines' times agree with the durations that they print, and below while it is a replay. */
  pace: number;
  /** The estimated time of the latest line. */
  clock: number | null;
  page: PageState | null;
  runs: RunState[];
  preamble: Preamble[];
  /** The latest errors that no stage stood out for. A `failed` status may yet say whose they were. */
  strays: Stray[];
  /** The pipeline prints `run pipeline` before its runs. */
  heraldsRuns: boolean;
  /** How often one stage was seen to follow another, by `before>after`, and to follow anything, by `>after`. */
  order: Record<string, number>;
  /** Side runs seen, and those of them that began right after a deployment or a trigger. */
  sideRuns: { all: number; afterDeployment: number; afterTrigger: number };
  /** The stage that took the latest event, and so takes the rest of its lines. */
  latestStage: string | null;
  /** The submission that the stream's labels were last reported for. */
  labelled: string | null;
}

export interface FoldSettings {
  /** How long a stage may be silent before no end is expected. */
  stageTimeLimitMs: number;
  /** How long the stress checker waits for a response. */
  requestTimeoutMs: number;
  /** Sequences of stage names that are known to follow each other, besides the built-in ones. */
  stageOrder: string[][];
}

export const DEFAULT_FOLD_SETTINGS: FoldSettings = {
  stageTimeLimitMs: 6 * 3600 * 1000,
  requestTimeoutMs: 20_000,
  stageOrder: [],
};

export function newFoldState(stream: string): FoldState {
  return {
    stream,
    lines: 0,
    lastTime: null,
    unbrokenSince: null,
    lastSweep: null,
    pace: 0,
    clock: null,
    page: null,
    runs: [],
    preamble: [],
    strays: [],
    heraldsRuns: false,
    order: {},
    sideRuns: { all: 0, afterDeployment: 0, afterTrigger: 0 },
    latestStage: null,
    labelled: null,
  };
}

/** A stage and the run that it is in. */
export interface Spot {
  run: RunState;
  stage: StageState;
}

export function hasEnded(stage: StageState): boolean {
  return stage.duration_s !== null;
}

export function isRunning(stage: StageState): boolean {
  return stage.duration_s === null && stage.closed === null && stage.name !== '';
}

export function hasOpenStep(stage: StageState): boolean {
  return stage.tearingDown || stage.steps.some((step) => step.outcome === 'running');
}

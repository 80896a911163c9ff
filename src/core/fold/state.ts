import type { EventRef } from '../model/events.js';
import type { JsonObject } from '../model/json.js';
import type { Quote } from '../model/observations.js';
import type { Kind, Said } from '../model/statements.js';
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
  /** The ids of all the stages that may have printed it. Empty if there is no doubt. */
  owners: string[];
  /** For a failure: the submissions that it may be of, where there is more than one. */
  candidates?: string[];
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
  endEvent: EventRef | null;
  /** It is known to follow other stages, and nothing showed that its run began with it. */
  midRun: boolean;
  began: Moment;
  last: Moment;
  /** Whether `start` and `end` come from the lines' own times. */
  observed: boolean;
  start: number | null;
  end: number | null;
  duration_s: number | null;
  /** It will not move to another run. */
  pinned: boolean;
  doubtful: boolean;
  /** An end line without a duration or a submission came while it and a namesake were open. */
  isEndGuessed?: true;
  /** The other runs that it may be of, by id, each with its odds against this one. */
  rivals: Record<string, number>;
  /** Why no end is expected. Any further line of the stage takes this back. */
  closed: string | null;
  failure: string | null;
  /** The time of the line that failed it. */
  failedAt: number | null;
  /** Its own pod ran to a clean exit. */
  exited: boolean;
  resource: string | null;
  /** It is tearing down a service, and has not yet said that it is gone. */
  tearingDown: boolean;
  retries: number;
  steps: StepState[];
  bars: BarState[];
  stress: StressLine[];
  /** The ids of the stages whose stress lines may have been mixed up with its own. */
  peers: string[];
  /** Its stress lines add up to its printed summary, so they are its own. Null until that has been tried. */
  proven: boolean | null;
  errors: (StageError & { event: string })[];
  quotes: Quote[];
  commands: Command[];
  metadata: JsonObject;
  /** The events that follow it if it moves to another submission. */
  events: EventRef[];
}

/** A line at the start or the end of some work. */
export interface Mark {
  kind: Kind;
  at: Moment;
}

/** Lines that name their submission. They stay in its run, whichever stage turns out to be around them. */
export interface WorkState extends StageState {
  opened: Mark | null;
  finished: Mark | null;
  /** The id of the stage that is taken to be around it. */
  within: string | null;
}

export interface RunState {
  id: string;
  kind: RunKind;
  key: string | null;
  /** The key comes from a line, a label or a header. Otherwise it is presumed, and may be corrected. */
  named: boolean;
  /** Other submissions that a presumed key could as well have been. */
  rivals: string[];
  /** For a side run: the id of the deploy run that is taken to have set it off. */
  parent: string | null;
  /** The lines that its first stage may follow: its submission's deployment or trigger, or `run pipeline <id>`. */
  openers: Partial<Record<'deployed' | 'trigger' | 'herald', Moment>>;
  /** The status line that ended it. */
  closer: { status: string; at: Moment } | null;
  /** The ids of the runs that it may have been mixed up with. */
  neighbours: string[];
  began: Moment;
  last: Moment;
  ended: boolean;
  /** The estimated time that the run has reached. */
  clock: number | null;
  revision: number;
  /** Keys that it has left. A store may hold it under them, from this reading or an earlier one. */
  formerKeys: string[];
  stages: StageState[];
  works: WorkState[];
  /** The errors that are known to be its own, which are shown in whichever stage it stopped in. */
  fault: StageState | null;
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
  /** An earlier failure could as well have claimed it. */
  contested?: true;
}

/** The latest gaps between two kinds of line, in milliseconds. */
export interface GapSamples {
  fitted: number[];
  /** Seen since the last fit. */
  fresh: number[];
  /** What was assumed of the gap at the last fit, and the least spread that the clock could show. */
  guess: [centreMs: number, scaleMs: number];
  finestMs: number;
}

export interface TimingState {
  gaps: Record<string, GapSamples>;
  resolutionMs: number;
  /** Gaps that ended by this time have been learned. */
  learnedUntil: number | null;
}

export interface PageState {
  key: string;
  fields: JsonObject;
  firstLine: number;
  logBegan: boolean;
}

export interface FoldState {
  version: 2;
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
  /** How often one stage was seen to follow another, by `before>after`, to follow anything, by `>after`, and to be followed, by `before>`. */
  order: Record<string, number>;
  timing: TimingState;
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
  /** The stages of each kind of run, in order, for a pipeline whose names do not tell. */
  runs?: Partial<Record<RunKind, string[]>>;
}

export const DEFAULT_FOLD_SETTINGS: FoldSettings = {
  stageTimeLimitMs: 6 * 3600 * 1000,
  requestTimeoutMs: 20_000,
  stageOrder: [],
};

export function newFoldState(stream: string): FoldState {
  return {
    version: 2,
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
    timing: { gaps: {}, resolutionMs: 1000, learnedUntil: null },
    latestStage: null,
    labelled: null,
  };
}

/** A stage and the run that it is in. */
export interface Spot {
  run: RunState;
  stage: StageState;
}

/** The duration of a stage that ended without printing one, where no times tell it. It counts as none, and shows as null. */
export const UNMEASURED = Number.MIN_VALUE;

export function hasEnded(stage: StageState): boolean {
  return stage.duration_s !== null;
}

export function isRunning(stage: StageState): boolean {
  return stage.duration_s === null && stage.closed === null && stage.name !== '';
}

export function hasOpenStep(stage: StageState): boolean {
  return stage.tearingDown || stage.steps.some((step) => step.outcome === 'running');
}

export function isFailedRequest({ figure }: StressLine): boolean {
  return figure === 'unhealthy' || figure === 'no_response';
}

export function isInTrouble({ failure, errors, stress }: StageState): boolean {
  return failure !== null || errors.length > 0 || stress.some(isFailedRequest);
}

/** `failure` is null when a later line shows that the stage goes on. */
export function setFailure(stage: StageState, failure: string | null, { time }: Moment): void {
  stage.failure = failure;
  stage.failedAt = failure === null ? null : time;
}

/** When the stage that triggers a side run of this kind ended. */
export function triggerOf(stages: StageState[], kind: RunKind): Moment | null {
  const trigger = stages.findLast(
    ({ role, name }) => role === 'trigger' && name.includes('Profil') === (kind === 'profile'),
  );
  return trigger !== undefined && hasEnded(trigger) ? trigger.last : null;
}

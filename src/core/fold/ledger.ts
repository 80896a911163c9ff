import { type Correction, type EventRef, type LogEvent, refOf } from '../model/events.js';
import { LIMITS } from '../model/limits.js';
import { isNameOf } from '../model/names.js';
import { type Observation, provisionalKey } from '../model/observations.js';
import type { RunKind } from '../model/timeline.js';
import { keepQuote, tellsOfTrouble } from './quotes.js';
import { runObservation } from './run-observations.js';
import { hintsIn } from './stage-names.js';
import { StageOrder } from './stage-order.js';
import type { FoldSettings, FoldState, Moment, RunState, Spot, StageState } from './state.js';

export interface FoldOutput {
  correct(correction: Correction): void;
  /** Absent where nobody keeps observations, which spares making them. */
  observe?: ((observation: Observation) => void) | undefined;
}

/** Two lines of one thread are rarely further apart than this, unless work lies between them. */
export const PROMPT_MS = 300;

/** One odd duration must not make a long, true log count as a replay. */
const MOST_PACE_VOTES = 4;

/** A stream's open runs, and the book-keeping that every change to them needs. */
export class Ledger {
  readonly order: StageOrder;
  /** The line in hand: when it was printed, and the key that it is tagged with. */
  now: Moment;
  tag: string | null = null;
  private readonly changed = new Set<RunState>();
  private spots: Spot[] | null = null;

  constructor(
    readonly state: FoldState,
    readonly settings: FoldSettings,
    readonly output: FoldOutput,
  ) {
    this.order = new StageOrder(settings.stageOrder, state.order);
    this.now = { time: state.lastTime, line: state.lines };
  }

  /** Whether distances in time mean anything. If not, the log is taken to tell one thing after another. */
  get isPaced(): boolean {
    return this.now.time !== null && this.state.pace >= 0;
  }

  /** The submission that a line is about unless it says otherwise. */
  get owner(): string | null {
    return this.tag ?? this.state.page?.key ?? null;
  }

  /** The runs that the line in hand may belong to. */
  get runs(): RunState[] {
    const { tag, state } = this;
    return tag === null ? state.runs : state.runs.filter((run) => run.key === tag);
  }

  /** Only a run's last stage can be at work. */
  get lastStages(): readonly Spot[] {
    const { tag } = this;
    this.spots ??= lastStagesOf(this.state.runs);
    return tag === null ? this.spots : this.spots.filter(({ run }) => run.key === tag);
  }

  /** Gives each of two runs the other's stages from some point on. */
  exchangeTails(a: RunState, fromInA: number, b: RunState, fromInB: number): void {
    const tail = a.stages.splice(fromInA);
    a.stages.push(...b.stages.splice(fromInB));
    b.stages.push(...tail);
    [a.last, b.last, a.ended, b.ended] = [b.last, a.last, b.ended, a.ended];
    this.spots = null;
  }

  /** The cost of one thread printing its next line at `to`, having printed its last at `from`. */
  waitCost(from: Moment, to: Moment = this.now): number {
    if (!this.isPaced || from.time === null || to.time === null) {
      const lines = Math.max(0, to.line - from.line - 3);
      return (3 * lines) / (lines + 6);
    }
    const gapMs = Math.abs(to.time - from.time);
    // Among prompt candidates, the one that has waited longest goes first: threads seldom overtake.
    return gapMs <= PROMPT_MS ? (PROMPT_MS - gapMs) / 1e5 : 2 * Math.log(gapMs / PROMPT_MS) + 0.01;
  }

  /** What one printed duration says of the stream's pace. */
  notePace(from: Moment, printed_s: number): void {
    if (from.time === null || this.now.time === null || printed_s < 2) return;
    const vote = this.now.time - from.time < printed_s * 500 ? -1 : 1;
    const pace = Math.max(-1, Math.min(MOST_PACE_VOTES, this.state.pace + vote));
    this.state.pace = pace === 0 ? vote : pace;
  }

  addRun(id: string, kind: RunKind, began: Moment): RunState {
    const run: RunState = {
      id,
      kind,
      key: this.tag,
      named: this.tag !== null,
      rivals: [],
      cause: null,
      causedAt: null,
      began,
      last: this.now,
      ended: false,
      deployed: null,
      clock: this.state.clock,
      revision: 0,
      formerKeys: [],
      stages: [],
    };
    this.state.runs.push(run);
    const oldest = this.state.runs.length > LIMITS.runsPerStream ? this.state.runs[0] : undefined;
    if (oldest !== undefined) {
      this.close(oldest, 'too many runs were open at once');
      this.forget((run) => run === oldest);
    }
    return run;
  }

  addStage(run: RunState, id: string, name: string, began: Moment): Spot {
    const stage: StageState = {
      id,
      name,
      role: hintsIn(name).role,
      implied: false,
      startEvent: null,
      midRun: false,
      began,
      last: this.now,
      observed: began.time !== null,
      start: began.time ?? run.clock,
      end: null,
      duration_s: null,
      pinned: this.tag !== null,
      doubtful: false,
      contested: false,
      closed: null,
      failure: null,
      exited: false,
      resource: null,
      tearingDown: false,
      retries: 0,
      steps: [],
      bars: [],
      stress: [],
      errors: [],
      quotes: [],
      commands: [],
      metadata: {},
      events: [],
    };
    const spot = { run, stage };
    const index =
      run.stages.push(stage) === 1 ? -1 : (this.spots?.findLastIndex((each) => each.run === run) ?? -1);
    // The order of runs must not depend on when this list was made, since it breaks ties.
    if (index !== -1) this.spots?.splice(index, 1, spot);
    else if (this.state.runs.at(-1) === run) this.spots?.push(spot);
    else this.spots = null;
    return spot;
  }

  /** Puts an event in a stage. */
  attach(event: LogEvent, { run, stage }: Spot): void {
    event.submission = run.key;
    event.stage = stage.name === '' ? null : stage.name;
    this.state.latestStage = stage.id;
    if (tellsOfTrouble(event, stage)) {
      keepQuote(stage, refOf(event), event.message);
      this.touch(run);
    }
    if (this.keepsEvents(run, stage)) stage.events.push(refOf(event));
  }

  /** Puts an event that has already gone by in a stage. */
  adopt(event: EventRef, { run, stage }: Spot): void {
    this.output.correct({ event, submission: run.key, stage: stage.name });
    if (this.keepsEvents(run, stage)) stage.events.push(event);
  }

  /** Whether a further event of the stage is to be kept, in case that it moves. */
  private keepsEvents(run: RunState, stage: StageState): boolean {
    const mayMove = !stage.pinned || (this.tag === null && !hasVersion(run.key));
    return mayMove && stage.events.length < LIMITS.correctableEventsPerStage;
  }

  /** The line in hand was printed by this stage. */
  advance({ run, stage }: Spot): void {
    stage.last = run.last = this.now;
    stage.closed = null;
    this.touch(run);
  }

  touch(run: RunState): void {
    run.revision = Math.max(run.revision, 2 * (this.state.lines - run.began.line));
    this.changed.add(run);
  }

  /** Expects no end of the run's open stage. Half a step above its lines, so that any further line wins. */
  close(run: RunState, reason: string): void {
    const stage = run.stages.at(-1);
    if (stage?.duration_s !== null || stage.closed !== null) return;
    stage.closed = reason;
    this.touch(run);
    run.revision |= 1;
  }

  rekey(run: RunState, key: string | null): void {
    if (run.key === key) return;
    run.formerKeys.push(run.key ?? provisionalKey(run.id));
    run.key = key;
    this.touch(run);
    for (const stage of run.stages) this.reannounce({ run, stage });
  }

  /** Tells the store where a stage's events now belong. */
  reannounce({ run, stage }: Spot): void {
    const name = stage.name === '' ? null : stage.name;
    for (const event of stage.events) this.output.correct({ event, submission: run.key, stage: name });
  }

  /** A line has named this stage's submission, which settles the stages before it too. */
  pin({ run, stage }: Spot, key: string): void {
    if (run.key === null || !isNameOf(key, run.key)) this.rekey(run, key);
    run.named = true;
    run.rivals = [];
    run.cause = null;
    for (const earlier of run.stages.slice(0, run.stages.indexOf(stage) + 1)) {
      earlier.pinned = true;
      if (earlier.events.length > 0 && hasVersion(run.key)) earlier.events = [];
    }
    this.touch(run);
  }

  forget(isOver: (run: RunState) => boolean): void {
    const over = this.state.runs.filter(isOver);
    if (over.length === 0) return;
    for (const run of over) if (this.changed.delete(run)) this.publishRun(run);
    this.state.runs = this.state.runs.filter((run) => !isOver(run));
    this.spots &&= this.spots.filter(({ run }) => !isOver(run));
  }

  /** Hands over every run that has changed. */
  publish(): void {
    for (const run of this.changed) this.publishRun(run);
    this.changed.clear();
  }

  private publishRun(run: RunState): void {
    const { observe } = this.output;
    const formerKeys = new Set(run.formerKeys.splice(0));
    if (observe === undefined) return;
    const key = run.key ?? provisionalKey(run.id);
    const identity = { id: run.id, stream: this.state.stream, revision: run.revision };
    formerKeys.delete(key);
    for (const former of formerKeys) observe({ ...identity, key: former, type: 'retracted' });
    observe(
      run.stages.length === 0
        ? { ...identity, key, type: 'retracted' }
        : { ...identity, key, ...runObservation(run) },
    );
  }
}

function lastStagesOf(runs: RunState[]): Spot[] {
  const spots: Spot[] = [];
  for (const run of runs) {
    const stage = run.stages.at(-1);
    if (stage !== undefined) spots.push({ run, stage });
  }
  return spots;
}

function hasVersion(key: string | null): boolean {
  return key !== null && /-v\d+$/.test(key);
}

/** Whether a run is under this key, allowing for older jobs' names, which lack the version. */
export function isRunOf({ key: own }: RunState, key: string): boolean {
  if (own === null) return false;
  // Asked of every open run, and most keys differ in length by less than a version.
  if (Math.abs(own.length - key.length) < '-v1'.length) return own === key;
  return own.length < key.length ? isNameOf(own, key) : isNameOf(key, own);
}

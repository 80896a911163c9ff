import { StageOrder } from '../attribution/stage-order.js';
import { type Correction, type EventRef, type LogEvent, refOf } from '../model/events.js';
import { LIMITS } from '../model/limits.js';
import { isNameOf } from '../model/names.js';
import { type Observation, provisionalKey } from '../model/observations.js';
import type { RunKind } from '../model/timeline.js';
import { keepQuote, tellsOfTrouble } from './quotes.js';
import { runObservation } from './run-observations.js';
import { hintsIn } from './stage-names.js';
import {
  type FoldSettings,
  type FoldState,
  hasEnded,
  type Moment,
  type RunState,
  type Spot,
  type StageState,
} from './state.js';

export interface FoldOutput {
  correct(correction: Correction): void;
  /** Absent where nobody keeps observations, which spares making them. */
  observe?: ((observation: Observation) => void) | undefined;
}

/** One odd duration must not make a long, true log count as a replay. */
const MOST_PACE_VOTES = 4;

/** A stream's open runs, and the book-keeping that every change to them needs. */
export class Ledger {
  readonly order: StageOrder;
  /** The line in hand: when it was printed, and the key that it is tagged with. */
  now: Moment;
  tag: string | null = null;
  onForget: ((run: RunState) => void) | undefined;
  private latest: Spot | null = null;
  private readonly changed = new Set<RunState>();

  constructor(
    readonly state: FoldState,
    readonly settings: FoldSettings,
    readonly output: FoldOutput,
  ) {
    this.order = new StageOrder(settings, state.order);
    this.now = { time: state.lastTime, line: state.lines };
  }

  /** Whether distances in time mean anything. If not, the log is taken to tell one thing after another. */
  get hasTrueTimes(): boolean {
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
  get lastStages(): Spot[] {
    const spots: Spot[] = [];
    for (const run of this.runs) {
      const stage = run.stages.at(-1) ?? run.works.at(-1);
      if (stage !== undefined) spots.push({ run, stage });
    }
    return spots;
  }

  /** The stage that took the latest event. */
  get latestSpot(): Spot | null {
    const { latestStage, runs } = this.state;
    if (latestStage === null || this.latest?.stage.id === latestStage)
      return latestStage === null ? null : this.latest;
    const spots = runs.flatMap((run) =>
      [...run.stages, ...run.works, run.fault ?? []].flat().map((stage) => ({ run, stage })),
    );
    return spots.findLast(({ stage }) => stage.id === latestStage) ?? null;
  }

  /** For a line that names both its submission and its stage. */
  openStageNamed(name: string | null | undefined): Spot | undefined {
    if (this.tag === null || name == null) return undefined;
    return this.runs
      .flatMap((run) => run.stages.map((stage) => ({ run, stage })))
      .findLast(({ stage }) => stage.name === name && !hasEnded(stage));
  }

  /** What one printed duration says of the stream's pace. */
  notePace(from: Moment, printed_s: number): void {
    if (from.time === null || this.now.time === null || printed_s < 1) return;
    const vote = this.now.time - from.time < printed_s * 500 ? -1 : 1;
    const pace = Math.max(-1, Math.min(MOST_PACE_VOTES, this.state.pace + vote));
    this.state.pace = pace === 0 ? vote : pace;
  }

  /** `own` is assigned and not spread, since V8 reads objects faster when they all have one shape. */
  newRun(id: string, kind: RunKind, began: Moment, own?: Partial<RunState>): RunState {
    const run: RunState = {
      id,
      kind,
      key: this.tag,
      named: this.tag !== null,
      rivals: [],
      parent: null,
      openers: {},
      closer: null,
      neighbours: [],
      began,
      last: this.now,
      ended: false,
      clock: this.state.clock,
      revision: 0,
      formerKeys: [],
      stages: [],
      works: [],
      fault: null,
    };
    return Object.assign(run, own);
  }

  addRun(run: RunState): RunState {
    this.state.runs.push(run);
    const oldest = this.state.runs.length > LIMITS.runsPerStream ? this.state.runs[0] : undefined;
    if (oldest !== undefined) {
      this.close(oldest, 'too many runs were open at once');
      this.forget((run) => run === oldest);
    }
    return run;
  }

  newStage(id: string, name: string, began: Moment, own?: Partial<StageState>): StageState {
    const stage: StageState = {
      id,
      name: hintsIn(name).name,
      role: hintsIn(name).role,
      implied: false,
      startEvent: null,
      endEvent: null,
      midRun: false,
      began,
      last: this.now,
      observed: began.time !== null,
      start: began.time,
      end: null,
      duration_s: null,
      pinned: this.tag !== null,
      doubtful: false,
      rivals: {},
      closed: null,
      failure: null,
      failedAt: null,
      exited: false,
      resource: null,
      tearingDown: false,
      retries: 0,
      steps: [],
      bars: [],
      stress: [],
      peers: [],
      proven: null,
      errors: [],
      quotes: [],
      commands: [],
      metadata: {},
      events: [],
    };
    return Object.assign(stage, own);
  }

  addStage(run: RunState, id: string, name: string, began: Moment): Spot {
    const stage = this.newStage(id, name, began);
    stage.start ??= run.clock;
    run.stages.push(stage);
    return { run, stage };
  }

  /** A run of its own for what is printed outside any stage. */
  addHolder(id: string, key: string | null): Spot {
    const run = this.addRun(this.newRun(id, 'other', this.now, { key, named: key !== null }));
    return this.addStage(run, id, '', this.now);
  }

  /** The place for a submission's bars and errors that are printed outside any stage. */
  holderOf(id: string, key: string | null): Spot {
    const run = this.state.runs.findLast((each) => each.key === key && each.stages.at(-1)?.name === '');
    const stage = run?.stages.at(-1);
    return run === undefined || stage?.failure !== null ? this.addHolder(id, key) : { run, stage };
  }

  /** Puts an event in a stage. */
  attach(event: LogEvent, spot: Spot): void {
    const { run, stage } = spot;
    event.submission = run.key;
    event.stage = stage.name === '' ? null : stage.name;
    this.state.latestStage = stage.id;
    this.latest = spot;
    if (tellsOfTrouble(event, stage)) {
      keepQuote(stage, refOf(event), event.message);
      this.touch(run);
    }
    if (this.keepsEvents(run, stage)) stage.events.push(refOf(event));
  }

  /** Puts an event that has already gone by in a stage. */
  adopt(event: EventRef, { run, stage }: Spot): void {
    this.output.correct({ event, submission: run.key, stage: stage.name || null });
    if (this.keepsEvents(run, stage)) stage.events.push(event);
  }

  /** Moves an event from one stage to another. */
  handOver(event: EventRef, from: Spot, to: Spot): void {
    from.stage.events = from.stage.events.filter(([id]) => id !== event[0]);
    this.adopt(event, to);
    this.touch(from.run);
    this.touch(to.run);
  }

  /** Whether a further event of the stage is to be kept, in case that it moves. */
  private keepsEvents(run: RunState, stage: StageState): boolean {
    const mayMove = !stage.pinned || (this.tag === null && !hasVersion(run.key));
    return mayMove && stage.events.length < LIMITS.correctableEventsPerStage;
  }

  /** The line in hand was printed by this stage. */
  advance({ run, stage }: Spot): void {
    run.last = this.now;
    // With an imprecise clock, a stage can get a line after its end line. That must not move the end.
    if (stage.endEvent === null) stage.last = this.now;
    stage.closed = null;
    this.touch(run);
  }

  touch(run: RunState): void {
    run.revision = Math.max(run.revision, 2 * (this.state.lines - run.began.line));
    this.changed.add(run);
  }

  /** Expects no end of the run's open stage. Half a step above its lines, so that any further line wins. */
  close(run: RunState, reason: string): void {
    const open = [...run.stages.slice(-1), ...run.works].filter(
      ({ duration_s, closed }) => duration_s === null && closed === null,
    );
    if (open.length === 0) return;
    for (const stage of open) stage.closed = reason;
    this.touch(run);
    run.revision |= 1;
  }

  rekey(run: RunState, key: string | null): void {
    if (run.key === key) return;
    run.formerKeys.push(run.key ?? provisionalKey(run.id));
    run.key = key;
    this.touch(run);
    for (const stage of [...run.stages, ...run.works]) this.reannounce({ run, stage });
  }

  /** Tells the store where a stage's events now belong. */
  reannounce({ run, stage }: Spot): void {
    const name = stage.name === '' ? null : stage.name;
    for (const event of stage.events) this.output.correct({ event, submission: run.key, stage: name });
  }

  /** An older job's name lacks the version, so it does not replace a key that has one. */
  name(run: RunState, key: string): void {
    if (run.key === null || !isNameOf(key, run.key)) this.rekey(run, key);
    run.named = true;
    run.rivals = [];
  }

  /** A line has named this stage's submission, which settles the stages before it too. */
  pin({ run, stage }: Spot, key: string): void {
    this.name(run, key);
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
    const gone = new Set(over);
    this.state.runs = this.state.runs.filter((run) => !gone.has(run));
    if (this.latest !== null && gone.has(this.latest.run)) this.latest = null;
    for (const run of over) this.onForget?.(run);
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
    for (const former of formerKeys) observe({ key: former, ...identity, type: 'retracted' });
    const seen = runObservation(run);
    observe(
      seen.stages.length === 0 ? { key, ...identity, type: 'retracted' } : { key, ...identity, ...seen },
    );
  }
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

import { stopRun } from '../../fold/endings.js';
import type { Ledger } from '../../fold/ledger.js';
import { claimPreamble } from '../../fold/preamble.js';
import { hintsIn, type Role, RUN_END } from '../../fold/stage-names.js';
import { hasEnded, isRunning, type RunState, type Spot, type StressLine } from '../../fold/state.js';
import { type LogEvent, refOf } from '../../model/events.js';
import type { Said } from '../../model/statements.js';
import { SECOND } from '../../model/units.js';
import { cheapest } from '../choice.js';
import { runNamedIn } from '../named-in-text.js';
import { disownTeardowns } from '../sequential/ownership.js';
import { UNSEEN_ORDER_COST } from '../stage-order.js';
import { mayHaveRole, type Strategy, type Work } from '../strategy.js';
import { nameCandidates } from './candidates.js';
import { Context } from './context.js';
import { CLEAN_UP_MS, soleStage, stageOfError, troubledAt } from './errors.js';
import { learn } from './learning.js';
import { applyStatus, herald, stageOfWork } from './named-lines.js';
import { timeOf } from './open-runs.js';
import { bestPlacing, place } from './placement.js';
import { revise } from './revise.js';
import { addStressLine } from './stress.js';
import { reviewCheck } from './stress-review.js';

/** A line that names nothing comes early in its stage, so a guess is among the newest stages. */
const NEWEST_GUESSED = 8;

/** For a log that threads share, and whose lines have true times. Its answers are provisional: see `revise`. */
export class Timed implements Strategy {
  readonly context: Context;

  constructor(private readonly ledger: Ledger) {
    this.context = new Context(ledger);
  }

  beforeLine(): void {
    if (this.ledger.now.time === null) return;
    this.context.gaps.noteTime(this.ledger.now.time);
    learn(this.context);
  }

  /** Looks for a better reading of the runs that the line has changed. */
  afterLine(): void {
    const { context } = this;
    const latest = this.ledger.latestSpot;
    if (latest !== null && context.runs.withId(latest.run.id) !== undefined) context.runs.notice(latest.run);
    revise(context);
    nameCandidates(context);
  }

  /** A check is reviewed a moment after its end, as a clock that jitters can put its last lines later. */
  passTime(time: number): void {
    const { context } = this;
    const { runs, gaps } = context;
    if (runs.unreviewed.length === 0) return;
    const due = runs.unreviewed.filter(
      (check) => !hasEnded(check) || time > timeOf(check.last) + gaps.skewMs,
    );
    runs.unreviewed = runs.unreviewed.filter((check) => !due.includes(check));
    for (const check of due) if (hasEnded(check) && check.proven === null) reviewCheck(check, context);
    nameCandidates(context);
  }

  runsOf(key: string): RunState[] {
    return this.context.runs.of(key);
  }

  herald(event: LogEvent, key: string): void {
    herald(event, key, this.context);
  }

  startStage(event: LogEvent, name: string): Spot {
    const { ledger, context } = this;
    const half = ledger.newStage(event.id, name, ledger.now, { startEvent: refOf(event) });
    const spot = place(bestPlacing(half, context), context.now, context);
    claimPreamble(ledger, spot);
    return spot;
  }

  endStage(event: LogEvent, { stage: name, duration_s }: Said<'stage_end'>): Spot {
    const { ledger, context } = this;
    const began = { time: context.now - duration_s * SECOND, line: ledger.now.line };
    const half = ledger.newStage(event.id, name, began, {
      duration_s,
      end: context.now,
      endEvent: refOf(event),
    });
    const spot = place(bestPlacing(half, context), context.now, context);
    const { stage } = spot;
    if (stage.startEvent !== null) ledger.notePace(stage.began, duration_s);
    if (context.runs.isShared) return spot;
    disownTeardowns(ledger, spot);
    context.dropIndex();
    return spot;
  }

  stageOfWork(event: LogEvent, work: Work): Spot {
    return stageOfWork(event, work, this.context);
  }

  stageOfChore(event: LogEvent, work: Work): Spot | null {
    const isOfKnownJob = (): boolean =>
      this.context.runs
        .of(work.key ?? '')
        .some(({ works, stages }) =>
          [...works, ...stages].some(({ resource }) => resource === work.resource),
        );
    return work.role === 'job' && !isOfKnownJob() ? null : stageOfWork(event, work, this.context);
  }

  likelyStage(role: Role | null, costOf?: (spot: Spot) => number): Spot | null {
    const { context } = this;
    const { runs, gaps, now } = context;
    const hasRole = (name: string): boolean => role === null || hintsIn(name).role === role;
    const mayHaveIt = (name: string): boolean => role === null || mayHaveRole(hintsIn(name).role, role);
    if (costOf === undefined) return soleStage(context, hasRole) ?? soleStage(context, mayHaveIt);
    const spots = runs
      .listsWithoutEnd(mayHaveIt)
      .flatMap((stages) => stages.slice(-NEWEST_GUESSED).filter(isRunning))
      .map((stage) => ({ run: runs.runOf(stage), stage }));
    const pause = gaps.guessFor('pause');
    return cheapest(spots, (spot) => costOf(spot) + pause.cost(now - timeOf(spot.stage.last)))?.best ?? null;
  }

  addStressLine(event: LogEvent, line: StressLine): Spot {
    return addStressLine(event, line, this.context);
  }

  stageOfError(event: LogEvent, text: string): Spot | null {
    return stageOfError(event, text, this.context);
  }

  stageOfRetry(reason: string): Spot | null {
    const { context } = this;
    const run = runNamedIn(this.ledger, reason);
    const troubled = troubledAt(
      context.now,
      run === null ? context.runs.all : [run],
      run === null ? context.gaps.reachMs : CLEAN_UP_MS,
    );
    const stage = run?.stages.at(-1);
    return troubled ?? (run !== null && stage !== undefined ? { run, stage } : soleStage(context));
  }

  /** The line names nobody, so in a shared log it ends only a run that has nothing left to do. */
  endRun(): Spot | null {
    const { ledger, context } = this;
    const { runs, gaps, now } = context;
    const finished = context
      .near(now, ({ ended }) => !ended)
      .flatMap((run) =>
        run.stages
          .slice(-1)
          .filter(hasEnded)
          .map((stage) => ({ run, stage })),
      );
    const spot =
      cheapest(finished, ({ stage }) => {
        const order = ledger.order.cost(stage.name, RUN_END);
        return order >= UNSEEN_ORDER_COST && runs.isShared
          ? Infinity
          : order + gaps.guessFor('pause').cost(now - timeOf(stage.last));
      })?.best ??
      troubledAt(now, runs.recent, gaps.reachMs) ??
      (runs.isShared ? null : soleStage(context));
    if (spot !== null && (hasEnded(spot.stage) || spot.stage.stress.length === 0 || !runs.isShared))
      stopRun(ledger, spot);
    return spot;
  }

  applyStatus(event: LogEvent, key: string, said: Said<'status'>): void {
    applyStatus(event, key, said, this.context);
  }
}

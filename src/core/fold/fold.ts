import { Attribution } from '../attribution/attribution.js';
import { type LogEvent, refOf } from '../model/events.js';
import type { Entry, Origin } from '../model/lines.js';
import { submissionKey } from '../model/names.js';
import type { Said, Statement } from '../model/statements.js';
import { isoTime } from '../model/time.js';
import { sweep } from './endings.js';
import { recordCleanUp, recordError } from './errors.js';
import { observeEvent } from './event-observations.js';
import { inContext } from './in-context.js';
import { type FoldOutput, Ledger } from './ledger.js';
import { applyNotice } from './notices.js';
import { publishHeader } from './page-header.js';
import { closeByHeader, endPage, readHeader } from './page.js';
import { notePreamble } from './preamble.js';
import type { FoldSettings, FoldState, Spot } from './state.js';
import * as work from './work.js';

/** A saved page that has stopped growing for this long is all there. */
const PAGE_OVER_MS = 30_000;
/** At the end of a copy, no line is about to come that was printed at the same moment as the last. */
const SETTLED_MS = 5000;
const SWEEP_EVERY_MS = 60_000;
const SWEEP_EVERY_LINES = 1000;

export const POD_ENDED = 'its pod ended';

/** How a stream came to its end. */
export type Ending = { type: 'end_of_copy'; now: number } | { type: 'exit'; clean: boolean };

/**
 * Turns one stream's events into observations, and tells each event its submission and stage.
 * It reads no clock and does no I/O, and what it gives does not depend on when `publish` is called.
 */
export class Fold {
  private readonly ledger: Ledger;
  private readonly attribution: Attribution;
  private readonly originKey: string | null;
  private hasNewLines = false;

  constructor(
    readonly state: FoldState,
    private readonly origin: Origin,
    settings: FoldSettings,
    private readonly output: FoldOutput,
  ) {
    this.ledger = new Ledger(state, settings, output);
    this.attribution = new Attribution(this.ledger, origin);
    this.originKey = origin.submission === undefined ? null : submissionKey(origin.submission);
  }

  /** `continues`: the statement is a further line of an event that has been applied before. */
  apply(
    event: LogEvent,
    statement: Statement,
    { time, loose }: Pick<Entry, 'time' | 'loose'>,
    continues: boolean,
  ): void {
    const { ledger, state } = this;
    this.moveOn(statement, time);
    this.hasNewLines = true;
    ledger.tag =
      event.tag === undefined
        ? null
        : event.tag === this.origin.submission
          ? this.originKey
          : submissionKey(event.tag);

    const said = inContext(ledger, event, statement, loose === true);
    const turn = { ledger, event, strategy: this.attribution.strategyFor(said) };
    const spot = continues ? this.continueEvent(turn, said) : this.beginEvent(turn, said);
    if (spot === null && (said.kind === 'exception' || said.kind === 'pipeline_error'))
      this.attribution.keepStray(event, said);
    if (spot !== null && !(continues && spot.stage.id === state.latestStage)) ledger.attach(event, spot);
    else if (!continues) state.latestStage = null;
    event.submission ??= spot === null && said.kind !== 'request_failure' ? ledger.owner : null;

    const reached = spot?.run.clock ?? null;
    if (reached !== null && state.clock !== null) state.clock = Math.max(state.clock, reached);
    if (time === null && state.clock !== null && event.time === null) {
      event.time = isoTime(state.clock);
      event.time_source = event.time === null ? null : 'estimated';
    }
    if (!continues) observeEvent(ledger, this.origin, event, said);
    this.attribution.afterLine();
  }

  /** Nothing has been printed for this long. */
  tick(silentMs: number): void {
    if (silentMs > PAGE_OVER_MS && this.state.lastTime === null) closeByHeader(this.ledger);
    if (this.state.lastTime === null) return;
    this.attribution.passTime(this.state.lastTime + silentMs);
    sweep(this.ledger, this.state.lastTime + silentMs);
  }

  end(ending: Ending): void {
    const { ledger, state } = this;
    const wasPage = state.page !== null;
    endPage(ledger);
    if (ending.type === 'exit') {
      ledger.tag = null;
      this.attribution.passTime(Infinity);
      for (const { run, stage } of ledger.lastStages) {
        stage.exited =
          ending.clean && stage.implied && stage.role === 'job' && this.isJobsOwnPod(stage.resource);
        ledger.close(run, POD_ENDED);
      }
    } else if (!wasPage) {
      this.tick(Math.max(SETTLED_MS, ending.now - (state.lastTime ?? 0)));
    }
    this.publish();
  }

  publish(): void {
    if (this.hasNewLines) publishHeader(this.ledger);
    this.hasNewLines = false;
    this.ledger.publish();
  }

  private isJobsOwnPod(job: string | null): boolean {
    return job === null || job === this.origin.job;
  }

  private moveOn(said: Statement, time: number | null): void {
    const { ledger, state } = this;
    // Counted so that copies of a page agree, however they break their lines.
    const isLayout = said.kind === 'header' || (said.kind === 'noise' && said.reason !== 'connection_pool');
    const before = state.lines;
    state.lines += said.kind === 'progress' ? said.frames.length : isLayout ? 0 : 1;
    if (state.page !== null && !isLayout && said.kind !== 'unknown') state.page.logBegan = true;
    ledger.now = { time, line: state.lines };

    if (time !== null) {
      state.lastTime = time;
      state.unbrokenSince ??= time;
      state.lastSweep ??= time;
    }
    const isDue = ledger.hasTrueTimes
      ? (time ?? 0) - (state.lastSweep ?? 0) > SWEEP_EVERY_MS
      : Math.floor(state.lines / SWEEP_EVERY_LINES) > Math.floor(before / SWEEP_EVERY_LINES);
    if (!isDue) return;
    state.lastSweep = time;
    sweep(ledger, time);
  }

  private continueEvent(turn: work.Turn, said: Statement): Spot | null {
    const { ledger, event } = turn;
    if (said.kind === 'header') readHeader(ledger, event, said.fields);
    // Only a traceback's last line can name its submission.
    const named = said.kind === 'exception' && event.job === null ? this.stageOfError(turn, said) : null;
    return this.applyOutput(named ?? ledger.latestSpot, event, said);
  }

  private beginEvent(turn: work.Turn, said: Statement): Spot | null {
    const { ledger, strategy, event } = turn;
    if (said.kind === 'gap' || said.kind === 'pod_status') {
      const hasJobFailed =
        said.kind === 'pod_status' && said.state === 'failed' && this.origin.job !== undefined;
      const spot = hasJobFailed ? work.stageOfJobOutput(turn, said) : null;
      applyNotice(ledger, this.origin, event, said, spot);
      return spot;
    }
    // A job cannot speak for the pipeline, but a pod that is named like a job may print anything.
    const isRelayed = event.job !== null && event.job !== this.origin.job;
    switch (said.kind) {
      case 'banner':
      case 'job_activity':
      case 'upload':
      case 'step':
        return this.applyOutput(work.stageOfJobOutput(turn, said), event, said);
      case 'progress':
        return this.applyOutput(
          work.stageOfJobOutput(turn, said) ?? ledger.holderOf(event.id, ledger.owner),
          event,
          said,
        );
      case 'traceback':
      case 'exception':
        return this.applyOutput(
          event.job === null ? this.stageOfError(turn, said) : work.stageOfJobOutput(turn, said),
          event,
          said,
        );
      case 'unknown':
      case 'custom':
      case 'connection_retry':
        return event.job === null
          ? strategy.likelyStage(null)
          : this.applyOutput(work.stageOfJobOutput(turn, said), event, said);
      default: {
        if (isRelayed && said.kind !== 'retry')
          return this.applyOutput(work.stageOfJobOutput(turn, said), event, said);
        const spot = this.applyPipelineLine(turn, said);
        if (spot !== null && said.kind !== 'run_end' && said.kind !== 'noise') ledger.advance(spot);
        return spot;
      }
    }
  }

  private stageOfError({ strategy, event }: work.Turn, said: Statement): Spot | null {
    return strategy.stageOfError(
      event,
      said.kind === 'exception' ? `${said.text} ${said.root_cause ?? ''}` : '',
    );
  }

  private applyOutput(spot: Spot | null, event: LogEvent, said: Statement): Spot | null {
    if (spot === null) return null;
    if (said.kind === 'exception') recordError(spot.stage, refOf(event), said);
    else work.jobOutput(this.ledger, spot, said);
    if (spot.stage.duration_s === null) this.ledger.advance(spot);
    else this.ledger.touch(spot.run);
    return spot;
  }

  private applyPipelineLine(turn: work.Turn, said: Statement): Spot | null {
    const { ledger, strategy, event } = turn;
    switch (said.kind) {
      case 'stage_start':
        return strategy.startStage(event, said.stage);
      case 'stage_end':
        return strategy.endStage(event, said);
      case 'run_end':
        return strategy.endRun();
      case 'job_start':
      case 'job_wait':
      case 'job_end':
      case 'job_stop':
        return work.jobLine(turn, said);
      case 'service_create':
      case 'service_wait':
      case 'service_ready':
      case 'service_timeout':
        return work.serviceLine(turn, said);
      case 'stress_response':
      case 'stress_summary':
        return work.stressLine(turn, said);
      case 'service_teardown':
      case 'cleanup':
        return work.teardownLine(turn, said);
      case 'scoring':
        return work.scoringLine(turn, said);
      case 'kubectl':
        return work.kubectlLine(turn, said);
      case 'retry':
        return event.job === null ? work.retry(turn, said) : null;
      case 'trigger':
        return strategy.likelyStage('trigger', () => 0);
      case 'pipeline_error': {
        const spot = ledger.openStageNamed(said.stage) ?? strategy.stageOfError(event, said.error ?? '');
        if (spot !== null) recordCleanUp(spot.stage, said.error, ledger.now);
        return spot;
      }
      case 'noise':
        return this.applyNoise(turn, said);
      default:
        this.applyToStream(turn, said);
        return null;
    }
  }

  private applyNoise({ ledger, strategy, event }: work.Turn, { reason }: Said<'noise'>): Spot | null {
    if (reason === 'shutdown_handler') notePreamble(ledger, event, 'handler', null);
    if (reason === 'stage_announcement') notePreamble(ledger, event, 'stage', null);
    return reason === 'connection_pool' ? strategy.likelyStage(null) : null;
  }

  /** Lines that belong to no stage. */
  private applyToStream({ ledger, strategy, event }: work.Turn, said: Statement): void {
    const id = 'submission_id' in said ? said.submission_id : null;
    const named = id === null ? null : submissionKey(id);
    if (said.kind === 'header') readHeader(ledger, event, said.fields);
    if (said.kind === 'run_start') notePreamble(ledger, event, 'run', named);
    if (said.kind === 'run_start' && named !== null) strategy.herald(event, named);
    if (said.kind === 'request_failure') event.submission = named;
    if (said.kind === 'status') {
      event.submission = named ?? ledger.owner;
      if (event.submission !== null) strategy.applyStatus(event, event.submission, said);
    }
    if (said.kind === 'signal') {
      for (const run of ledger.runs)
        ledger.close(run, `the pipeline received signal ${said.signal ?? '(unknown)'}`);
    }
  }
}

import { recordStray } from '../fold/errors.js';
import type { Ledger } from '../fold/ledger.js';
import { flatten } from '../fold/stages-of-run.js';
import { type LogEvent, refOf } from '../model/events.js';
import { LIMITS } from '../model/limits.js';
import type { Origin } from '../model/lines.js';
import type { Kind, Said, Statement } from '../model/statements.js';
import { Sequential } from './sequential/sequential.js';
import type { Strategy } from './strategy.js';
import { CLEAN_UP_MS, troubledAt } from './timed/errors.js';
import { timeOf } from './timed/open-runs.js';
import { Timed } from './timed/timed.js';

/** Lines that are often printed without a time, in a log that has times. */
const TIMELESS = new Set<Kind>([
  'unknown',
  'noise',
  'traceback',
  'exception',
  'progress',
  'banner',
  'gap',
  'pod_status',
]);

/** Chooses the strategy for each line of a stream, and keeps the errors that neither could place. */
export class Attribution {
  private readonly sequential: Sequential;
  private readonly timed: Timed;
  private wasTimed = true;

  constructor(
    private readonly ledger: Ledger,
    private readonly origin: Origin,
  ) {
    this.sequential = new Sequential(ledger);
    this.timed = new Timed(ledger);
  }

  strategyFor(said: Statement): Strategy {
    const { ledger, timed } = this;
    if (said.kind === 'stage_end' && ledger.state.pace === 0 && this.isTimed(said)) this.checkPace(said);
    if (this.isTimed(said)) {
      if (!this.wasTimed) timed.context.dropIndex();
      this.wasTimed = true;
      if (ledger.now.time !== null) this.passTime(ledger.now.time);
      timed.beforeLine();
      return timed;
    }
    if (ledger.state.lastTime !== null) {
      for (const run of ledger.runs) flatten(run);
      if (ledger.tag === null) ledger.forget(({ stages }) => stages.length === 0);
    }
    this.wasTimed = false;
    return this.sequential;
  }

  afterLine(): void {
    if (this.wasTimed) this.timed.afterLine();
  }

  keepStray(event: LogEvent, said: Said<'exception' | 'pipeline_error'>): void {
    const { state, now } = this.ledger;
    const others = state.strays
      .filter((stray) => stray.event[0] !== event.id)
      .slice(1 - LIMITS.itemsPerStage);
    state.strays = [
      ...others,
      { event: refOf(event), at: { ...now, time: now.time ?? state.lastTime }, said },
    ];
  }

  /** An error that no status has claimed goes to the stage that was in trouble just then. A failure is never dropped. */
  passTime(time: number): void {
    const { ledger, timed } = this;
    const { state } = ledger;
    if (!this.wasTimed) timed.context.dropIndex();
    if (state.timing.learnedUntil !== null) timed.passTime(time);
    for (let stray = state.strays[0]; stray !== undefined; stray = state.strays[0]) {
      if (time - timeOf(stray.at) <= CLEAN_UP_MS) return;
      state.strays.shift();
      if (stray.said.kind === 'exception') continue;
      const troubled = troubledAt(timeOf(stray.at), state.runs, timed.context.gaps.reachMs);
      const spot = troubled ?? ledger.addHolder(stray.event[0], null);
      recordStray(spot.stage, stray);
      ledger.adopt(stray.event, spot);
      ledger.touch(spot.run);
      timed.context.dropIndex();
    }
  }

  private isTimed({ kind }: Statement): boolean {
    const { state, owner, now } = this.ledger;
    const hasTime = now.time !== null || (state.lastTime !== null && TIMELESS.has(kind));
    return hasTime && owner === null && this.origin.job === undefined && state.pace >= 0;
  }

  /** A log that is replayed has times, but they are not those of its work. Its first duration shows that. */
  private checkPace({ stage: name, duration_s }: Said<'stage_end'>): void {
    const open = this.ledger.lastStages.filter(
      ({ stage }) => stage.duration_s === null && stage.name === name,
    );
    const [first] = open;
    if (first?.stage.startEvent != null && open.length === 1)
      this.ledger.notePace(first.stage.began, duration_s);
  }
}

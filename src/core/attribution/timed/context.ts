import type { Ledger } from '../../fold/ledger.js';
import type { Moment, RunState } from '../../fold/state.js';
import { Costs, startOf } from './costs.js';
import { Gaps } from './gaps.js';
import { OpenRuns, timeOf } from './open-runs.js';

/** Side runs that start later than this after their trigger are found by a full search. */
const LONGEST_DELAY_MS = 60_000;

/** What the parts of the timed strategy share. */
export class Context {
  readonly gaps: Gaps;
  readonly costs: Costs;
  /** The runs whose reading may no longer be the best, each with the time around which it changed. */
  readonly unsettled: { run: RunState; time: number }[] = [];
  private index: OpenRuns | null = null;

  constructor(readonly ledger: Ledger) {
    this.gaps = new Gaps(ledger.state.timing);
    this.costs = new Costs(ledger, this.gaps);
    ledger.onForget = (run) => this.index?.drop(run);
  }

  get now(): number {
    return timeOf(this.ledger.now);
  }

  get runs(): OpenRuns {
    return (this.index ??= new OpenRuns(this.ledger.state));
  }

  add(run: RunState): RunState {
    if (this.runs.withId(run.id) === undefined) this.ledger.addRun(run);
    this.runs.update(run);
    return run;
  }

  /** For when the runs have been changed by other hands. */
  dropIndex(): void {
    this.index = null;
  }

  /** The runs that a line at this time could come right before or right after. */
  near(time: number, isWanted: (run: RunState) => boolean): RunState[] {
    const { reachMs } = this.gaps;
    const isRecent = time - reachMs >= (this.ledger.state.timing.learnedUntil ?? 0);
    return (isRecent ? this.runs.recent : this.runs.all).filter((run) => {
      const mayBeDue = run.parent !== null && Math.abs(timeOf(run.began) - time) <= LONGEST_DELAY_MS;
      if ((timeOf(run.last) < time - reachMs && !mayBeDue) || !isWanted(run)) return false;
      return (
        hasLineNear(run, time, reachMs) ||
        opensNear(run, time, mayBeDue ? reachMs + this.costs.reachOf(run) : reachMs)
      );
    });
  }
}

/** Whether a stage or some work of the run starts or ends near a time. It is asked very often, so it makes no garbage. */
export function hasLineNear({ stages, works, closer }: RunState, time: number, withinMs: number): boolean {
  for (const stage of stages)
    if (isNear(stage.last, time, withinMs) || Math.abs(startOf(stage, stage) - time) <= withinMs) return true;
  for (const { began, finished } of works)
    if (isNear(began, time, withinMs) || isNear(finished?.at, time, withinMs)) return true;
  return isNear(closer?.at, time, withinMs);
}

export function opensNear(
  { openers: { herald, deployed, trigger } }: RunState,
  time: number,
  withinMs: number,
): boolean {
  return (
    isNear(herald, time, withinMs) || isNear(deployed, time, withinMs) || isNear(trigger, time, withinMs)
  );
}

export function isNear(moment: Moment | undefined, time: number, withinMs: number): boolean {
  return moment !== undefined && Math.abs(timeOf(moment) - time) <= withinMs;
}

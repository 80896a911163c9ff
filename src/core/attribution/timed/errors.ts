import { isCleanUp, recordStray } from '../../fold/errors.js';
import { isInTrouble, isRunning, type RunState, type Spot, type Stray } from '../../fold/state.js';
import type { LogEvent } from '../../model/events.js';
import { cheapest } from '../choice.js';
import { runNamedIn } from '../named-in-text.js';
import type { Context } from './context.js';
import { timeOf } from './open-runs.js';

// An error can come at any time, so its time alone does not show which run printed it. It is kept until a status line names one.

/** How long a clean-up may take, from the error to the status line. */
export const CLEAN_UP_MS = 60_000;
const RIVAL_MARGIN = 6;

/** The stage at work, if there is only one. */
export function soleStage({ runs }: Context, isWanted: (name: string) => boolean = () => true): Spot | null {
  let sole: Spot | null = null;
  for (const stages of runs.listsWithoutEnd(isWanted)) {
    for (const stage of stages) {
      if (!isRunning(stage)) continue;
      if (sole !== null) return null;
      sole = { run: runs.runOf(stage), stage };
    }
  }
  return sole;
}

export function stageOfError(event: LogEvent, text: string, context: Context): Spot | null {
  const run = runNamedIn(context.ledger, text);
  if (run === null) return soleStage(context);
  const spot = faultOf(run, event.id, context);
  spot.stage.pinned = true;
  return spot;
}

/** The stage or the work that was last seen in trouble, not long before `time`. */
export function troubledAt(time: number, runs: RunState[], withinMs: number): Spot | null {
  const spots = runs.flatMap((run) =>
    [run.stages.at(-1), run.works.at(-1), run.fault].flatMap((stage) =>
      stage?.duration_s === null && run.closer === null && isInTrouble(stage) ? [{ run, stage }] : [],
    ),
  );
  const silenceMs = ({ stage }: Spot): number => Math.abs(time - timeOf(stage.last));
  return cheapest(spots, (spot) => (silenceMs(spot) > withinMs ? Infinity : silenceMs(spot)))?.best ?? null;
}

/** A `failed` status takes the waiting error that fits it best, and the exception that led to that. */
export function claimErrors(event: LogEvent, key: string, own: RunState | undefined, context: Context): void {
  const { ledger, gaps, now } = context;
  const { state } = ledger;
  const hasItsError = [own?.fault, own?.stages.at(-1)].some((stage) => stage?.quotes.some(isCleanUp));
  const link = gaps.link('pipeline_error', 'failed', 'wait');
  const costAt = (time: number): number =>
    now - time > CLEAN_UP_MS ? Infinity : link.density.cost(now - time);
  const take = (kind: Stray['said']['kind'], costOf: (time: number) => number): Stray | undefined => {
    const waiting = state.strays.filter(({ said }) => said.kind === kind);
    const choice = cheapest(waiting, ({ at }) => costOf(timeOf(at)));
    const close = waiting.filter(({ at }) => costOf(timeOf(at)) < (choice?.cost ?? 0) + RIVAL_MARGIN);
    if (close.length > 1) for (const stray of close) stray.contested = true;
    state.strays = state.strays.filter((stray) => stray !== choice?.best);
    return choice?.best;
  };

  const error = hasItsError ? undefined : take('pipeline_error', costAt);
  const failedAt = error === undefined ? (own?.fault?.failedAt ?? now) : timeOf(error.at);
  const exception = take('exception', (time) =>
    Math.abs(failedAt - time) > gaps.reachMs ? Infinity : gaps.guessFor('pause').cost(failedAt - time),
  );
  if (error !== undefined && error.contested === undefined) gaps.learn(link, now - failedAt);
  if (error === undefined && !hasItsError) doubtEarlierClaims(costAt, context);

  for (const stray of [exception, error].flatMap((each) => each ?? [])) {
    const spot = own === undefined ? ledger.holderOf(event.id, key) : faultOf(own, event.id, context);
    recordStray(spot.stage, stray);
    ledger.adopt(stray.event, spot);
    ledger.touch(spot.run);
    context.runs.update(spot.run);
  }
}

/** A failure with no error left for it may be the owner of one that an earlier failure took. */
function doubtEarlierClaims(costAt: (time: number) => number, { ledger, runs }: Context): void {
  for (const run of runs.recent) {
    const { fault } = run;
    if (fault?.failedAt == null || fault.pinned || fault.quotes.length === 0) continue;
    if (costAt(fault.failedAt) >= RIVAL_MARGIN) continue;
    fault.doubtful = true;
    ledger.touch(run);
  }
}

function faultOf(run: RunState, id: string, { ledger }: Context): Spot {
  return { run, stage: (run.fault ??= ledger.newStage(id, '', ledger.now)) };
}

import { hintsIn, impliedStageName } from '../../fold/stage-names.js';
import { isLasting } from '../../fold/stages-of-run.js';
import {
  hasEnded,
  isFailedRequest,
  isInTrouble,
  type Spot,
  type StageState,
  type StressLine,
} from '../../fold/state.js';
import { isResponse, isSummary, keepStressLine, tellsOfFailure } from '../../fold/stress-checks.js';
import type { LogEvent } from '../../model/events.js';
import { SECOND } from '../../model/units.js';
import { cheapest } from '../choice.js';
import { mayHaveRole, roleCost } from '../strategy.js';
import { stressLineCost } from '../stress-order.js';
import type { Context } from './context.js';
import { POOR_FIT } from './costs.js';
import type { Link } from './gaps.js';
import { timeOf } from './open-runs.js';
import { bestPlacing, place } from './placement.js';

// A stress line goes to the check that it follows most closely, until a summary shows whose it was.

/** Checks that fit a line within this cost of each other may be mixed up from there on. */
const MARGIN = { mixed: 4, failure: 6 };
const COSTS = { refused: 3, strayLines: 3, failedEarly: 2, closed: 4, firstRequest: -1, otherStage: 5 };

export function addStressLine(event: LogEvent, line: StressLine, context: Context): Spot {
  const { runs, ledger, gaps, now } = context;
  const open = runs.allWithoutEnd((name) => mayHaveRole(hintsIn(name).role, 'stress'));
  // A check that has been silent for several time-outs has stopped.
  const stoppedMs = 3 * (ledger.settings.requestTimeoutMs + gaps.reachMs);
  const lively = open.filter(({ last }) => now - timeOf(last) < stoppedMs);
  const justEnded = runs.checks.filter((stage) => hasEnded(stage) && now - timeOf(stage.last) < gaps.skewMs);
  let choice = choose([...lively, ...justEnded], line, context);
  if (choice === null || choice.cost > POOR_FIT) choice = choose([...open, ...justEnded], line, context);

  // The check's start line may be missing.
  const isAlone = open.length === 1 && (open[0] as StageState).closed === null && !runs.isShared;
  if (choice === null || (choice.cost > 0 && !isAlone && (isResponse(line) || choice.cost > POOR_FIT))) {
    const tookMs = line.figure === 'no_response' ? [ledger.settings.requestTimeoutMs, 0] : [latencyMs(line)];
    const placings = tookMs.map((ms) => {
      const began = { time: now - ms, line: ledger.now.line };
      const implied = ledger.newStage(event.id, impliedStageName('stress', null), began, { implied: true });
      return bestPlacing(implied, context, (choice?.cost ?? Infinity) > POOR_FIT);
    });
    const placing = cheapest(placings, ({ change }) => change)?.best;
    if (placing !== undefined && placing.change < (choice?.cost ?? Infinity)) {
      const { stage } = place(placing, timeOf(placing.stage.began), context);
      choice = { stage, cost: placing.change, close: [stage], possible: [stage] };
    }
  }
  const stage = give(line, choice as Fit, context);
  return { run: runs.runOf(stage), stage };
}

export interface Fit {
  stage: StageState;
  cost: number;
  /** The checks that it may be mixed up with from here on, itself included, and all that may have printed the line. */
  close: StageState[];
  possible: StageState[];
}

export function choose(stages: StageState[], line: StressLine, context: Context): Fit | null {
  const costs = stages.map((stage) => costOf(stage, line, context));
  const cost = costs.reduce((least, each) => Math.min(least, each), Infinity);
  const stage = stages[costs.indexOf(cost)];
  if (stage === undefined || cost === Infinity) return null;
  const within = (margin: number): StageState[] =>
    stages.filter((_, at) => (costs[at] as number) < cost + margin);
  const close = within(MARGIN.mixed);
  return { stage, cost, close, possible: tellsOfFailure(line) ? within(MARGIN.failure) : close };
}

/** Whether it matters that one check may hold the other's lines. Two that began with a time-out have both failed either way. */
export function isRival(check: StageState, other: StageState, { ledger, gaps }: Context): boolean {
  const hasTimedOut = ({ began, stress: [first] }: StageState): boolean =>
    first?.figure === 'no_response' &&
    timeOf(first.at) - timeOf(began) >= ledger.settings.requestTimeoutMs - gaps.skewMs;
  return other.proven !== true && !(hasTimedOut(check) && hasTimedOut(other));
}

/** A check that was silent for longer than a time-out had a failed request, whose line was lost or given to another check. */
function hasStalled(check: StageState, { at }: StressLine, context: Context): boolean {
  const time = timeOf(at);
  const end = hasEnded(check) ? timeOf(check.last) : closedAt(check, context);
  if (check.proven === true || isInTrouble(check) || time > end) return false;
  const before = check.stress.findLast((line) => line.at.line < at.line)?.at ?? check.began;
  return time - timeOf(before) > context.ledger.settings.requestTimeoutMs + context.gaps.reachMs;
}

/** Whether some failure already lists this check as a possible owner. One is enough to put the check in an alert. */
function isSuspected({ id }: StageState, { runs }: Context): boolean {
  return [...runs.failing].some(({ stress }) =>
    stress.some((line) => tellsOfFailure(line) && line.owners.includes(id)),
  );
}

/** A review places old lines again, so a closed check can still take those from before this time. */
function closedAt(check: StageState, { runs, ledger }: Context): number {
  return check.closed === null ? Infinity : timeOf(runs.runOf(check).closer?.at ?? ledger.now);
}

export function give(
  line: StressLine,
  { stage, close, possible: fitting }: Fit,
  context: Context,
): StageState {
  const { runs } = context;
  const stalled = isFailedRequest(line)
    ? runs.checks.filter((check) => hasStalled(check, line, context) && !isSuspected(check, context))
    : [];
  const possible = [...new Set([...fitting, ...stalled])];
  keepStressLine(stage, line);
  const idsOf = (checks: StageState[]): string[] =>
    [...new Set(checks.flatMap(({ id, peers }) => [id, ...peers]))].filter((id) => {
      const other = runs.spotOf(id)?.stage;
      return other !== undefined && (close.includes(other) || isRival(stage, other, context));
    });
  const ids = possible.length + stage.peers.length > 1 ? idsOf(possible) : [];
  line.owners = ids.length > 1 ? ids : [];
  const mixed = close.length > 1 ? idsOf(close) : [];
  if (close.length > 1) for (const each of close) each.peers = mixed.filter((id) => id !== each.id);
  if (!hasEnded(stage)) stage.last = line.at;
  runs.update(runs.runOf(stage));
  return stage;
}

function costOf(stage: StageState, line: StressLine, context: Context): number {
  const { gaps } = context;
  const time = timeOf(line.at);
  const isOutside =
    time < timeOf(stage.began) - gaps.skewMs || (hasEnded(stage) && time > timeOf(stage.last) + gaps.skewMs);
  if (isOutside || stage.proven === true) return Infinity;
  const rest = nameCost(stage, context) + (time < closedAt(stage, context) ? 0 : COSTS.closed);
  const last = stage.stress.at(-1);
  const inTurn = waitCost(line, last, stage, context) + stressLineCost(stage, line);
  if (!isResponse(line) || last === undefined || isResponse(last)) return rest + inTurn;
  // The summary lines that it was given may have been another's.
  const passedOver = waitCost(line, stage.stress.findLast(isResponse), stage, context) + COSTS.strayLines;
  return rest + Math.min(inTurn, passedOver);
}

/** A stage of unknown role is unlikely to be a check if it waits for a job or service, or if checks go by another name. */
function nameCost(stage: StageState, context: Context): number {
  if (stage.role !== null) return roleCost(stage.role, 'stress');
  if (firstRequestOf(stage, context).isLearned) return 0;
  const isWaiting = context.runs
    .runOf(stage)
    .works.some((work) => work.within === stage.id && work.finished === null && isLasting(work));
  const hasOtherName = context.gaps.link('check', 'request').isLearned;
  return isWaiting || hasOtherName ? COSTS.otherStage : roleCost(null, 'stress');
}

export function firstRequestOf({ name }: StageState, { gaps }: Context): Link {
  return gaps.link(name, 'request');
}

function waitCost(
  line: StressLine,
  before: StressLine | undefined,
  stage: StageState,
  context: Context,
): number {
  const gapMs = timeOf(line.at) - timeOf(before?.at ?? stage.began);
  const link = linkTo(line, before, context);
  if (link.kind === 'pause') return link.density.cost(gapMs - latencyMs(line));

  // A failure prints no latency. It is a time-out, a refusal, or anything between.
  const { requestTimeoutMs } = context.ledger.settings;
  const pause = context.gaps.guessFor('pause');
  const anyTime = link.isLearned ? link.density.cost(gapMs) : gapMs < requestTimeoutMs ? 0 : Infinity;
  return Math.min(
    // Every check makes a first request, but one that is under way may have made its last.
    pause.cost(gapMs - requestTimeoutMs) + (before === undefined ? COSTS.firstRequest : 0),
    pause.cost(gapMs) + COSTS.refused,
    anyTime + COSTS.failedEarly,
  );
}

export function linkTo(line: StressLine, before: StressLine | undefined, { gaps }: Context): Link {
  if (isResponse(line) && line.value === null) return gaps.link('request', line.figure, 'wait');
  const from = before === undefined ? 'check' : isSummary(before) ? 'summary' : 'response';
  return gaps.link(from, isResponse(line) ? 'request' : 'summary');
}

export function latencyMs(line: StressLine): number {
  return isResponse(line) ? (line.value ?? 0) * SECOND : 0;
}

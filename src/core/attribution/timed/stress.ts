import { hintsIn, impliedStageName } from '../../fold/stage-names.js';
import { hasEnded, type Spot, type StageState, type StressLine } from '../../fold/state.js';
import {
  inLogOrder,
  isResponse,
  isSummary,
  keepStressLine,
  tellsOfFailure,
} from '../../fold/stress-checks.js';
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
import { provenLines } from './stress-proof.js';

// A stress line goes to the check that it follows most closely. When a check ends, its summary shows which were its own.

/** Checks that fit a line within this cost of each other may be mixed up from there on. */
const MARGIN = { failure: 6, other: 4 };
const COSTS = { refused: 3, strayLines: 3, failedEarly: 2, closed: 4 };
/** More lines than this in checks that overlap are left as they were first read. */
const MOST_REREAD = 2000;

export function addStressLine(event: LogEvent, line: StressLine, context: Context): Spot {
  const { runs, ledger } = context;
  const open = runs.listsWithoutEnd((name) => mayHaveRole(hintsIn(name).role, 'stress')).flat();
  const lively = open.filter((stage) => isLively(stage, context));
  const justEnded = runs.checks.filter(
    (stage) => hasEnded(stage) && context.now - timeOf(stage.last) < context.gaps.skewMs,
  );
  let choice = choose([...lively, ...justEnded], line, context);
  if (choice === null || choice.cost > POOR_FIT) choice = choose([...open, ...justEnded], line, context);

  // The check's start line may be missing.
  const isAlone = open.length === 1 && (open[0] as StageState).closed === null && !runs.isShared;
  if (choice === null || (choice.cost > POOR_FIT && !isAlone)) {
    const tookMs = line.figure === 'no_response' ? [ledger.settings.requestTimeoutMs, 0] : [latencyMs(line)];
    const placings = tookMs.map((ms) => {
      const began = { time: context.now - ms, line: ledger.now.line };
      const implied = {
        ...ledger.newStage(event.id, impliedStageName('stress', null), began),
        implied: true,
      };
      return bestPlacing(implied, context);
    });
    const placing = cheapest(placings, ({ change }) => change)?.best;
    if (placing !== undefined && placing.change < (choice?.cost ?? Infinity)) {
      const { stage } = place(placing, timeOf(placing.stage.began), context);
      choice = { stage, cost: placing.change, close: [stage] };
    }
  }
  const stage = give(line, choice as Fit, context);
  return { run: runs.runOf(stage), stage };
}

/** Makes sure of an ended check's lines, and deals the rest out again among the checks that are still open. */
export function reviewCheck(check: StageState, context: Context): void {
  const { runs, ledger, gaps } = context;
  const others = runs.checks.filter((stage) => stage !== check && !stage.proven && isLively(stage, context));
  const holders = new Map(
    [check, ...others].flatMap((stage) => stage.stress.map((line) => [line, stage] as const)),
  );
  const own = provenLines(
    check,
    holders.size > MOST_REREAD ? [] : [...holders.keys()].sort(inLogOrder),
    context,
  );
  if (own === null) return;

  for (const [at, line] of own.entries()) {
    line.owners = [];
    const [link, gapMs] = [
      linkTo(line, own[at - 1], context),
      timeOf(line.at) - timeOf(own[at - 1]?.at ?? check.began),
    ];
    if (at === 0 || isResponse(line) || !isSummary(own[at - 1] as StressLine))
      gaps.learn(link, gapMs - latencyMs(line));
  }
  const wasRight = own.length === check.stress.length && own.every((line) => holders.get(line) === check);
  const peers = runs.withoutEnd(check.name).filter(({ peers: ids }) => ids.includes(check.id));
  const group = [...new Set([...others.filter((stage) => !wasRight || stage.peers.length > 0), ...peers])];
  const dealt = [check, ...group].flatMap(({ stress }) => stress).filter((line) => !own.includes(line));
  const isMixed = check.peers.length > 0 || !wasRight;
  if (group.length === 0 && !wasRight) return;
  Object.assign(check, { stress: own, peers: [], proven: true });
  ledger.touch(runs.runOf(check));
  runs.update(runs.runOf(check));
  if (!isMixed) return;

  const move = (line: StressLine, to: StageState): void => {
    const from = holders.get(line) ?? to;
    if (from !== to)
      ledger.handOver(line.event, { run: runs.runOf(from), stage: from }, { run: runs.runOf(to), stage: to });
  };
  for (const line of own) move(line, check);
  for (const stage of group) Object.assign(stage, { stress: [], peers: [] });
  for (const line of dealt.sort(inLogOrder)) {
    const fit = choose(group, line, context);
    if (fit !== null) move(line, give(line, fit, context));
    else keepStressLine(holders.get(line) ?? check, line);
  }
  for (const stage of group) {
    if (!hasEnded(stage)) stage.last = stage.stress.at(-1)?.at ?? stage.began;
    ledger.touch(runs.runOf(stage));
  }
  runs.prune();
}

interface Fit {
  stage: StageState;
  cost: number;
  close: StageState[];
}

function choose(stages: StageState[], line: StressLine, context: Context): Fit | null {
  const costs = stages.map((stage) => costOf(stage, line, context));
  const cost = costs.reduce((least, each) => Math.min(least, each), Infinity);
  const stage = stages[costs.indexOf(cost)];
  if (stage === undefined || cost === Infinity) return null;
  const margin = tellsOfFailure(line) ? MARGIN.failure : MARGIN.other;
  return { stage, cost, close: stages.filter((_, at) => (costs[at] as number) < cost + margin) };
}

function give(line: StressLine, { stage, close }: Fit, { runs }: Context): StageState {
  const ids = [...new Set(close.flatMap(({ id, peers }) => [id, ...peers]))].filter(
    (id) => id === stage.id || runs.spotOf(id)?.stage.proven === false,
  );
  line.owners = ids.length > 1 ? ids : [];
  if (close.length > 1) for (const each of close) each.peers = ids.filter((id) => id !== each.id);
  keepStressLine(stage, line);
  if (!hasEnded(stage)) stage.last = line.at;
  runs.update(runs.runOf(stage));
  return stage;
}

function costOf(stage: StageState, line: StressLine, context: Context): number {
  const { gaps } = context;
  const time = timeOf(line.at);
  const isOutside =
    time < timeOf(stage.began) - gaps.skewMs || (hasEnded(stage) && time > timeOf(stage.last) + gaps.skewMs);
  if (isOutside || stage.proven) return Infinity;
  const rest = roleCost(stage.role, 'stress') + (stage.closed === null ? 0 : COSTS.closed);
  const last = stage.stress.at(-1);
  const inTurn = waitCost(line, last, stage, context) + stressLineCost(stage, line);
  if (!isResponse(line) || last === undefined || isResponse(last)) return rest + inTurn;
  // The summary lines that it was given may have been another's.
  const passedOver = waitCost(line, stage.stress.findLast(isResponse), stage, context) + COSTS.strayLines;
  return rest + Math.min(inTurn, passedOver);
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
    pause.cost(gapMs - requestTimeoutMs),
    pause.cost(gapMs) + COSTS.refused,
    anyTime + COSTS.failedEarly,
  );
}

function linkTo(line: StressLine, before: StressLine | undefined, { gaps }: Context): Link {
  if (isResponse(line) && line.value === null) return gaps.link('request', line.figure, 'wait');
  const from = before === undefined ? 'check' : isSummary(before) ? 'summary' : 'response';
  return gaps.link(from, isResponse(line) ? 'request' : 'summary');
}

function latencyMs(line: StressLine): number {
  return isResponse(line) ? (line.value ?? 0) * SECOND : 0;
}

/** A check that has been silent for several time-outs has stopped. */
function isLively({ last }: StageState, { now, ledger, gaps }: Context): boolean {
  return now - timeOf(last) < 3 * (ledger.settings.requestTimeoutMs + gaps.reachMs);
}

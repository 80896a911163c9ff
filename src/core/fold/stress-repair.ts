import { figureAgrees } from '../stats/stress-figures.js';
import type { Ledger } from './ledger.js';
import type { Moment, Spot, StressLine } from './state.js';
import { divideIntoChecks, isResponse, isSummary, requestsIn, tellsOfFailure } from './stress-checks.js';
import { chooseStressStage, departureCost, stressStages } from './stress-lines.js';

// Checks that run at once can be given each other's lines. When one ends, its start, its end and its printed
// mean single out its own: the one chain of responses that leads from the first to the second with that mean.

const DEAREST_LINK = 7.5;
const MOST_TRIES = 20_000;
const MOST_LINES = 5000;
/** How long before the stage's end its mean is printed, and before that its first summary line. */
const MEAN_BEFORE_END_MS = 2500;
const SUMMARY_MS = 6500;

interface Chain {
  responses: StressLine[];
  mean: StressLine;
  cost: number;
}

export function settleStress(ledger: Ledger, ended: Spot): void {
  if (ended.stage.stress.length === 0 && ended.stage.role !== 'stress') return;
  const others = stressStages(ledger).filter(
    ({ stage }) => stage.role === 'stress' || stage.stress.length > 0,
  );
  if (ledger.isPaced) redistribute(ledger, ended, others);
  else disownFailures(ledger, ended, others);
}

/** Without times there is no chain to find, but the printed counts still show failures that were another check's. */
function disownFailures(ledger: Ledger, ended: Spot, others: Spot[]): void {
  const check = divideIntoChecks(ended.stage.stress).at(-1) ?? [];
  const beyondPrinted = (name: string, seen: number): number =>
    seen - (check.find(({ figure }) => figure === name)?.value ?? Infinity);
  const { count, failed } = requestsIn(check);
  const surplus = Math.min(beyondPrinted('requests', count), beyondPrinted('failed', failed));
  if (surplus <= 0) return;
  for (const line of check.filter((each) => isResponse(each) && tellsOfFailure(each)).slice(-surplus)) {
    const choice = chooseStressStage(ledger, others, line);
    if (choice === null) continue;
    const { run, stage } = choice.best;
    line.doubtful = choice.rivals.length > 0;
    ended.stage.stress = ended.stage.stress.filter((each) => each !== line);
    stage.stress = [...stage.stress, line].sort(inLogOrder);
    handOver(ledger, line, ended, choice.best);
    ledger.touch(run);
  }
}

function inLogOrder(a: StressLine, b: StressLine): number {
  return a.at.line - b.at.line;
}

function handOver(ledger: Ledger, { event }: StressLine, from: Spot, to: Spot): void {
  from.stage.events = from.stage.events.filter(([id]) => id !== event[0]);
  ledger.adopt(event, to);
}

function redistribute(ledger: Ledger, ended: Spot, others: Spot[]): void {
  const owners = new Map(
    [ended, ...others].flatMap((spot) => spot.stage.stress.map((line) => [line, spot] as const)),
  );
  if (others.length === 0 || owners.size > MOST_LINES) return;

  const pool = [...owners.keys()].sort(inLogOrder);
  const chain = findChain(ledger, ended.stage.began, pool);
  if (chain === null) return;

  const own = new Set([...chain.responses, ...summaryOf(chain, pool)]);
  for (const line of own) line.doubtful = false;
  if (own.size === ended.stage.stress.length && ended.stage.stress.every((line) => own.has(line))) return;

  for (const { stage } of [ended, ...others]) stage.stress = [];
  for (const line of pool) {
    const before = owners.get(line) ?? ended;
    const choice = own.has(line) || line.figure === 'retry' ? null : chooseStressStage(ledger, others, line);
    const spot = own.has(line) ? ended : (choice?.best ?? before);
    line.doubtful = choice !== null && choice.rivals.length > 0;
    spot.stage.stress.push(line);
    if (spot !== before) handOver(ledger, line, before, spot);
  }
  for (const { run, stage } of others) {
    stage.last = stage.stress.at(-1)?.at ?? stage.began;
    ledger.touch(run);
  }
}

function findChain(ledger: Ledger, start: Moment, pool: StressLine[]): Chain | null {
  const agoMs = ({ at }: StressLine): number => (ledger.now.time ?? 0) - (at.time ?? 0);
  const means = pool.filter((line) => line.figure === 'mean' && agoMs(line) < MEAN_BEFORE_END_MS);
  const responses = pool.filter(isResponse);
  let best: Chain | null = null;
  let tries = 0;

  const extend = (chain: StressLine[], cost: number): void => {
    if (tries++ > MOST_TRIES || cost >= (best?.cost ?? Infinity)) return;
    const last = chain.at(-1);
    if (last !== undefined && agoMs(last) < SUMMARY_MS) {
      for (const mean of means) {
        if (!isSummedUpBy(chain, mean, pool)) continue;
        const total = cost + ledger.waitCost(mean.at);
        if (total < (best?.cost ?? Infinity)) best = { responses: chain, mean, cost: total };
      }
    }
    const previous = last?.at ?? start;
    const links = responses
      .filter((next) => next.at.line > previous.line)
      .map((next) => [next, Math.max(0, departureCost(ledger, previous, next))] as const)
      .filter(([, link]) => link <= DEAREST_LINK)
      .sort((a, b) => a[1] - b[1]);
    for (const [next, link] of links) extend([...chain, next], cost + link);
  };
  if (means.length > 0) extend([], 0);
  return best;
}

/** Failed requests have no part in the mean, so the two counts must have been printed as well. */
function isSummedUpBy(chain: StressLine[], mean: StressLine, pool: StressLine[]): boolean {
  const requests = requestsIn(chain);
  if (!figureAgrees('mean', mean.value, requests)) return false;
  const figures = new Set(summaryOf({ responses: chain, mean }, pool).map(({ figure }) => figure));
  return figures.has('requests') && figures.has('failed') && figures.has('mean');
}

/** The first line of each figure that agrees with the chain, between its last response and its mean. */
function summaryOf({ responses, mean }: Omit<Chain, 'cost'>, pool: StressLine[]): StressLine[] {
  const requests = requestsIn(responses);
  const after = responses.at(-1)?.at.line ?? 0;
  const found = new Map<string, StressLine>();
  for (const line of pool) {
    const isBetween = line.at.line > after && line.at.line <= mean.at.line && isSummary(line);
    if (isBetween && !found.has(line.figure) && figureAgrees(line.figure, line.value, requests))
      found.set(line.figure, line);
  }
  return [...found.values()];
}

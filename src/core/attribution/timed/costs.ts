import type { Ledger } from '../../fold/ledger.js';
import { RUN_END, RUN_START } from '../../fold/stage-names.js';
import { isLasting } from '../../fold/stages-of-run.js';
import { hasEnded, type Moment, type RunState, type StageState, type WorkState } from '../../fold/state.js';
import { SECOND } from '../../model/units.js';
import { UNSEEN_ORDER_COST } from '../stage-order.js';
import { roleCost } from '../strategy.js';
import type { Gaps, Link } from './gaps.js';
import { timeOf } from './open-runs.js';

/**
 * One reading of a run: for each stage in turn, the stage that supplies its start line and the one that supplies its
 * end line. They are the same until a trade with another run is tried.
 */
export type Chain = StageState[];

export function chainOf({ stages }: RunState): Chain {
  const chain: Chain = [];
  for (const stage of stages) chain.push(stage, stage);
  return chain;
}

/** An end line and its duration say when a stage started whose start line is missing. */
export function startOf(start: StageState, end: StageState): number {
  return start.startEvent === null && end.duration_s !== null
    ? timeOf(end.last) - end.duration_s * SECOND
    : timeOf(start.began);
}

/** The prior odds of what gaps cannot tell, as costs. */
export const COSTS = {
  newRun: 1,
  lostLine: 6,
  outOfOrder: 8,
  /** A duration is measured, so it is off by more than a pause far less often than a gap is. */
  otherStart: 4,
  /** A side run that follows no deployment in the log, and a deployment that no side run follows. */
  unprompted: 9,
  unanswered: 4,
  /** Work that no stage is around. */
  workWithoutStage: 14,
  impossible: 40,
};
/** A part of a run that costs more than this is in doubt even without a rival. */
export const POOR_FIT = 4.5;
const WILD_EXCESS_MS = 60_000;
const USUAL_SIDE_RUN_DELAY_MS = 30_000;
const ANYTHING = '*';
const LENGTH = 'length';

/** The parts of a run's cost. */
export interface Account {
  total: number;
  /** Before the first stage, between each two, and after the last. */
  joins: number[];
  /** Of each stage's end line, given its start line. */
  pairings: number[];
  /** For each piece of work, the index of the stage around it, or -1. */
  hosts: number[];
  /** Only kept if asked for. */
  gaps: { link: Link; gapMs: number; at: number }[] | null;
}

/** How unlikely it is that one thread printed a chain of stages and a run's named lines. */
export class Costs {
  private account: Account | null = null;

  constructor(
    private readonly ledger: Ledger,
    private readonly gaps: Gaps,
  ) {}

  of(run: RunState, chain: Chain): number {
    let total = 0;
    let kind = run.kind === 'other' && run.parent === null ? null : run.kind;
    for (let at = 0; at <= chain.length; at += 2) {
      const join = at === 0 ? this.opening(run, chain) : this.following(run, chain, at);
      this.account?.joins.push(join);
      total += join;
      const start = chain[at];
      if (start === undefined) break;
      const own = this.ledger.order.kindOf(start.name);
      kind ??= own;
      const pairing = this.pairing(start, chain[at + 1] as StageState);
      this.account?.pairings.push(start.startEvent === null ? 0 : pairing);
      total += pairing + ((own ?? kind) === kind ? 0 : COSTS.impossible);
    }
    for (const work of run.works) total += this.hosting(run, chain, work);
    return total;
  }

  accountOf(run: RunState, gaps: Account['gaps'] = null): Account {
    const account: Account = (this.account = { total: 0, joins: [], pairings: [], hosts: [], gaps });
    account.total = this.of(run, chainOf(run));
    this.account = null;
    return account;
  }

  /** How long after its opener a run's first stage may be expected. */
  reachOf(run: RunState): number {
    const link = run.parent === null ? null : this.openerOf(run, run.stages[0]?.name ?? '')?.link;
    const delayMs = link == null ? 0 : link.isLearned ? link.density.most : USUAL_SIDE_RUN_DELAY_MS;
    return Math.max(this.gaps.reachMs, delayMs);
  }

  private opening(run: RunState, [start, end]: Chain): number {
    const { order, state, now } = this.ledger;
    const opener = this.openerOf(run, start?.name ?? '', start && end && startOf(start, end));
    if (start === undefined || end === undefined) {
      if (run.closer !== null) return COSTS.lostLine;
      const isAwaited = opener !== null && (opener.link.isLearned || run.named);
      return isAwaited
        ? Math.min(COSTS.unanswered, opener.link.density.waitingCost(timeOf(now) - timeOf(opener.at)))
        : 0;
    }
    const time = startOf(start, end);
    const orderCost = order.cost(RUN_START, start.name);
    if (opener !== null) {
      for (const [type, at] of this.account?.gaps == null ? [] : Object.entries(run.openers))
        this.note(this.openerLink(run, type, start.name), time - timeOf(at), time);
      const cost = this.fit(opener.link, opener.at, time, start.startEvent && start.began);
      const isAsExpected = run.parent === null || (order.kindOf(start.name) ?? 'other') === run.kind;
      return (
        orderCost +
        (isAsExpected ? 0 : COSTS.unanswered) +
        (time > timeOf(opener.at) ? Math.min(cost, COSTS.unprompted - 1) : cost)
      );
    }
    const isSideRun = run.parent !== null || ['profile', 'score'].includes(order.kindOf(start.name) ?? '');
    // What came before the log began, or in a gap, is not missing.
    if (time < (state.unbrokenSince ?? Infinity) + this.gaps.reachMs)
      return COSTS.newRun + (run.parent === null ? 0 : COSTS.unprompted) + Math.min(orderCost, COSTS.newRun);
    const isMidRun = orderCost >= UNSEEN_ORDER_COST && order.knows(start.name);
    return orderCost + (isSideRun ? COSTS.unprompted : COSTS.newRun) + (isMidRun ? COSTS.lostLine : 0);
  }

  /** Of the lines that a run may follow, the one that it keeps closest time with; until that is known, the nearest. */
  private openerOf(run: RunState, name: string, time?: number): { link: Link; at: Moment } | null {
    let best: { link: Link; at: Moment } | null = null;
    for (const type of ['herald', 'deployed', 'trigger'] as const) {
      const at = run.openers[type];
      if (at === undefined) continue;
      const link = this.openerLink(run, type, name);
      const isBetter =
        best === null ||
        (link.isLearned && best.link.isLearned
          ? link.density.scaleMs < best.link.density.scaleMs
          : time !== undefined &&
            link.density.cost(time - timeOf(at)) < best.link.density.cost(time - timeOf(best.at)));
      if (isBetter) best = { link, at };
    }
    return best;
  }

  private openerLink({ kind }: RunState, type: string, name: string): Link {
    return this.gaps.link(type, type === 'herald' ? ANYTHING : kind === 'other' ? name : kind);
  }

  /** The join from a stage to the next one, or to the status line that ends the run. */
  private following(run: RunState, chain: Chain, at: number): number {
    const { order, now } = this.ledger;
    const start = chain[at - 2] as StageState;
    const end = chain[at - 1] as StageState;
    const next = chain[at];
    const { closer } = run;
    if (next === undefined && closer === null) {
      if (!hasEnded(end)) return 0;
      const most = run.kind === 'deploy' ? COSTS.lostLine : 1.5 * order.cost(start.name, RUN_END);
      return Math.min(
        most,
        this.gaps.link(start.name, ANYTHING).density.waitingCost(timeOf(now) - timeOf(end.last)),
      );
    }
    if (next === undefined && closer?.status === 'failed') {
      const isLate = startOf(start, end) > timeOf(closer.at) + this.gaps.skewMs;
      return isLate ? COSTS.impossible : hasEnded(end) ? COSTS.lostLine : 0;
    }

    const line = next === undefined ? (closer?.at as Moment) : next.startEvent && next.began;
    const time = next === undefined ? timeOf(line as Moment) : startOf(next, chain[at + 1] as StageState);
    const orderCost = order.cost(start.name, next?.name ?? RUN_END);
    const began = startOf(start, end);
    if (hasEnded(end)) {
      const link = this.gaps.link(start.name, next?.name ?? closer?.status ?? '');
      const gapMs = time - timeOf(end.last);
      if (this.account?.gaps != null && line !== null) {
        for (const each of [link, this.gaps.link(start.name, ANYTHING)]) this.note(each, gapMs, time);
        this.note(this.lengthOf(start), time - began, time);
      }
      return orderCost + (gapMs < -WILD_EXCESS_MS ? COSTS.impossible : this.fit(link, end.last, time, line));
    }
    if (time < began - this.gaps.skewMs) return COSTS.impossible;
    const done = run.works.findLast(
      ({ role, finished }) => role === start.role && finished !== null && timeOf(finished.at) > began,
    )?.finished;
    const wait =
      done == null
        ? this.lengthOf(start).density.cost(time - began)
        : this.gaps.guessFor('wait').cost(time - timeOf(done.at));
    return orderCost + this.lostAt(began) + Math.max(0, wait);
  }

  /** From a stage's start to whatever follows it. */
  private lengthOf({ name }: StageState): Link {
    return this.gaps.link(name, LENGTH, 'wait');
  }

  private pairing(start: StageState, end: StageState): number {
    if (start.startEvent === null) {
      const began = startOf(start, end);
      const holdsItsLines =
        !start.implied || began <= timeOf(start.began) + this.ledger.settings.requestTimeoutMs;
      return holdsItsLines && (hasEnded(end) || start.implied) ? this.lostAt(began) : COSTS.impossible;
    }
    if (end.duration_s === null) return 0;
    const link = this.gaps.excessOf(start.name);
    const excessMs = timeOf(end.last) - end.duration_s * SECOND - timeOf(start.began);
    const { centreMs, scaleMs } = link.density;
    const offByMs = Math.abs(excessMs - centreMs) - 10 * scaleMs;
    if (offByMs > WILD_EXCESS_MS || timeOf(end.last) < timeOf(start.began) - this.gaps.skewMs)
      return COSTS.impossible;
    this.note(link, excessMs, timeOf(end.last));
    return (
      link.density.cost(excessMs) +
      (offByMs > this.gaps.reachMs ? COSTS.otherStart : 0) +
      this.reversal(start.began, timeOf(end.last), end.last)
    );
  }

  private hosting(run: RunState, chain: Chain, work: WorkState): number {
    let least = COSTS.workWithoutStage + (work.finished === null ? 0 : COSTS.lostLine);
    let host = -1;
    const { account } = this;
    this.account = null;
    for (let at = 0; at < chain.length; at += 2) {
      const cost = this.hostCost(run, chain, at, work);
      if (cost >= least) continue;
      least = cost;
      host = at;
    }
    this.account = account;
    if (account?.gaps != null && host !== -1) this.hostCost(run, chain, host, work);
    account?.hosts.push(host === -1 ? -1 : host / 2);
    return least;
  }

  private hostCost(run: RunState, chain: Chain, at: number, work: WorkState): number {
    const start = chain[at] as StageState;
    const end = chain[at + 1] as StageState;
    const next = chain[at + 2];
    const began = startOf(start, end);
    const over = hasEnded(end) ? timeOf(end.last) : next && startOf(next, chain[at + 3] as StageState);
    const { skewMs } = this.gaps;
    const { opened, finished, role } = work;
    if (timeOf(work.began) < began - skewMs || timeOf(work.began) > (over ?? Infinity) + skewMs)
      return Infinity;

    let cost = role === null ? 0 : roleCost(start.role, role);
    if (opened !== null) {
      const link = this.gaps.link(start.name, opened.kind);
      const from = start.startEvent === null ? { time: began, line: 0 } : start.began;
      this.note(link, timeOf(opened.at) - began, timeOf(opened.at));
      cost += this.fit(link, from, timeOf(opened.at), opened.at);
    }
    const wentOn = over !== undefined || (run.closer !== null && run.closer.status !== 'failed');
    if (wentOn && work.failure !== null) cost += COSTS.lostLine;
    if (finished === null) return cost + (wentOn && isLasting(work) ? COSTS.lostLine : 0);
    const link = this.gaps.link(finished.kind, start.name);
    if (hasEnded(end)) {
      this.note(link, timeOf(end.last) - timeOf(finished.at), timeOf(end.last));
      return cost + this.fit(link, finished.at, timeOf(end.last), end.last);
    }
    if (wentOn || work.failure !== null) return cost;
    return (
      cost + Math.min(COSTS.lostLine, link.density.waitingCost(timeOf(this.ledger.now) - timeOf(finished.at)))
    );
  }

  /** `line` is null where the time is worked out, and no line has it. */
  private fit(link: Link, from: Moment, time: number, line: Moment | null): number {
    return link.density.cost(time - timeOf(from)) + (line === null ? 0 : this.reversal(from, time, line));
  }

  /** Lines come in their thread's order, unless they were sorted by a clock that jitters. */
  private reversal(from: Moment, time: number, { line }: Moment): number {
    const mayBeSorted = time < timeOf(from) && this.ledger.state.timing.resolutionMs < SECOND;
    return line < from.line && !mayBeSorted ? COSTS.outOfOrder : 0;
  }

  private lostAt(time: number): number {
    return time < (this.ledger.state.unbrokenSince ?? Infinity) ? COSTS.newRun : COSTS.lostLine;
  }

  private note(link: Link, gapMs: number, at: number): void {
    this.account?.gaps?.push({ link, gapMs, at });
  }
}

import type { StageState, StressLine } from '../../fold/state.js';
import { inLogOrder, isResponse, isSummary, requestsIn } from '../../fold/stress-checks.js';
import { SECOND } from '../../model/units.js';
import { sum } from '../../stats/percentiles.js';
import { figureAgrees } from '../../stats/stress-figures.js';
import type { Context } from './context.js';
import type { GapDensity } from './gap-density.js';
import { timeOf } from './open-runs.js';

const MOST_TRIES = 50_000;
/** Once a proof is found, a better one is sought for only this many tries. */
const MOST_FURTHER_TRIES = 5000;
const MOST_REQUESTS = 50;
/** No rounding puts a mean further off than this, in seconds. */
const ROUGHLY = 0.1;
/** A request that fails before its time-out prints no latency, so it fits in after any line. */
const EARLY_FAILURE_COST = 1.5;
/** A proof pays `cost` if its first response fits another check's start better, by more than `margin`. */
const OTHER_START = { margin: 1, cost: 20 };

/** Responses whose latencies give a mean that the log printed. */
interface Proof {
  responses: StressLine[];
  mean: StressLine;
}

/**
 * The lines of an ended check, out of those of all that overlap it: responses that follow each other from its start,
 * and have the mean that was printed just before its end. Null if there are none such.
 */
export function provenLines(check: StageState, lines: StressLine[], context: Context): StressLine[] | null {
  if (check.stress.some(({ figure }) => figure === 'retry')) return null;
  const { skewMs } = context.gaps;
  const [start, end] = [timeOf(check.began), timeOf(check.last)];
  const inside = lines.filter(({ at }) => timeOf(at) >= start - skewMs && timeOf(at) <= end + skewMs);
  const proof = new ProofSearch(check, inside, context).best();
  return proof && withSummary(proof.responses, proof.mean, inside, skewMs);
}

/** Takes the first proof that it finds. If that one needs an early failure, or suits another check better, it takes the likeliest of all. */
class ProofSearch {
  private readonly pause: GapDensity;
  private readonly responses: StressLine[];
  private readonly countLines: StressLine[];
  private readonly counts: Set<number>;
  private found: (Proof & { cost: number }) | null = null;
  private furtherTries = MOST_FURTHER_TRIES;

  constructor(
    private readonly check: StageState,
    private readonly lines: StressLine[],
    private readonly context: Context,
  ) {
    this.pause = context.gaps.guessFor('pause');
    this.responses = lines.filter(isResponse);
    this.countLines = lines.filter(({ figure }) => figure === 'requests');
    this.counts = new Set(this.countLines.flatMap(({ value }) => value ?? []));
  }

  best(): Proof | null {
    const { check, pause } = this;
    const end = timeOf(check.last);
    const means = this.lines
      .filter(({ figure, at }) => figure === 'mean' && end - timeOf(at) <= this.context.gaps.reachMs)
      .sort((a, b) => pause.cost(end - timeOf(a.at)) - pause.cost(end - timeOf(b.at)));
    const firstRead = check.stress.filter(isResponse);
    for (const mean of means) {
      if (this.fits(firstRead, mean)) this.consider(firstRead, mean);
      this.search(mean);
    }
    return this.found;
  }

  private fits(responses: StressLine[], mean: StressLine): boolean {
    return this.counts.has(responses.length) && figureAgrees('mean', mean.value, requestsIn(responses));
  }

  private consider(responses: StressLine[], mean: StressLine): void {
    if (this.furtherTries <= 0) return;
    const { pause } = this;
    const extraCost = (pauseMs: number): number =>
      Math.max(0, pause.cost(pauseMs) - pause.cost(pause.centreMs));
    const pauses = responses.map((line, at) => ({ line, ms: this.pauseMs(responses[at - 1], line) }));
    const early = pauses.filter(({ line, ms }) => line.value === null && ms < -this.context.gaps.skewMs);
    const last = responses.at(-1)?.at ?? mean.at;
    const counted = this.countLines.find(({ at }) => at.line > last.line)?.at ?? mean.at;
    const fitsOtherStart = this.fitsOtherStart(responses[0]);
    const cost =
      (fitsOtherStart ? OTHER_START.cost : 0) +
      sum(pauses, (each) => (early.includes(each) ? EARLY_FAILURE_COST : extraCost(each.ms))) +
      extraCost(timeOf(counted) - timeOf(last)) +
      extraCost(timeOf(this.check.last) - timeOf(mean.at));
    if (this.found === null && early.length === 0 && !fitsOtherStart) this.furtherTries = 0;
    if (cost < (this.found?.cost ?? Infinity)) this.found = { responses: [...responses], mean, cost };
  }

  private fitsOtherStart(first: StressLine | undefined): boolean {
    if (first?.value == null) return false;
    const sentAt = timeOf(first.at) - first.value * SECOND;
    const costFor = ({ began }: StageState): number => this.pause.cost(sentAt - timeOf(began));
    const toBeat = costFor(this.check) - OTHER_START.margin;
    return this.context.runs.checks.some((other) => other.proven !== true && costFor(other) < toBeat);
  }

  /** Depth first, the likeliest next response first. */
  private search(mean: StressLine): void {
    const longest = Math.min(MOST_REQUESTS, Math.max(0, ...this.counts));
    const following = new Map<StressLine | undefined, StressLine[]>();
    const chain: StressLine[] = [];
    let tries = 0;
    const extend = (total_s: number, healthy: number): void => {
      const isRoughly =
        mean.value === null ? healthy === 0 : Math.abs(total_s / healthy - mean.value) < ROUGHLY;
      if (isRoughly && this.fits(chain, mean)) this.consider(chain, mean);
      if (chain.length === longest || this.furtherTries <= 0) return;
      const before = chain.at(-1);
      const next = following.get(before) ?? this.after(before, mean);
      following.set(before, next);
      for (const line of next) {
        if (tries++ > MOST_TRIES || (this.found !== null && this.furtherTries-- <= 0)) return;
        chain.push(line);
        const isHealthy = line.figure === 'healthy';
        extend(total_s + (isHealthy ? (line.value ?? 0) : 0), healthy + Number(isHealthy));
        chain.pop();
      }
    };
    extend(0, 0);
  }

  /** The responses that could come next, the likeliest first. */
  private after(before: StressLine | undefined, mean: StressLine): StressLine[] {
    const { gaps, ledger } = this.context;
    const { requestTimeoutMs } = ledger.settings;
    // Where failures have so far been time-outs, a chain that needs an early one proves nothing.
    const mayFailEarly = ({ figure }: StressLine): boolean => {
      const link = gaps.link('request', figure, 'wait');
      return !link.isLearned || link.density.least < requestTimeoutMs - gaps.reachMs;
    };
    const mayFollow = (line: StressLine): boolean =>
      line.at.line > (before?.at.line ?? 0) &&
      timeOf(line.at) <= timeOf(mean.at) + gaps.skewMs &&
      this.pauseMs(before, line) <= gaps.reachMs &&
      this.pauseMs(before, line) >=
        -gaps.skewMs - (line.value === null && mayFailEarly(line) ? requestTimeoutMs : 0);
    const costOf = (line: StressLine): number => this.pause.cost(this.pauseMs(before, line));
    return this.responses.filter(mayFollow).sort((a, b) => costOf(a) - costOf(b));
  }

  /** The time from the previous line until this line's request was sent. A failure counts as a full time-out. */
  private pauseMs(before: StressLine | undefined, { at, value }: StressLine): number {
    const tookMs = value === null ? this.context.ledger.settings.requestTimeoutMs : value * SECOND;
    return timeOf(at) - timeOf(before?.at ?? this.check.began) - tookMs;
  }
}

/** Adds one line for each figure that the responses agree with. Of equal lines it takes the first. */
function withSummary(
  responses: StressLine[],
  mean: StressLine,
  lines: StressLine[],
  skewMs: number,
): StressLine[] {
  const requests = requestsIn(responses);
  const last = responses.at(-1)?.at ?? mean.at;
  const summary = new Map([['mean', mean]]);
  // Lines that come before the last response are taken last: only a clock that jitters puts them there.
  const early = lines.filter(({ at }) => at.line < last.line && timeOf(at) >= timeOf(last) - skewMs);
  for (const line of [...lines.filter(({ at }) => at.line > last.line), ...early]) {
    const mayBeItsOwn = isSummary(line) && !summary.has(line.figure);
    if (mayBeItsOwn && figureAgrees(line.figure, line.value, requests)) summary.set(line.figure, line);
  }
  return [...responses, ...[...summary.values()].sort(inLogOrder)];
}

import type { StageState, StressLine } from '../../fold/state.js';
import { inLogOrder, isResponse, isSummary, requestsIn } from '../../fold/stress-checks.js';
import { SECOND } from '../../model/units.js';
import { figureAgrees } from '../../stats/stress-figures.js';
import type { Context } from './context.js';
import { timeOf } from './open-runs.js';

const MOST_TRIES = 50_000;
const MOST_REQUESTS = 50;
/** No rounding puts a mean further off than this, in seconds. */
const ROUGHLY = 0.1;

/**
 * The lines of an ended check, out of those of all that overlap it: responses that follow each other from its start,
 * and have the mean that was printed just before its end. Null if there are none such.
 */
export function provenLines(check: StageState, lines: StressLine[], context: Context): StressLine[] | null {
  const { skewMs, reachMs } = context.gaps;
  const [start, end] = [timeOf(check.began), timeOf(check.last)];
  const inside = lines.filter(({ at }) => timeOf(at) >= start - skewMs && timeOf(at) <= end + skewMs);
  const pause = context.gaps.guessFor('pause');
  const means = inside
    .filter(({ figure, at }) => figure === 'mean' && end - timeOf(at) <= reachMs)
    .sort((a, b) => pause.cost(end - timeOf(a.at)) - pause.cost(end - timeOf(b.at)));
  const counts = new Set(
    inside.flatMap(({ figure, value }) => (figure === 'requests' && value !== null ? [value] : [])),
  );
  const fits = (responses: StressLine[], mean: StressLine): boolean =>
    counts.has(responses.length) && figureAgrees('mean', mean.value, requestsIn(responses));

  if (check.stress.some(({ figure }) => figure === 'retry')) return null;
  const firstRead = check.stress.filter(isResponse);
  for (const mean of means) {
    const responses = fits(firstRead, mean)
      ? firstRead
      : search(start, inside.filter(isResponse), counts, mean, context);
    if (responses !== null) return withSummary(responses, mean, inside, skewMs);
  }
  return null;
}

/** Depth first, the likeliest next response first. */
function search(
  start: number,
  responses: StressLine[],
  counts: Set<number>,
  mean: StressLine,
  { gaps, ledger }: Context,
): StressLine[] | null {
  const pause = gaps.guessFor('pause');
  const { requestTimeoutMs } = ledger.settings;
  const longest = Math.min(MOST_REQUESTS, Math.max(0, ...counts));
  // Where failures have so far been time-outs, a chain that needs an early one proves nothing.
  const mayFailEarly = ({ figure }: StressLine): boolean => {
    const link = gaps.link('request', figure, 'wait');
    return !link.isLearned || link.density.least < requestTimeoutMs - gaps.reachMs;
  };
  const following = new Map<StressLine | undefined, StressLine[]>();
  const after = (before: StressLine | undefined): StressLine[] => {
    const pauseMs = ({ at, value }: StressLine): number =>
      timeOf(at) -
      (before === undefined ? start : timeOf(before.at)) -
      (value === null ? requestTimeoutMs : value * SECOND);
    const mayFollow = (line: StressLine): boolean =>
      line.at.line > (before?.at.line ?? 0) &&
      timeOf(line.at) <= timeOf(mean.at) + gaps.skewMs &&
      pauseMs(line) <= gaps.reachMs &&
      pauseMs(line) >= -gaps.skewMs - (line.value === null && mayFailEarly(line) ? requestTimeoutMs : 0);
    const next =
      following.get(before) ??
      responses.filter(mayFollow).sort((a, b) => pause.cost(pauseMs(a)) - pause.cost(pauseMs(b)));
    following.set(before, next);
    return next;
  };

  const chain: StressLine[] = [];
  let tries = 0;
  const extend = (total_s: number, healthy: number): boolean => {
    const isRoughly =
      mean.value === null ? healthy === 0 : Math.abs(total_s / healthy - mean.value) < ROUGHLY;
    if (isRoughly && counts.has(chain.length) && figureAgrees('mean', mean.value, requestsIn(chain)))
      return true;
    for (const line of chain.length < longest ? after(chain.at(-1)) : []) {
      if (tries++ > MOST_TRIES) return false;
      chain.push(line);
      const isHealthy = line.figure === 'healthy';
      if (extend(total_s + (isHealthy ? (line.value ?? 0) : 0), healthy + Number(isHealthy))) return true;
      chain.pop();
    }
    return false;
  };
  return extend(0, 0) ? chain : null;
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

import type { MeasuredLevel } from '../core/model/timeline.js';
import { sum } from '../core/stats/percentiles.js';
import { requestsOfLevel } from './figures.js';
import type { ProfilePlan } from './probes.js';

export interface Step {
  batchSize: number;
  requests: number;
}

type Search = Pick<ProfilePlan, 'batches' | 'samples' | 'auto_batch' | 'budget_s'>;

const SHORT_LEVEL_SAMPLES = 12;
/** A level with this share of the samples is not worth measuring again. */
const NEARLY_FULL = 0.75;
const MOST_GROWTH = 4;
/** A level costs in proportion to its size, so large ones grow more slowly. */
const LONGEST_STEP = 100;
/** The next level aims past the estimate by this share, so that it lands on the wanted side of the budget. */
const OVERSHOOT = 0.04;
/** Between batch sizes this close, a curve is as good as straight. */
const CLOSE = 1.3;
/** A level that loses more of its requests than this is overloaded, however fast the rest are. */
const OVERLOADED = 0.1;

/** The latest measurement of each batch size. */
export function latestLevels(measured: MeasuredLevel[]): MeasuredLevel[] {
  return [...new Map(measured.map((level) => [level.batch_size, level])).values()];
}

/** The level to measure after those that have been; null at the end. */
export function nextStep(plan: Search, measured: MeasuredLevel[]): Step | null {
  if (plan.auto_batch !== null) return searchStep(plan, plan.auto_batch, measured);
  const batchSize = plan.batches[measured.length];
  return batchSize === undefined ? null : stepAt(batchSize, plan.samples);
}

/** The requests still to send, for the progress bar. For a search, this is an estimate. */
export function requestsAfter(plan: Search, levelsBegun: number): number {
  if (plan.auto_batch !== null) return plan.samples * Math.max(0, plan.auto_batch - levelsBegun);
  return sum(plan.batches.slice(levelsBegun), (batchSize) => requestsOfLevel(batchSize, plan.samples));
}

function stepAt(batchSize: number, samples: number): Step {
  return { batchSize, requests: requestsOfLevel(batchSize, samples) };
}

/** Short levels grow until one is over the budget. Then full levels narrow the gap from both sides. */
function searchStep(
  { batches, samples, budget_s }: Search,
  mostFull: number,
  measured: MeasuredLevel[],
): Step | null {
  const [least, most] = [batches[0] ?? 1, batches.at(-1) ?? 1];
  const levels = latestLevels(measured).sort((a, b) => a.batch_size - b.batch_size);
  const firstOver = levels.findIndex(
    ({ latency_mean, failed, requests }) =>
      (latency_mean ?? Infinity) > budget_s || failed > requests * OVERLOADED,
  );
  const [under, over] = [firstOver === -1 ? levels : levels.slice(0, firstOver), levels[firstOver]];
  const low = under.at(-1);

  if (over === undefined && (low?.batch_size ?? 0) < most) {
    const batchSize = low === undefined ? least : Math.min(most, climb(under.at(-2), low, budget_s));
    return stepAt(batchSize, Math.min(samples, SHORT_LEVEL_SAMPLES));
  }
  const climbed = measured.findIndex(
    ({ batch_size }, at) => batch_size <= (measured[at - 1]?.batch_size ?? 0),
  );
  if (climbed !== -1 && measured.length - climbed >= mostFull) return null;
  const batchSize = low && over && between(low, over, budget_s);
  if (batchSize !== undefined) return stepAt(batchSize, samples);
  const short = [low, over].find((level) => level !== undefined && level.requests < samples * NEARLY_FULL);
  return short === undefined ? null : stepAt(short.batch_size, samples);
}

/** Where the line through two levels meets the budget. */
function batchAtBudget(a: MeasuredLevel, b: MeasuredLevel, budget_s: number): number | null {
  const slope = ((b.latency_mean ?? 0) - (a.latency_mean ?? 0)) / (b.batch_size - a.batch_size);
  return slope > 0 ? b.batch_size + (budget_s - (b.latency_mean ?? 0)) / slope : null;
}

function climb(before: MeasuredLevel | undefined, low: MeasuredLevel, budget_s: number): number {
  const guess = (before && batchAtBudget(before, low, budget_s)) ?? Infinity;
  const from = low.batch_size;
  const largest = Math.min(from * MOST_GROWTH, from + Math.max(LONGEST_STEP, from / 2));
  return Math.max(from + 1, Math.ceil(Math.min(guess * (1 + OVERSHOOT), largest)));
}

/** Undefined once the two are close enough to interpolate between. */
function between(low: MeasuredLevel, over: MeasuredLevel, budget_s: number): number | undefined {
  const [from, to] = [low.batch_size, over.batch_size];
  const guess =
    ((over.latency_mean ?? 0) > budget_s ? batchAtBudget(low, over, budget_s) : null) ?? (from + to) / 2;
  const isNearAnEnd = Math.min(guess - from, to - guess) <= guess * OVERSHOOT * 1.5;
  if (to <= Math.max(from + 1, from * (isNearAnEnd ? CLOSE ** 2 : CLOSE))) return undefined;
  const aim =
    guess - from > to - guess ? Math.floor(guess * (1 - OVERSHOOT)) : Math.ceil(guess * (1 + OVERSHOOT));
  return Math.min(to - 1, Math.max(from + 1, aim));
}

import type { Level, MeasuredLevel } from '../core/model/timeline.js';
import { curveOf, valueAt } from '../core/stats/throughput.js';
import { failureRateAtMost, Z_95 } from './intervals.js';
import type { ProfilePlan } from './probes.js';

/** Three standard errors, since many levels are compared and each is a chance of a false alarm. */
const NOISE = 3 / Z_95;

/** The levels that are worse than the baseline by more than its tolerance and the noise of both. Null if none compares. */
export function regressionsAgainst(
  { levels: before, tolerance }: NonNullable<ProfilePlan['baseline']>,
  levels: MeasuredLevel[],
): string[] | null {
  const [means, margins] = [curveOf(before), curveOf(before, marginOf)];
  const comparable = levels.filter(({ batch_size }) => valueAt(means, batch_size) !== null);
  if (comparable.length === 0) return null;
  return comparable.flatMap((level) => {
    const { batch_size, latency_mean, failed, requests } = level;
    const [now, then, margin] = [latency_mean ?? 0, valueAt(means, batch_size) ?? 0, marginOf(level) ?? 0];
    // A baseline from a saved page has no intervals, so it is assumed to be as noisy as this run.
    const noise = NOISE * Math.hypot(margin, valueAt(margins, batch_size) ?? margin);
    const found = [];
    if (now - then > Math.max(noise, then * tolerance))
      found.push(
        `At batch size ${batch_size}, the mean latency rose from ${then.toPrecision(3)} s to ${now.toPrecision(3)} s.`,
      );
    const same = before.find((each) => each.batch_size === batch_size);
    const failedAtLeast = 1 - failureRateAtMost(requests - failed, requests);
    if (failedAtLeast > failureRateAtMost(same?.failed ?? 0, same?.requests ?? requests))
      found.push(`At batch size ${batch_size}, ${failed} of ${requests} requests failed.`);
    return found;
  });
}

function marginOf({ latency_mean, latency_mean_ci }: Level): number | null {
  const high = latency_mean_ci?.[1];
  return high === undefined || latency_mean === null ? null : high - latency_mean;
}

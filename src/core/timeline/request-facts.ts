import { type FactDraft, LEVEL_FIGURES } from '../model/facts.js';
import type { JsonObject } from '../model/json.js';
import type { FailureClass } from '../model/measurements.js';
import type { Level, StressCheck, Timeline } from '../model/timeline.js';

export const MOST_REQUESTS_PER_CHECK = 200;

export function checkFacts({ stress_checks }: Timeline): FactDraft[] {
  return stress_checks.map((check) => {
    const { source, time, requests, failed, mean_s, summary, attribution } = check;
    const { p50: p50_s = null, p90: p90_s = null, p99: p99_s = null } = check.percentiles_s;
    return {
      name: source,
      time,
      outcome: failed > 0 ? 'failed' : 'succeeded',
      details: { source, requests, failed, mean_s, p50_s, p90_s, p99_s, summary, attribution },
    };
  });
}

/** Percentiles cannot be averaged, so healthy requests are facts of their own. */
export function requestFacts({ stress_checks }: Timeline): FactDraft[] {
  return stress_checks.flatMap(({ source, time, requests, failed, latencies_s }) => {
    const kept = evenlyRanked(latencies_s, MOST_REQUESTS_PER_CHECK);
    const details = { source, stands_for: (requests - failed) / kept.length };
    const shared = { name: source, time, outcome: 'succeeded', details } as const;
    return kept.map((duration_s): FactDraft => ({ duration_s, ...shared }));
  });
}

/** At most `count` values, with the same percentiles and extremes. */
function evenlyRanked(values: number[], count: number): number[] {
  if (values.length <= count) return values;
  const sorted = values.toSorted((a, b) => a - b);
  const spacing = (sorted.length - 1) / (count - 1);
  return Array.from({ length: count }, (_, at) => sorted[Math.round(at * spacing)] ?? 0);
}

/** Every failed request, whoever saw it. Those of one check and cause are one fact, so add up `failed`. */
export function failureFacts({ stress_checks, request_failures }: Timeline): FactDraft[] {
  // Named by their time, so that their ids stay as they are when older ones leave the timeline.
  const ofLines = request_failures.map(({ url, reason, time, time_source }): FactDraft => ({
    name: time ?? 'undated',
    time,
    outcome: 'failed',
    error: { type: causeOf(reason), message: reason },
    details: { source: 'traffic', failed: 1, url, time_source },
  }));
  return [...stress_checks.flatMap(failuresOfCheck), ...ofLines];
}

/** The cause of each class of probe failure, worded as in `CAUSES` where possible. */
const PROBE_CAUSES: Record<FailureClass, string> = {
  timeout: 'timeout',
  refused: 'connection refused',
  unreachable: 'unreachable',
  reset: 'connection lost',
  cut: 'connection lost',
  status: 'error response',
  error_in_reply: 'error response',
  malformed: 'malformed response',
  too_large: 'malformed response',
};

/** A probe knows why its requests failed. The pipeline's checker does not say. */
function failuresOfCheck(check: StressCheck): FactDraft[] {
  const { source, time, end, requests, failed, failures = [] } = check;
  const known = failures.map((each) => ({
    count: each.count,
    type: PROBE_CAUSES[each.class],
    message: each.reason,
  }));
  const rest = {
    count: known.reduce((left, { count }) => left - count, failed),
    type: 'no healthy response',
    message: `${failed} of ${requests} requests failed`,
  };
  return [...known, rest]
    .filter(({ count }) => count > 0)
    .map(({ count, ...error }) => ({
      name: source,
      // A probe is stored when it ends, and a rule looks only at what is recent.
      time: end ?? time,
      outcome: 'failed',
      error,
      details: { source, failed: count },
    }));
}

/** The first that fits. */
const CAUSES: [cause: string, signs: RegExp][] = [
  ['out of memory', /out.?of.?memory|\bOOM/i],
  ['timeout', /time(?:d.?)?out|deadline.exceeded/i],
  ['connection refused', /connection.?refused|ECONNREFUSED/i],
  ['connection lost', /connection.?(?:reset|abort|closed)|ECONNRESET|broken.?pipe|disconnect|\bEOF\b/i],
  ['unreachable', /no such host|no route to host|name or service not known|name.?resolution|ENOTFOUND/i],
  ['overloaded', /too many requests|overload|queue (?:is )?full/i],
  ['unavailable', /upstream|unavailable|bad gateway|not ready/i],
  ['error response', /server error/i],
];

/** Reduces a reason to a cause that can be counted. Reasons hold ports and addresses, so no two are alike. */
export function causeOf(reason: string | null): string {
  // A submission may be called anything, and its name is in its address.
  const words = reason?.replace(/https?:\/\/\S+/g, '').trim() ?? '';
  if (words === '') return 'no reason given';
  return CAUSES.find(([, signs]) => signs.test(words))?.[0] ?? 'other';
}

export function levelFacts({ profiles }: Timeline): FactDraft[] {
  return profiles.flatMap(({ source, time, levels, throughput_3p7s }) =>
    levels.map((level, at) => ({
      name: source,
      time,
      gpu: level.gpu?.name,
      // The profile's own figure is on one level only, so that it counts once.
      details: { source, throughput_3p7s: at === 0 ? throughput_3p7s : null, ...figuresOf(level) },
    })),
  );
}

function figuresOf(level: Level): JsonObject {
  const figures = LEVEL_FIGURES.map((name) => [name, level[name] ?? null] as const);
  return { ...Object.fromEntries(figures), gpu: level.gpu ?? null };
}

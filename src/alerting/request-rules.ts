import { LIMITS } from '../core/model/limits.js';
import type { ObservationOf, Quote, SeenCheck } from '../core/model/observations.js';
import { counted, firstLine, spokenSeconds } from '../core/model/wording.js';
import { percentile } from '../core/stats/percentiles.js';
import type { Arrived } from '../storage/journal.js';
import { type Case, type Condition, nameOf, retirementOf } from './rules/rule.js';

type Failure = ObservationOf<'request_failure'>;

const RESPONSES = 'responses/';

/** A stress check with a request that got no healthy response, whether or not a summary says so. */
export function failedChecks({ timeline, stages, rules, dateOf }: Case): Condition[] {
  const { submission } = timeline;
  const checks = stages.flatMap((stage) => stage.checks.map((check) => ({ stage, check })));
  const isClean = ({ failed, summary }: SeenCheck): boolean => failed === 0 && summary !== 'missing';
  return checks.flatMap(({ stage, check }, at): Condition[] => {
    // A stage that retries a failing check has one trouble, not one for each attempt.
    const previous = checks[at - 1];
    if (check.failed === 0 || (previous?.stage === stage && previous.check.failed > 0)) return [];
    const end = checks.findIndex(
      (each, index) => index > at && (each.stage !== stage || each.check.failed === 0),
    );
    const attempts = checks.slice(at, end === -1 ? undefined : end).map((each) => each.check);
    const total = (figure: 'failed' | 'requests'): number =>
      attempts.reduce((sum, each) => sum + each[figure], 0);
    const lines = attempts.flatMap(({ quotes }) => quotes);
    const dateOfLine = (line: Quote | undefined): number | null =>
      dateOf(line?.time ?? check.time, line?.time != null);
    const hasPassed = checks.slice(at + 1).some((later) => isClean(later.check));
    return [
      {
        rule: 'failed_requests',
        evidence: lines[0]?.event ?? `${stage.id}/${at}`,
        subject: `check/${at + 1}`,
        submission,
        stage: stage.name === '' ? null : stage.name,
        summary: `${total('failed')} of ${counted(total('requests'), 'request')} failed in the stress check of ${nameOf(submission)}.`,
        lines: lines.slice(0, LIMITS.quotes),
        firstAt: dateOfLine(lines[0]),
        lastAt: dateOfLine(lines.at(-1)),
        expiry: { afterMs: rules.failed_requests.resolve_after_s * 1000 },
        resolution: hasPassed ? 'A later stress check passed.' : retirementOf(timeline, stage.last_seen),
      },
    ];
  });
}

/** `Failed to get response` lines that name the submission, above a rate. Each burst of them is one alert. */
export function failedResponses(subject: Case): Condition[] {
  const { timeline, failures, rules, past, dateOf } = subject;
  const { submission } = timeline;
  const over = past.filter((alert) => alert.state === 'resolved' && alert.subject.startsWith(RESPONSES));
  const timeOf = ({ failure }: Failure): number | null =>
    dateOf(failure.time, failure.time_source === 'observed');
  const lastCovered = failures.findLastIndex(({ id, failure }) =>
    over.some(
      ({ lines, last_at }) =>
        lines.at(-1)?.event === id ||
        (failure.time !== null && failure.time_source === 'observed' && failure.time <= last_at),
    ),
  );

  return burstsIn(failures.slice(lastCovered + 1), subject).map((burst, at): Condition => {
    const [first] = burst;
    const last = burst.at(-1) ?? first;
    const reason = last.failure.reason ? ` The latest reason: ${firstLine(last.failure.reason)}` : '';
    return {
      rule: 'failed_requests',
      evidence: first.id,
      subject: `${RESPONSES}${over.length + at + 1}`,
      submission,
      stage: null,
      summary: `${counted(burst.length, 'request')} to ${nameOf(submission)} got no response.${reason}`,
      lines: [...new Set([...burst.slice(0, LIMITS.quotes - 1), last])].map(({ id, failure, text }) => ({
        event: id,
        time: failure.time,
        text,
      })),
      firstAt: timeOf(first),
      lastAt: timeOf(last),
      expiry: { afterMs: rules.failed_requests.quiet_s * 1000 },
      resolution: null,
    };
  });
}

/** A line without a time counts from when it arrived. */
function burstsIn(failures: Failure[], { rules }: Case): [Failure, ...Failure[]][] {
  const { failures: least, within_s, quiet_s } = rules.failed_requests;
  const msOf = (line: (Failure & Arrived) | undefined): number =>
    Date.parse(line?.failure.time ?? '') || (line?.arrived_ms ?? NaN);
  const apart_s = (a: Failure | undefined, b: Failure | undefined): number => (msOf(b) - msOf(a)) / 1000 || 0;
  const bursts: [Failure, ...Failure[]][] = [];
  let open: Failure[] | null = null;
  for (const [at, failure] of failures.entries()) {
    if (open !== null && apart_s(open.at(-1), failure) <= quiet_s) open.push(failure);
    else if (at + least <= failures.length && apart_s(failure, failures[at + least - 1]) <= within_s)
      bursts.push((open = [failure] as [Failure]));
    else open = null;
  }
  return bursts;
}

/** The latest stress check is far slower than those of other models of its size. */
export function latencyRegression({ timeline, stages, rules, recentSubmissions, dateOf }: Case): Condition[] {
  const { submission } = timeline;
  const { factor, least_history, resolve_after_s } = rules.latency_regression;
  const medians = recentSubmissions
    .filter(({ key, model_size }) => key !== submission.key && model_size === submission.model_size)
    .flatMap(({ stress_p50_s }) => stress_p50_s ?? []);
  const usual_s = percentile(medians, 50);
  const whole = stages.flatMap((stage) =>
    stage.checks.flatMap((check) => {
      const median_s = check.percentiles_s.p50 ?? null;
      return check.summary === 'missing' || median_s === null ? [] : [{ stage, check, median_s }];
    }),
  );
  const slow = usual_s === null ? undefined : whole.find(({ median_s }) => median_s > usual_s * factor);
  if (slow === undefined || usual_s === null) return [];

  const at = dateOf(slow.check.time, slow.stage.time_source === 'observed');
  const others = `${counted(medians.length, 'other')}${submission.model_size === null ? '' : ` of ${submission.model_size}`}`;
  const hasRecovered = (whole.at(-1)?.median_s ?? 0) <= usual_s * factor;
  return [
    {
      rule: 'latency_regression',
      evidence: slow.stage.id,
      subject: 'latency',
      submission,
      stage: slow.stage.name,
      summary: `The stress check of ${nameOf(submission)} has a median latency of ${spokenSeconds(slow.median_s)}, against ${spokenSeconds(usual_s)} for ${others}.`,
      lines: [],
      firstAt: at,
      lastAt: at,
      expiry: { afterMs: resolve_after_s * 1000 },
      resolution: hasRecovered
        ? 'A later stress check was as fast as usual.'
        : retirementOf(timeline, slow.stage.last_seen),
      isFollowUp: medians.length < least_history,
    },
  ];
}

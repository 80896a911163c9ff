import { UNDECIDED } from '../../core/model/alert-subjects.js';
import { LIMITS } from '../../core/model/limits.js';
import type { Quote, SeenCheck } from '../../core/model/observations.js';
import type { Measurement } from '../../core/model/timeline.js';
import { counted } from '../../core/model/wording.js';
import { failedResponses } from './failure-bursts.js';
import { aboutProbe, hasRegressed, nameOf, stagesIn, teardownAfter } from './parts.js';
import { above0, type Case, count, defineRule, resolve_after_s, type Trouble } from './rule.js';

const CANDIDATES_IN_SUMMARY = 8;

const thresholds = {
  failures: count.default(5),
  within_s: above0.default(300),
  quiet_s: above0.default(900),
  resolve_after_s,
};

export const failedRequests = defineRule({
  name: 'failed_requests',
  title: 'Failed requests',
  severity: 'critical',
  thresholds,
  docs: {
    fires:
      'A request of a stress check gets no healthy response, or a [probe](probes.md) fails. Or one submission gets `failures` lines of `Failed to get response` in `within_s` seconds',
    resolves:
      'A later check passes, or the submission is torn down. For `Failed to get response`: no such line has come for `quiet_s`',
  },
  watches: 'submissions',
  isWithdrawn: true,
  isOfInterest: (observation) =>
    observation.type === 'request_failure' ||
    stagesIn(observation).some(({ checks }) => checks.some(({ failed }) => failed > 0)),
  check: (subject, settings) => [...failedChecksAndProbes(subject), ...failedResponses(subject, settings)],
});

/** A check that is both in a log and a probe of ours gets one alert, from whichever was seen first. */
function failedChecksAndProbes(subject: Case): Trouble[] {
  const { probes, stages, past } = subject;
  const hasAlert = (result: Measurement): boolean =>
    past.some((alert) => alert.rule === 'failed_requests' && alert.subject === `probe/${result.id}`);
  const alerting = probes.filter(({ result, printed }) => (printed?.failed ?? 0) === 0 || hasAlert(result));
  const covered = new Set(alerting.map(({ printed }) => (printed?.failed === 0 ? null : printed)));
  const rest = stages.map((stage) => ({
    ...stage,
    checks: stage.checks.filter((check) => !covered.has(check)),
  }));
  const passedAfter = (at: number): boolean =>
    probes.some(
      ({ result }) =>
        !('levels' in result) &&
        result.state === 'succeeded' &&
        result.failed === 0 &&
        Date.parse(result.time) >= at,
    );

  const own = alerting.flatMap(({ result }) => {
    const failure = failureOf(result);
    if (failure === null) return [];
    const trouble = aboutProbe(result, subject, `failed. ${failure}`);
    const hasPassed = 'levels' in result && probes.some((later) => isPassedProfile(later.result, result.end));
    return hasPassed ? { ...trouble, resolution: 'A later profile passed.' } : trouble;
  });
  return [...failedChecks({ ...subject, stages: rest }), ...own].map((trouble) => ({
    ...trouble,
    resolution:
      trouble.resolution ?? (passedAfter(trouble.lastAt ?? Infinity) ? 'A later stress check passed.' : null),
  }));
}

function isPassedProfile(result: Measurement, after: string): boolean {
  return 'levels' in result && result.state === 'succeeded' && result.time >= after;
}

/** One failed request fails a stress check. It does not fail a profile, which overloads its server on purpose. */
function failureOf(result: Measurement): string | null {
  if (result.state === 'failed') return hasRegressed(result) ? null : result.error;
  if ('levels' in result || result.failed === 0) return null;
  return `${result.failed} of ${counted(result.requests, 'request')} failed.`;
}

/** A stress check with a request that got no healthy response, whether or not a summary says so. */
function failedChecks({ timeline, stages, dateOf }: Case): Trouble[] {
  const { submission } = timeline;
  const checks = stages.flatMap((stage) => stage.checks.map((check) => ({ stage, check })));
  const isClean = ({ failed, summary }: SeenCheck): boolean => failed === 0 && summary !== 'missing';
  return checks.flatMap(({ stage, check }, at): Trouble[] => {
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
    const trouble = {
      evidence: lines[0]?.event ?? `${stage.id}/${at}`,
      subject: `check/${at + 1}`,
      stage: stage.name || null,
      summary: `${total('failed')} of ${counted(total('requests'), 'request')} failed in the stress check of ${nameOf(submission)}.`,
      candidates: [],
      lines: lines.slice(0, LIMITS.quotes),
      firstAt: dateOfLine(lines[0]),
      lastAt: dateOfLine(lines.at(-1)),
      resolution: hasPassed ? 'A later stress check passed.' : teardownAfter(timeline, stage.last_seen),
    };
    return withDoubt(trouble, attempts);
  });
}

/** Failures that may be another's blame nobody outright. Where some are surely its own, the rest get an alert beside that one. */
function withDoubt(trouble: Trouble & { subject: string }, checks: SeenCheck[]): Trouble[] {
  const candidates = [...new Set(checks.flatMap(({ undecided }) => undecided?.candidates ?? []))].sort();
  if (candidates.length === 0) return [trouble];
  const shown = candidates.slice(0, CANDIDATES_IN_SUMMARY).join(', ');
  const more =
    candidates.length > CANDIDATES_IN_SUMMARY ? ` and ${candidates.length - CANDIDATES_IN_SUMMARY} more` : '';
  const summary = `A request of a stress check failed, and ${UNDECIDED} whose it was. Candidates: ${shown}${more}.`;
  const undecided = { ...trouble, summary, candidates };
  if (checks.every(({ undecided: doubt }) => doubt?.wholly === true)) return [undecided];
  return [
    trouble,
    { ...undecided, evidence: `${trouble.evidence}/undecided`, subject: `${trouble.subject}/undecided` },
  ];
}

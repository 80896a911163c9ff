import type { RuleName } from '../core/model/alerts.js';
import { isProvisional } from '../core/model/observations.js';
import type { Measurement } from '../core/model/timeline.js';
import { counted } from '../core/model/wording.js';
import { gpuTroubleIn } from '../probing/gpu/readings.js';
import { alertId } from './decide.js';
import { failedChecks } from './request-rules.js';
import { type Case, type Condition, nameOf, retirementOf } from './rules/rule.js';

type ProbeRule = Extract<RuleName, 'failed_requests' | 'latency_regression' | 'gpu_fault'>;

/** Failed checks in logs, and failed probes. A check that is both has the one alert of whichever was seen first. */
export function failedChecksAndProbes(subject: Case): Condition[] {
  const { probes, stages, past } = subject;
  const hasAlert = (result: Measurement): boolean =>
    past.some(({ id }) => id === alertId({ rule: 'failed_requests', evidence: evidenceOf(result) }));
  const speaking = probes.filter(({ result, printed }) => (printed?.failed ?? 0) === 0 || hasAlert(result));
  const spokenFor = new Set(speaking.map(({ printed }) => (printed?.failed === 0 ? null : printed)));
  const rest = stages.map((stage) => ({
    ...stage,
    checks: stage.checks.filter((check) => !spokenFor.has(check)),
  }));

  const passedAfter = (at: number | null): string | null =>
    probes.some(({ result }) => isClean(result) && Date.parse(result.time) >= (at ?? Infinity))
      ? 'A later stress check passed.'
      : null;
  const own = speaking.flatMap(({ result }) => {
    const failure = failureOf(result);
    return failure === null ? [] : [about(result, subject, 'failed_requests', `failed. ${failure}`)];
  });
  return [...failedChecks({ ...subject, stages: rest }), ...own].map((condition) => ({
    ...condition,
    resolution: condition.resolution ?? passedAfter(condition.lastAt),
  }));
}

export function profileRegressions(subject: Case): Condition[] {
  return subject.probes.flatMap(({ result }) =>
    hasRegressed(result)
      ? [about(result, subject, 'latency_regression', `failed. ${result.error ?? ''}`)]
      : [],
  );
}

export function gpuFaults(subject: Case): Condition[] {
  return subject.probes.flatMap(({ result }) => {
    const trouble = gpuTroubleIn(result);
    return trouble === null ? [] : [about(result, subject, 'gpu_fault', `found that the GPU ${trouble}.`)];
  });
}

/** As in a log, one failed request is enough in a stress check. A profile overloads its server on purpose. */
function failureOf(result: Measurement): string | null {
  if (result.state === 'failed') return hasRegressed(result) ? null : result.error;
  if ('levels' in result || result.failed === 0) return null;
  return `${result.failed} of ${counted(result.requests, 'request')} failed.`;
}

function hasRegressed(result: Measurement): boolean {
  return 'levels' in result && result.regressions.length > 0;
}

function isClean(result: Measurement): boolean {
  return !('levels' in result) && result.state === 'succeeded' && result.failed === 0;
}

function evidenceOf({ id }: Measurement): string {
  return `probe/${id}`;
}

function about(result: Measurement, { timeline, rules }: Case, rule: ProbeRule, what: string): Condition {
  const { submission } = timeline;
  const whose = isProvisional(submission.key) ? result.url : nameOf(submission);
  return {
    rule,
    evidence: evidenceOf(result),
    subject: evidenceOf(result),
    submission,
    stage: null,
    summary: `The ${'levels' in result ? 'profile' : 'stress check'} of ${whose} ${what}`,
    lines: [],
    firstAt: Date.parse(result.end),
    lastAt: Date.parse(result.end),
    expiry: { afterMs: rules[rule].resolve_after_s * 1000 },
    resolution: retirementOf(timeline, result.end),
  };
}

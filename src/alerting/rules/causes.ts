import { RANK, rankOf } from '../../core/causes/classify.js';
import { SYMPTOMS } from '../../core/causes/table.js';
import { spokenCause } from '../../core/model/causes.js';
import { LIMITS } from '../../core/model/limits.js';
import type { Observation, Quote, SeenStage } from '../../core/model/observations.js';
import type { Failure } from '../../core/model/timeline.js';
import { oneLine } from '../../core/model/wording.js';
import { explain } from '../../core/timeline/failure.js';
import { stagesIn } from './parts.js';
import type { Case, Rule, Trouble } from './rule.js';

// How an alert says why something failed.

const SUMMARY_CHARS = 300;

export function failureIn(stage: SeenStage, { failures }: Case): Failure {
  // A later attempt that got further does not change why this one failed.
  const failedAt =
    stage.outcome === 'failed' ? -1 : stage.steps.findLastIndex(({ outcome }) => outcome === 'failed');
  return explain(
    failedAt === -1 ? stage : { ...stage, steps: stage.steps.slice(0, failedAt + 1) },
    failures.map(({ first }) => first),
  );
}

/** "GPU out of memory. torch.OutOfMemoryError: ..."; null where only a symptom or a wrapper was seen. */
export function inWords(
  { cause, text, event }: Failure,
  { errors, podErrors = [] }: SeenStage,
): string | null {
  const error = oneLine(text, SUMMARY_CHARS);
  if (!Object.hasOwn(SYMPTOMS, cause)) return `${spokenCause(cause)}. ${error}`;
  const isRaised = [...errors, ...podErrors].some((each) => each.event === event);
  return cause === 'unknown' && isRaised && rankOf({ text }) === RANK.unknown ? error : null;
}

export function withLineOf({ event, time, text }: Failure, lines: Quote[] = []): Quote[] {
  const isThere = event === null || lines.some((line) => line.event === event);
  return isThere ? lines : [...lines, { event, time, text: oneLine(text, LIMITS.quoteChars) }];
}

/** A pod's log may be imported after the pipeline's, and explain an alert that exists. */
export function hasErrors(observation: Observation): boolean {
  const parts = observation.type === 'start' ? [observation] : stagesIn(observation);
  return parts.some(({ errors }) => errors.length > 0);
}

/** Gives the alerts of a rule about failed requests the error that made them fail. */
export function explained(rule: Rule): Rule {
  const withCause = (trouble: Trouble, subject: Case): Trouble => {
    const name = trouble.stage ?? subject.timeline.failure?.stage;
    const stage = subject.stages.findLast((each) => each.name === name);
    if (stage === undefined) return trouble;
    const failure = failureIn(stage, subject);
    const words = inWords(failure, stage);
    return words === null
      ? { ...trouble, failure: SYMPTOMS.requests_failed }
      : { ...trouble, failure, summary: `${trouble.summary} Cause: ${words}` };
  };
  return {
    ...rule,
    check: (subject: Case, thresholds) =>
      rule.check(subject, thresholds).map((each) => withCause(each, subject)),
  };
}

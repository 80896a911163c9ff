import { causeOf, RANK, rankOf } from '../causes/classify.js';
import { SYMPTOMS } from '../causes/table.js';
import type { Cause, RootError } from '../model/causes.js';
import type { ObservationOf, Quote, SeenError, SeenStage } from '../model/observations.js';
import type { Attribution, Failure, Outcome } from '../model/timeline.js';

/** A line that may say why a stage failed. */
interface Suspect {
  cause: Cause;
  rank: number;
  text: string;
  event: string | null;
  time: string | null;
  attribution: Attribution;
}

/** A deploy run, as far as its failure needs it. */
export interface DeployRun {
  outcome: Outcome;
  stages: SeenStage[];
}

type Unanswered = ObservationOf<'request_failure'>;

/** Null unless the run failed, or ended undeployed after failed requests. `unanswered` is null if it was deployed. */
export function failureOf({ outcome, stages }: DeployRun, unanswered: Unanswered[] | null): Failure | null {
  const hasFailedRequests = (stage: SeenStage): boolean => stage.checks.some(({ failed }) => failed > 0);
  const stage =
    outcome === 'failed'
      ? stages.findLast((each) => each.outcome === 'failed')
      : outcome === 'unfinished' && unanswered !== null
        ? (stages.findLast(hasFailedRequests) ?? (unanswered.length > 0 ? stages.at(-1) : undefined))
        : undefined;
  return stage === undefined ? null : explain(stage, unanswered ?? []);
}

/** Why one stage failed: the first of the lines that explain the most. */
export function explain(stage: SeenStage, unanswered: Unanswered[]): Failure {
  const own = stage.errors.filter((error) => !isGotPast(error, stage)).map((error) => raisedIn(stage, error));
  const ofPods = (stage.podErrors ?? []).map((error) => suspectOf(error.root, error, 'named'));
  // A job's own errors are the stage's. In any other stage, the pipeline's errors follow from its predictor's.
  const suspects = [
    ...(stage.steps.some(({ name }) => name === 'job') ? [...own, ...ofPods] : [...ofPods, ...own]),
    ...symptomsOf(stage, unanswered),
    ...stage.quotes.filter(({ text }) => LAST_WORDS.test(text)).map((quote) => lastWord(stage, quote)),
  ];
  const fallback = lastWord(stage, {
    ...(stage.quotes.at(-1) ?? { event: stage.id, time: stage.end }),
    text: stage.reason ?? `${stage.name} failed`,
  });
  const { cause, text, event, time, attribution } = [...suspects, fallback].reduce((best, each) =>
    each.rank < best.rank ? each : best,
  );
  return {
    cause: cause.cause,
    owner: cause.owner,
    stage: stage.name,
    text,
    event,
    time,
    attribution,
    advice: cause.advice,
  };
}

/** A later step succeeded, or the work was tried again and raised an error of its own. */
function isGotPast({ time }: SeenError, { steps, errors }: SeenStage): boolean {
  if (time === null) return false;
  return steps.some(
    ({ name, outcome, start, end }) =>
      (outcome === 'succeeded' && (end ?? '') > time) ||
      (name === 'job' && (start ?? '') > time && errors.some((later) => (later.time ?? '') >= (start ?? ''))),
  );
}

function raisedIn(stage: SeenStage, error: SeenError): Suspect {
  const { type, text, root_cause, time } = error;
  const raised = text === '' ? type : `${type}: ${text}`;
  // Errors stored by older versions have no `root`, and no `event` but in their quote.
  const chain: RootError[] = error.root ? [error.root] : [{ text: root_cause ?? raised }, { text: raised }];
  const root = chain.reduce((best, each) => (rankOf(each) < rankOf(best) ? each : best));
  const event = error.event ?? stage.quotes.find((quote) => quote.time === time)?.event ?? null;
  const suspect = suspectOf(root, { event, time }, stage.attribution);
  // A stress check's own broken connections are its failed requests, and say nothing of the network.
  const isRequest =
    suspect.cause.cause === 'network' && (stage.checks.length > 0 || /Stress/.test(stage.name));
  return isRequest ? { ...suspect, cause: SYMPTOMS.requests_failed, rank: RANK.symptom } : suspect;
}

function suspectOf(root: RootError, at: Pick<Suspect, 'event' | 'time'>, attribution: Attribution): Suspect {
  const cause = causeOf(root) ?? SYMPTOMS.unknown;
  return { cause, rank: rankOf(root), text: root.text, event: at.event, time: at.time, attribution };
}

const TIMEOUT = /Timeout to start the InferenceService[^]*/;
const LAST_WORDS = /clean up pipeline due to error=|^(?:Pod|Container) /;

function symptomsOf(stage: SeenStage, unanswered: Unanswered[]): Suspect[] {
  const symptom = (cause: Cause, { event, time, text }: Quote, attribution: Attribution): Suspect => ({
    cause,
    rank: RANK.symptom,
    text,
    event,
    time,
    attribution,
  });
  const wait = stage.steps.findLast(({ name }) => name === 'ready');
  const timeout = stage.quotes.findLast(({ text }) => TIMEOUT.test(text));
  if (timeout !== undefined && wait?.outcome !== 'succeeded') {
    const text = TIMEOUT.exec(timeout.text)?.[0] ?? timeout.text;
    return [symptom(SYMPTOMS.readiness_timeout, { ...timeout, text }, stage.attribution)];
  }
  const isServing = stage.outcome !== 'failed' || stage.checks.length > 0 || /Stress/.test(stage.name);
  return [
    ...stage.checks.flatMap(({ quotes, attribution }) =>
      quotes.map((quote) => symptom(SYMPTOMS.requests_failed, quote, attribution)),
    ),
    ...(isServing ? unanswered : []).map(({ id, failure, text }) =>
      symptom(SYMPTOMS.requests_failed, { event: id, time: failure.time, text }, 'named'),
    ),
  ];
}

/** What the pipeline or the cluster said at the end counts in full only where it names a cause. */
function lastWord(stage: SeenStage, quote: Quote): Suspect {
  const text = quote.text.replace(/^[^]*?clean up pipeline due to error=(?!%s$)/, '');
  const suspect = suspectOf(quote.root ?? { text }, quote, stage.attribution);
  return suspect.rank <= RANK.crash ? suspect : { ...suspect, rank: RANK.wrapper };
}

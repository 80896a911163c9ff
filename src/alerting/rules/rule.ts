import type { Alert, RuleName } from '../../core/model/alerts.js';
import { isProvisional, type Quote, type SeenStage } from '../../core/model/observations.js';
import type { SubmissionTraits } from '../../core/model/records.js';
import type { Submission, Timeline } from '../../core/model/timeline.js';
import type { StageHistory } from '../../core/stats/stage-history.js';
import type { Reconciled } from '../../core/timeline/reconcile.js';
import type { RuleSettings } from '../rule-settings.js';

/** What a rule finds. Whether that is news is decided elsewhere. */
export interface Condition {
  rule: RuleName;
  /** With the rule, the alert's identity: it survives a correction of the submission. */
  evidence: string;
  /** With the rule and the submission, it tells that another stream's lines show the same trouble. */
  subject: string;
  submission: SubmissionTraits | null;
  stage: string | null;
  summary: string;
  lines: Quote[];
  /** Epoch milliseconds of its first and latest lines; null where that can only be now. */
  firstAt: number | null;
  lastAt: number | null;
  /** It resolves when this long has passed after `lastAt`, or at a time of its own. */
  expiry: { afterMs: number } | { at: number } | null;
  resolution: string | null;
  /** It only brings an alert that already fires up to date. */
  isFollowUp?: boolean;
}

/** One submission, and what its rules may know besides. */
export interface Case extends Reconciled {
  rules: RuleSettings;
  now: number;
  maxAgeMs: number;
  /** Its earlier alerts, and those about licences. */
  past: Alert[];
  /** When a line was written, as far as that can be told. */
  dateOf: (time: string | null, isObserved: boolean) => number | null;
  /** How long a running stage is known to have run, in milliseconds. */
  ageOf: (stage: SeenStage) => number;
  stageHistory: StageHistory;
  recentSubmissions: Submission[];
}

export type Rule = (subject: Case) => Condition[];

export function nameOf({ id, key }: Pick<Submission, 'id' | 'key'>): string {
  return id ?? (isProvisional(key) ? 'a submission that the log has not named' : key);
}

/** A stage's name and which of that name it is, as all streams that saw it would count. */
function subjectOf(stage: SeenStage, stages: SeenStage[]): string {
  return `${stage.name}/${stages.filter(({ name }) => name === stage.name).indexOf(stage) + 1}`;
}

/** A teardown ends what went wrong before it, and says nothing of a later deployment. */
export function retirementOf({ submission, statuses }: Timeline, failedAt: string | null): string | null {
  const teardown = statuses.findLast(({ status }) => status === 'torndown');
  const isLater = teardown?.time_source === 'observed' && (failedAt ?? '') > (teardown.time ?? '');
  return submission.status === 'torndown' && !isLater ? 'The submission was torn down.' : null;
}

/** What all conditions about a stage share. */
export function aboutStage(
  stage: SeenStage,
  { timeline, stages, dateOf }: Case,
): Pick<Condition, 'evidence' | 'subject' | 'submission' | 'stage' | 'firstAt' | 'lastAt'> {
  const isObserved = stage.time_source === 'observed';
  const at = dateOf(stage.quotes.at(-1)?.time ?? stage.last_seen ?? stage.end ?? stage.start, isObserved);
  return {
    evidence: stage.id,
    subject: subjectOf(stage, stages),
    submission: timeline.submission,
    stage: stage.name === '' ? null : stage.name,
    firstAt: at,
    lastAt: at,
  };
}

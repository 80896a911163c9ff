import * as z from 'zod';
import type { Alert } from '../../core/model/alerts.js';
import type { Cause } from '../../core/model/causes.js';
import type { Incident } from '../../core/model/fleet.js';
import type { Observation, Quote, SeenStage } from '../../core/model/observations.js';
import type { SubmissionTraits } from '../../core/model/records.js';
import type { Submission } from '../../core/model/timeline.js';
import { HOUR, SECOND } from '../../core/model/units.js';
import type { StageHistory } from '../../core/stats/stage-history.js';
import type { Reconciled } from '../../core/timeline/reconcile.js';
import type { Status, UnknownTrend } from '../../health/index.js';
import type { SettingsOf } from '../../runtime/setting-types.js';

/** Something wrong that a rule has found. `decide` works out whether anyone must be told. */
export interface Condition {
  rule: string;
  /** With the rule, this is the alert's identity. It stays the same when a line moves to another submission. */
  evidence: string;
  /** The part of the submission or the service that is in trouble. It matches the same trouble in another stream. */
  subject: string;
  submission: SubmissionTraits | null;
  /** Set by a rule whose lines may move between submissions. If there are any, the log does not decide among them. */
  candidates?: string[];
  stage: string | null;
  summary: string;
  lines: Quote[];
  /** Set where it tells of a failure. */
  failure?: Cause;
  /** Epoch milliseconds of its first and latest lines; null stands for now. */
  firstAt: number | null;
  lastAt: number | null;
  /** It resolves when this long has passed after `lastAt`, or at a time of its own. */
  expiry: { afterMs: number } | { at: number } | null;
  resolution: string | null;
  /** It updates an alert that exists, and raises none. */
  isFollowUp?: boolean;
  /** A condition of the service raises an alert only once it has lasted this long. */
  forMs?: number;
}

/** What a check returns. By default it is about the submission in hand, and expires after the rule's `resolve_after_s`. */
export type Trouble = Pick<Condition, 'evidence' | 'summary'> & Partial<Omit<Condition, 'rule'>>;

/** One submission, and what a rule may know besides. */
export interface Case extends Reconciled {
  now: number;
  /** Older lines notify nobody. */
  maxAgeMs: number;
  /** Its earlier alerts, and those of the rules that span submissions. */
  past: Alert[];
  /** When a line was written, as far as that can be told. */
  dateOf: (time: string | null, isObserved: boolean) => number | null;
  /** How long a running stage is known to have run, in milliseconds. */
  ageOf: (stage: SeenStage) => number;
  stageHistory: StageHistory;
  recentSubmissions: Submission[];
}

/** What a rule can watch, and what its check is then given. */
export interface Watched {
  submissions: Case;
  gaps: { gap: Quote; submission: SubmissionTraits | null };
  fleet: { incident: Incident; now: number };
  service: { status: Status; unknownTrend: (window_s: number) => UnknownTrend };
}

export interface Rule<
  What extends keyof Watched = keyof Watched,
  Shape extends z.ZodRawShape = z.ZodRawShape,
> {
  name: string;
  /** For people, in the web UI. */
  title: string;
  severity: Alert['severity'];
  /** Its own settings, each with a default. */
  thresholds: Shape;
  /** Its row in docs/alerts.md. */
  docs: { fires: string; resolves: string };
  watches: What;
  check(watched: Watched[What], thresholds: SettingsOf<Shape>): Trouble[];
  /**
   * Whether an import must check the submission of this observation. That spares reading every healthy one back.
   * A text asks for one check for each distinct text.
   */
  isOfInterest?(observation: Observation, thresholds: SettingsOf<Shape>): boolean | string;
  /** It is also checked as time passes, for submissions with a running stage. */
  followsClock?: true;
  /** Its alerts belong to no one submission, so every check is shown them. */
  spansSubmissions?: true;
  /** Its alert resolves when the check no longer finds it in the lines that raised it. */
  isWithdrawn?: true;
}

/** Gives a rule's check the types of its own thresholds. */
export function defineRule<What extends keyof Watched, Shape extends z.ZodRawShape>(
  rule: Rule<What, Shape>,
): Rule {
  return rule;
}

// A template or a spreadsheet may have put quotes around any threshold.
export const anyNumber = z.coerce.number('expected a number');
export const above0 = anyNumber.positive('expected a number above 0');
export const above1 = anyNumber.gt(1, 'expected a number above 1');
export const count = anyNumber.int('expected a whole number').min(1, 'expected 1 or more');
/** So that an alert about a stage that never ends still resolves. */
export const resolve_after_s = above0.default((6 * HOUR) / SECOND);

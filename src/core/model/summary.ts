import type { SubmissionTraits } from './records.js';
import type { Failure, Outcome, Profile, Submission } from './timeline.js';

export const RESULTS = ['deployed', 'failed'] as const;
export type Result = (typeof RESULTS)[number];

// Stages and steps are tuples, since questions about the fleet read hundreds of thousands of them.
export type StepSummary = [name: string, parent: string | null, outcome: Outcome, duration_s: number | null];
export type StageSummary = [
  name: string,
  startMs: number | null,
  outcome: Outcome,
  duration_s: number | null,
  node: string | null,
  steps: StepSummary[],
];

export type ProfileSummary = Omit<Profile, 'levels' | 'parameters'>;

/** What questions about the fleet need of one submission. Both stores keep it, so both give the same answers. */
export interface SubmissionSummary extends SubmissionTraits, Pick<Submission, 'time' | 'time_to_deploy_s'> {
  /** Null while it deploys, and where the logs do not say. */
  result: Result | null;
  /** `at` is the place of the failed stage in `stages`. */
  failure: (Pick<Failure, 'cause' | 'owner' | 'text'> & { at: number }) | null;
  /** Its inference service, if that came up and was not torn down. */
  service: { since: string | null } | null;
  /** The latest from each source. */
  profiles: ProfileSummary[];
  stages: StageSummary[];
}

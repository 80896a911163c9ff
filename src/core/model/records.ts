import { byName, dimensionsFrom } from './dimensions.js';
import type { Submission } from './timeline.js';

/** What is kept beside the logs, in the store, so that every replica sees it. */
export const RECORD_KINDS = ['alert', 'silence', 'probe', 'checkpoint'] as const;
export type RecordKind = (typeof RECORD_KINDS)[number];

/** What every stored document says of its submission, so that panels can filter by it. */
export const TRAITS = ['key', 'id', 'status', 'model', ...dimensionsFrom('submission')] as const;
export type SubmissionTraits = Pick<Submission, (typeof TRAITS)[number]>;

/** What a comparison of two submissions shows under their names. */
export const COMPARED_TRAITS = TRAITS.filter(
  (name) => name !== 'key' && name !== 'id' && name !== 'developer',
);

export interface StoredRecord<Body = unknown> {
  kind: RecordKind;
  id: string;
  /** The highest wins, whatever order they are stored in. */
  version: number;
  time: string;
  /** An alert's rule, the kind of a probe, or a checkpoint's writer. */
  name: string;
  state: string;
  submission: SubmissionTraits | null;
  /** One line for a person. */
  summary: string;
  body: Body;
  /** The service that looks after it. */
  writer?: string;
}

/** A record in this state is deleted. */
export const GONE = 'gone';

export interface RecordFilter {
  since?: number | undefined;
  until?: number | undefined;
  submissions?: string[] | undefined;
  /** Widens `submissions` by every alert that lists candidates. The caller checks who those are. */
  orUndecided?: boolean | undefined;
  name?: string | undefined;
  state?: string | undefined;
}

/** A final state outranks any other, and otherwise the later wins. No counter is involved that a lost journal would reset. */
export function recordVersion(isFinal: boolean, nowMs: number): number {
  return (isFinal ? 2 ** 48 : 0) + Math.floor(nowMs);
}

/** Those that are not given are not known. */
export function traitsOf(submission: Pick<Submission, 'key'> & Partial<SubmissionTraits>): SubmissionTraits {
  return { ...byName(TRAITS, (name) => submission[name] ?? null), key: submission.key };
}

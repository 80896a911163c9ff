import type { Submission } from './timeline.js';

/** What is kept beside the logs, in the store, so that every replica sees it. */
export const RECORD_KINDS = ['alert', 'silence', 'probe', 'checkpoint'] as const;
export type RecordKind = (typeof RECORD_KINDS)[number];

/** What panels slice by. */
export type SubmissionTraits = Pick<
  Submission,
  'key' | 'id' | 'status' | 'developer' | 'model' | 'model_size' | 'gpu' | 'mkmlizer_version'
>;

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
  name?: string | undefined;
  state?: string | undefined;
}

/** A final state outranks any other, and otherwise the later wins. No counter is involved that a lost journal would reset. */
export function recordVersion(isFinal: boolean, nowMs: number): number {
  return (isFinal ? 2 ** 48 : 0) + Math.floor(nowMs);
}

export function traitsOf(submission: SubmissionTraits): SubmissionTraits {
  const { key, id, status, developer, model, model_size, gpu, mkmlizer_version } = submission;
  return { key, id, status, developer, model, model_size, gpu, mkmlizer_version };
}

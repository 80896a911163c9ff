import type { Dimension, DimensionFilter } from '../core/model/dimensions.js';
import type { LogEvent } from '../core/model/events.js';
import type { Batch, SubmissionRecord } from '../core/model/observations.js';
import type { RecordFilter, RecordKind, StoredRecord } from '../core/model/records.js';
import type { Kind } from '../core/model/statements.js';
import type { Result, SubmissionSummary } from '../core/model/summary.js';
import type { Outcome, Submission } from '../core/model/timeline.js';
import type { StageTally } from '../core/stats/stage-statistics.js';

export interface Filter {
  /** Epoch milliseconds: `since` is included and `until` is not. */
  since?: number | undefined;
  until?: number | undefined;
  /** The whole name, in any case. */
  developer?: string | undefined;
  /** Any part of the repository's name, in any case. */
  model?: string | undefined;
  /** The keys of submissions that pass `model` although theirs is not known. */
  versions?: string[] | undefined;
  status?: string | undefined;
  stage?: string | undefined;
  /** Words, each of which is a part of a submission's name, its developer's or its model's, in any case. */
  search?: string | undefined;
  /** Only submissions with a stage that passes this. */
  having?: StageFilter | undefined;
  hasNoModel?: true | undefined;
  result?: Result | undefined;
  /** Of its `failure`. */
  cause?: string | undefined;
  owner?: string | undefined;
  /** Its inference service came up, and was not torn down. */
  service?: 'up' | undefined;
}

type OfWholeSubmissions = 'having' | 'hasNoModel' | 'result' | 'cause' | 'owner' | 'service';

export interface StageFilter extends Omit<Filter, OfWholeSubmissions>, DimensionFilter {
  outcome?: Outcome | undefined;
  least_s?: number | undefined;
}

export interface EventFilter extends Pick<Filter, 'since' | 'until' | 'stage'> {
  submissions?: string[] | undefined;
  kind?: Kind | undefined;
  id?: string | undefined;
  stream?: string | undefined;
  /** An earlier `eventMark`. */
  storedAfter?: number | undefined;
  /** Plain text to find in the message. ASCII letters match in any case. */
  search?: string | undefined;
}

/** A place in a listing: a time, or 0 for none, and the id that breaks ties. */
export type SortKey = [timeMs: number, id: string];

export interface Slice {
  limit: number;
  after?: SortKey | undefined;
}

export interface EventSlice extends Slice {
  /** Which come first. By default, the oldest. */
  order?: 'oldest' | 'newest' | undefined;
}

export function sortTime(time: string | null): number {
  return time === null ? 0 : Date.parse(time);
}

/** A record that the store will never take, however often it is offered. */
export interface Refusal {
  id: string;
  reason: string;
  /** Writing this offers it again. */
  batch: Batch;
}

/** Epoch milliseconds before which things are deleted. What has no time counts from when it was stored. */
export interface Cutoffs {
  events?: number | undefined;
  /** By a submission's latest activity. Its facts go with it, and so do alerts, silences and probes of that age. */
  timelines?: number | undefined;
}

/** How much went with a submission. */
export interface Removed {
  events: number;
  alerts: number;
  probes: number;
}

/** Takes the many batches of an import. Closing it leaves the store open. */
export interface BulkWriter extends Pick<Store, 'write' | 'close'> {
  /** How many writes may be under way, and still be applied in order. */
  readonly mostAtOnce: number;
  /** How much input should make a batch. */
  readonly batchBytes: number;
}

export interface Store {
  /** For people: where it is, without credentials. */
  readonly location: string;
  /** Makes it ready to be written to, or says why it cannot be. */
  prepare(): Promise<void>;
  write(batch: Batch): Promise<Refusal[]>;
  /** Returns once all that was written can be queried. */
  refresh(): Promise<void>;
  ping(): Promise<void>;
  submissionRecord(key: string): Promise<SubmissionRecord | null>;
  /** Newest first. */
  submissions(filter: Filter, slice: Slice): Promise<Submission[]>;
  /** Newest first. */
  summaries(filter: Filter, slice: Slice): Promise<SubmissionSummary[]>;
  submissionKeys(filter: Filter): Promise<string[]>;
  events(filter: EventFilter, slice: EventSlice): Promise<LogEvent[]>;
  /** Every event that a query cannot find yet will count as stored after this. */
  eventMark(): Promise<number>;
  /** In the order of their ids, which keeps each stream together and in order. */
  eventsAfter(id: string, limit: number): Promise<LogEvent[]>;
  /** In the order of their keys, provisional ones included. */
  submissionRecordsAfter(key: string, limit: number): Promise<SubmissionRecord[]>;
  /** Of the submission records that have a running stage, provisional ones included. */
  runningKeys(): Promise<string[]>;
  /** Newest first. */
  records<Body>(kind: RecordKind, filter: RecordFilter, slice: Slice): Promise<StoredRecord<Body>[]>;
  /** Those that exist, even if they were written an instant ago. */
  recordsById<Body>(kind: RecordKind, ids: string[]): Promise<StoredRecord<Body>[]>;
  /** Deletes a submission with its events, facts, alerts and probes. */
  remove(key: string): Promise<Removed>;
  expire(cutoffs: Cutoffs): Promise<void>;
  stageTallies(filter: StageFilter, grouping: Dimension | null): Promise<StageTally[]>;
  close(): Promise<void>;
}

import type { RootError } from './causes.js';
import type { Correction, LogEvent } from './events.js';
import type { JsonObject } from './json.js';
import type { StoredRecord } from './records.js';
import type {
  Bar,
  Measurement,
  RequestFailure,
  RunKind,
  Stage,
  StageError,
  StatusChange,
  Step,
  StressCheck,
  TimelineNotice,
} from './timeline.js';

/** A line that shows trouble, kept with its observation so that an alert can quote it while the store is away. */
export interface Quote {
  event: string;
  time: string | null;
  text: string;
  root?: RootError;
}

export interface SeenCheck extends StressCheck {
  /** The first few lines that tell of its failed requests. */
  quotes: Quote[];
  /** Some of its failed requests, or all of them, may be of any of these submissions. */
  undecided?: { candidates: string[]; wholly: boolean };
}

/** Older versions stored neither `event` nor `root`. */
export interface SeenError extends StageError {
  event?: string;
  root?: RootError;
}

/** A stage as one stream saw it. One with no name only holds what was printed outside any stage. */
export interface SeenStage extends Stage {
  /** The id of its first event. */
  id: string;
  errors: SeenError[];
  /** What its pods, or the cluster, said went wrong. The likeliest cause comes first. Set when reconciling. */
  podErrors?: PodError[];
  /** The latest few lines that tell of its retries and failures. */
  quotes: Quote[];
  /** If it is the first that was seen of its run, earlier ones may have been missed. */
  joined: boolean;
  bars: Bar[];
  checks: SeenCheck[];
  /** What its lines said of the submission, such as the converter's version. */
  metadata: JsonObject;
}

export interface PodError {
  event: string;
  time: string | null;
  /** The exception's, or the cluster's reason. */
  type: string;
  root: RootError;
  /** The last step that the pod had finished by then. */
  after: string | null;
  /** The cluster said it, so the timeline has it among its notices. */
  isNotice?: true;
}

/** A pod, and the job or inference service that it works for; null where its name does not spell that. */
export interface PodOfWork {
  pod: string;
  work: 'job' | 'service';
  resource: string | null;
  start: string | null;
}

/** One start of a container, or all that the cluster said of a pod. */
export interface SeenStart extends PodOfWork {
  type: 'start';
  /** Null for the cluster's own words. */
  container: string | null;
  last_seen: string | null;
  /** The line that said that its server takes requests. */
  ready: { time: string | null } | null;
  steps: Step[];
  errors: PodError[];
}

interface SeenFailure {
  type: 'request_failure';
  submission_id: string;
  failure: RequestFailure;
  text: string;
  pod: string | null;
  /** When a line without a time reached the service, so that the rate of such lines can be told. */
  arrived_ms?: number;
}

type Seen =
  | { type: 'run'; kind: RunKind; ended: boolean; stages: SeenStage[] }
  | { type: 'header'; fields: JsonObject }
  | { type: 'labels'; submission_id: string | null; fields: JsonObject }
  | { type: 'status'; submission_id: string | null; change: StatusChange }
  | SeenFailure
  /** Failed requests in a row, of which the record keeps only the ends. */
  | { type: 'failure_span'; first: SeenFailure & Identity; last: SeenFailure & Identity; count: number }
  | { type: 'notice'; notice: TimelineNotice }
  /** Our own stress check or profile. Its stream has no lines, so reading logs again leaves it alone. */
  | { type: 'probe'; submission_id: string | null; result: Measurement }
  | SeenStart
  /** No line says where a pod runs, so reading logs again leaves it alone. */
  | ({ type: 'placement'; node: string } & PodOfWork)
  /** It turned out to belong to another submission. `of` is the type that it had, unless that is `run`; `to` is where an alias's went. */
  | { type: 'retracted'; of?: string; to?: string }
  /** Never kept: it drops the observation with its id, or all of its stream if that is its id, since the lines are read again. */
  | { type: 'reset' };

/**
 * What one stream says about one submission. Observations never collide, because the id is that of their first
 * event; a timeline is made by reconciling all of a submission's observations.
 */
export type Observation = Seen & Identity;

interface Identity {
  id: string;
  stream: string;
  /** The submission's key, or a provisional key while it has none. */
  key: string;
  /** Grows with the evidence, so that the highest wins whatever order they are stored in. */
  revision: number;
}

export type ObservationOf<Type extends Seen['type']> = Observation & { type: Type };

/** All observations of one submission, as the store keeps them. */
export interface SubmissionRecord {
  key: string;
  /** Versions the facts that are drawn from it. */
  version: number;
  observations: Observation[];
  /** Ids of facts that it once gave and gives no more. */
  retired: string[];
}

export function provisionalKey(runId: string): string {
  return `?${runId}`;
}

/** For a pod whose name does not spell its submission's, until a submission is found that would have such a pod. */
export function unlinkedKey(podName: string): string {
  return provisionalKey(`pod/${podName}`);
}

/** The pod that an unlinked key stands for; null for any other key. */
export function podOfKey(key: string): string | null {
  return key.startsWith(unlinkedKey('')) ? key.slice(unlinkedKey('').length) : null;
}

export function isProvisional(key: string): boolean {
  return key.startsWith('?');
}

/** What some lines amount to. A batch is stored whole, and storing it twice changes nothing. */
export interface Batch {
  events: LogEvent[];
  corrections: Correction[];
  observations: Observation[];
  /** Stored events as a changed grammar reads them. */
  amendments?: LogEvent[];
  records?: StoredRecord[];
}

export function batchWith(parts: Partial<Batch>): Batch {
  return { events: [], corrections: [], observations: [], ...parts };
}

export function joinBatches(batches: Batch[]): Batch {
  return {
    events: batches.flatMap((batch) => batch.events),
    corrections: batches.flatMap((batch) => batch.corrections),
    observations: batches.flatMap((batch) => batch.observations),
    amendments: batches.flatMap((batch) => batch.amendments ?? []),
    records: batches.flatMap((batch) => batch.records ?? []),
  };
}

export function isEmpty({ events, corrections, observations, records = [] }: Batch): boolean {
  return events.length + corrections.length + observations.length + records.length === 0;
}

import type { LogEvent } from './events.js';
import type { Batch, Dossier } from './sightings.js';
import type { Kind } from './statements.js';
import type { Outcome, Submission } from './timeline.js';

/** The layout of what is stored. A store that records another is refused. */
export const FORMAT_VERSION = 1;

export interface Filter {
  /** Epoch milliseconds: `since` is included and `until` is not. */
  since?: number | undefined;
  until?: number | undefined;
  /** The whole name, in any case. */
  developer?: string | undefined;
  /** Any part of the repository's name, in any case. */
  model?: string | undefined;
  status?: string | undefined;
  stage?: string | undefined;
}

export interface EventFilter extends Pick<Filter, 'since' | 'until' | 'stage'> {
  submissions?: string[] | undefined;
  kind?: Kind | undefined;
  /** Plain text to find in the message. ASCII letters match in any case. */
  search?: string | undefined;
}

/** A place in a listing: a time, or 0 for none, and the id that breaks ties. */
export type SortKey = [timeMs: number, id: string];

export interface Slice {
  limit: number;
  after?: SortKey | undefined;
}

export function sortTime(time: string | null): number {
  return time === null ? 0 : Date.parse(time);
}

export const GROUPINGS = ['model_size', 'gpu', 'mkmlizer_version', 'developer', 'day'] as const;
export type Grouping = (typeof GROUPINGS)[number];
/** What a fact says where a grouping's value is not known. */
export const UNKNOWN = 'unknown';

/** How many stages had just this name, group, outcome and duration. Percentiles are exact, and the same in every store. */
export interface StageTally {
  name: string;
  group: string | null;
  outcome: Outcome;
  duration_s: number | null;
  count: number;
}

/** A record that the store will never take, however often it is offered. */
export interface Refusal {
  id: string;
  reason: string;
  record: string;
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
  dossier(key: string): Promise<Dossier | null>;
  /** Newest first. */
  submissions(filter: Filter, slice: Slice): Promise<Submission[]>;
  submissionKeys(filter: Filter): Promise<string[]>;
  /** Oldest first. */
  events(filter: EventFilter, slice: Slice): Promise<LogEvent[]>;
  /** In the order of their ids, which keeps each stream together and in order. */
  eventsAfter(id: string, limit: number): Promise<LogEvent[]>;
  stageTallies(filter: Filter, grouping: Grouping | null): Promise<StageTally[]>;
  close(): Promise<void>;
}

/** Where a source has got to, and the state of its reader at that point. */
export interface Checkpoint {
  source: string;
  /** Null once the source is gone for good. */
  state: string | null;
}

/** The service's local record. One transaction commits a batch together with the checkpoint that follows it. */
export interface Journal {
  checkpoint(source: string): string | null;
  sources(prefix: string): string[];
  commit(batch: Batch, checkpoint: Checkpoint): void;
}

/** Batches in the journal that a remote store does not have yet, oldest first. */
export interface Outbox {
  peek(): { upTo: number; batch: Batch } | null;
  settle(upTo: number, refusals: Refusal[]): void;
  backlog(): { batches: number; bytes: number };
}

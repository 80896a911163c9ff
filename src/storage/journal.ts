import type { Alert } from '../core/model/alerts.js';
import type { Batch, Quote } from '../core/model/observations.js';
import type { StoredRecord } from '../core/model/records.js';
import type { Refusal } from './store.js';

// The service's local record: how far it has read, and what it has yet to do.

/** Where a source has got to, and the state of its reader at that point. */
export interface Checkpoint {
  source: string;
  /** Null once the source is gone for good. */
  state: string | null;
  /** It is a line to add to the stored state, and does not replace it. */
  isChange?: boolean;
}

/** A short note that something was done, so that it is not done twice. */
export interface Receipt {
  id: string;
  /** Null withdraws it. */
  note: string | null;
  /** How long it is kept; 3 unless it says. */
  days?: number;
}

/** What is known of the age of lines that carry no time of their own. */
export interface Arrival {
  /** They were seen to arrive, so they are new whatever time a page's header suggests. */
  isLive: boolean;
  /** They were written no later than this, in epoch milliseconds. */
  writtenBy: number;
}

export interface Commit {
  batch: Batch;
  checkpoint?: Checkpoint | undefined;
  receipts?: Receipt[] | undefined;
  arrival?: Arrival | undefined;
  /** If a power cut undid it, its lines would be read again. So it need not wait for the disk. */
  isRepeatable?: boolean | undefined;
}

const BULK_FROM_EVENTS = 100;

/** So many lines at once are a backlog. Live lines, which come a few at a time, go before them. */
export function isBulk({ events }: Pick<Batch, 'events'>): boolean {
  return events.length >= BULK_FROM_EVENTS;
}

export interface Journal {
  checkpoint(source: string): string | null;
  /** The part of it that was committed last. */
  checkpointEnd(source: string): string | null;
  sources(prefix: string): string[];
  receipt(id: string): string | null;
  receiptIds(prefix: string): string[];
  /** One transaction. Throws a retryable error while the journal or its disk is full. */
  commit(commit: Commit): Promise<void>;
  /** Drops receipts that have served their time. */
  tidy(now: number): Promise<void>;
}

export interface Backlog {
  batches: number;
  bytes: number;
}

/** Batches in the journal that a remote store does not have yet, oldest first, and what it has refused. */
export interface Outbox {
  /** Runs reads of the journal so that no commit comes between them. */
  atOneMoment<Result>(read: () => Result): Result;
  /** `isAll`: nothing else waits behind it. */
  peek(): { upTo: number; batch: Batch; isAll: boolean } | null;
  settle(upTo: number, refusals: Refusal[]): Promise<void>;
  backlog(): Backlog;
  refused(afterSeq: number, limit: number): (Refusal & { seq: number })[];
  refusedCount(): number;
  /** Forgets refusals that were offered again, and keeps those that came of it. */
  replaceRefused(seqs: number[], refusals: Refusal[]): void;
}

/** A submission that has changed since the alert rules last saw it, or a gap that they have not seen. */
export interface Evaluation extends Arrival {
  seq: number;
  key: string;
  gap: Quote | null;
}

/** An alert that a notifier has yet to take. */
export interface Delivery {
  seq: number;
  notifier: string;
  alert: Alert;
  /** Why it has been put off, if it has. */
  heldFor: 'silence' | 'flood' | 'refusal' | null;
  refusals: number;
}

export type NewDelivery = Pick<Delivery, 'notifier' | 'alert'>;

export interface AlertJournal {
  evaluations(limit: number): Evaluation[];
  /** How a submission's lines last arrived; null if that was not lately through this journal, as in an import. */
  arrivalOf(key: string): Arrival | null;
  /** One transaction stores what the evaluations led to, and removes them from the queue. */
  decide(evaluations: Evaluation[], records: StoredRecord[], deliveries: NewDelivery[]): Promise<void>;
  /** Those that are due, oldest first. */
  deliveries(notifier: string, now: number): Delivery[];
  /** Those that are for none of these notifiers. */
  undeliverable(notifiers: string[]): Delivery[];
  undelivered(): number;
  postpone(delivery: Delivery, until: number): Promise<void>;
  /** Removes deliveries, and puts another in their place if one is given. */
  remove(deliveries: Delivery[], replacement?: NewDelivery): Promise<void>;
}

import type { FoldOutput } from '../fold/ledger.js';
import type { Correction, LogEvent } from '../model/events.js';
import type { Batch, Observation } from '../model/observations.js';

/** Collects events, corrections and observations until they are taken as one batch. */
export class Batcher implements FoldOutput {
  readonly observe: ((observation: Observation) => void) | undefined;
  /** The complete events so far, and those of them that some form knew. */
  readonly totals = { all: 0, known: 0 };
  /** Is shown each complete event. */
  onEvent: ((event: LogEvent) => void) | undefined;
  private events: LogEvent[] = [];
  private corrections = new Map<string, Correction>();
  private observations: Observation[] = [];

  constructor(keeps: 'everything' | 'events' = 'everything') {
    this.observe = keeps === 'events' ? undefined : (observation) => this.observations.push(observation);
  }

  get isEmpty(): boolean {
    return this.events.length + this.corrections.size + this.observations.length === 0;
  }

  get size(): number {
    return this.events.length;
  }

  has(kind: LogEvent['kind']): boolean {
    return this.events.some((event) => event.kind === kind);
  }

  /** The totals since they were last taken. */
  takeTotals(): { all: number; known: number } {
    const totals = { ...this.totals };
    Object.assign(this.totals, { all: 0, known: 0 });
    return totals;
  }

  add(event: LogEvent): void {
    this.events.push(event);
    this.onEvent?.(event);
    this.totals.all++;
    if (event.kind !== 'unknown') this.totals.known++;
  }

  /** An event that may still grow, and will then be added again. */
  addDraft(event: LogEvent): void {
    this.events.push({ ...event, data: { ...event.data } });
  }

  correct(correction: Correction): void {
    this.corrections.set(correction.event[0], correction);
  }

  take(): Batch {
    const { events, corrections, observations } = this;
    this.events = [];
    this.corrections = new Map();
    this.observations = [];
    for (const event of corrections.size === 0 ? [] : events) {
      const correction = corrections.get(event.id);
      if (correction === undefined) continue;
      // A stored event is replaced by a copy that has a submission, so that case needs no separate correction.
      if (event.submission === null && !GROWING_KINDS.has(event.kind)) corrections.delete(event.id);
      event.submission = correction.submission;
      event.stage = correction.stage;
    }
    return { events, corrections: [...corrections.values()], observations };
  }
}

const GROWING_KINDS = new Set(['progress', 'banner', 'traceback', 'noise']);

import type { JsonObject } from './json.js';
import type { Level, Outcome } from './timeline.js';

export const FACT_KINDS = [
  'submission',
  'run',
  'stage',
  'step',
  'progress',
  'stress_check',
  'stress_request',
  'profile_level',
  'status',
  'request_failure',
] as const;

export type FactKind = (typeof FACT_KINDS)[number];

/** What a profile's level carries, of all that was measured. */
export const LEVEL_FIGURES = [
  'batch_size',
  'requests',
  'failed',
  'throughput',
  'goodput',
  'tokens_per_s',
  'latency_mean',
  'latency_p50',
  'latency_p90',
  'latency_p99',
  'ttft_p50_s',
  'tpot_p50_s',
] as const satisfies (keyof Level)[];

/** One thing that people count. Its id says what it is about, so every reading of it meets on one record. */
export interface Fact {
  kind: FactKind;
  /** `key/kind/name/occurrence` */
  id: string;
  name: string;
  time: string | null;
  end: string | null;
  /** Null for whatever did not end. */
  duration_s: number | null;
  outcome: Outcome | null;
  /** The run and the stage that it is, or is part of. */
  run: string | null;
  stage: string | null;
  /** The id of its run's exported trace. */
  trace: string | null;
  /** `type` has few values, so that failures can be counted by it. */
  error: { type: string; message: string | null } | null;
  /** Where it was measured, if that is known apart from its submission's GPU. */
  gpu: string | null;
  details: JsonObject;
}

/** A fact without its id, and without what it has nothing to say of. */
export type FactDraft = Pick<Fact, 'name' | 'time'> & Partial<Omit<Fact, 'kind' | 'id'>>;

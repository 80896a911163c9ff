import * as z from 'zod';
import type { Json, JsonObject } from '../core/model/json.js';
import { type FailureClass, PROBE_STATES, type ProbeTraits } from '../core/model/measurements.js';
import { type Level, type Measurement, profileSchema, stressCheckSchema } from '../core/model/timeline.js';

// A probe is a stress check or a profile of our own: its plan, what it talks to, and its run.

export const PROBE_KINDS = ['stress_check', 'profile'] as const;
export type ProbeKind = (typeof PROBE_KINDS)[number];
export type Protocol = ProbeTraits['protocol'];

export interface Generation {
  model: string | null;
  max_tokens: number;
  max_input_tokens: number | null;
  n: number;
  stop: string[];
  ignore_eos: boolean;
  /** Such as `temperature` and `top_k`. */
  sampling: Record<string, number>;
}

/** Where requests go, and what they say. It holds credentials, and is never stored. */
export interface Target {
  url: string;
  /** Where to go on if the server says that `url`, which we guessed, cannot serve this model. */
  fallback_url: string | null;
  protocol: Protocol;
  headers: Record<string, string>;
  ca: string | null;
  stream: boolean;
  template: Json | null;
  reply_path: string | null;
  timeout_s: number;
  most_reply_bytes: number;
  generation: Generation;
}

export interface Prompting {
  input_tokens: number;
  formatter: JsonObject | null;
  /** Used in turn, in place of synthetic ones. */
  texts: string[] | null;
}

/** With no rate, each of `concurrency` slots sends its next request as soon as it has an answer. */
export interface Load {
  requests: number;
  concurrency: number;
  rate: number | null;
  poisson: boolean;
  duration_s: number | null;
}

interface Plan {
  id: string;
  target: Target;
  prompting: Prompting;
  wait_s: number;
  warmup: number;
  /** `source` is `nvidia-smi` or the address of a DCGM exporter. */
  gpu: { source: string; match: Record<string, string> } | null;
  max_failures: { count: number } | { share: number };
}

export interface StressPlan extends Plan {
  kind: 'stress_check';
  load: Load;
  max_latency: { percentile: number; seconds: number } | null;
}

export interface ProfilePlan extends Plan {
  kind: 'profile';
  /** In rising order. A search stays between the first and the last. */
  batches: number[];
  samples: number;
  auto_batch: number | null;
  budget_s: number;
  most_requests: number;
  baseline: { id: string; levels: Level[]; tolerance: number } | null;
}

export type ProbePlan = StressPlan | ProfilePlan;

export interface Reply {
  /** Null if it was healthy. */
  failure: { class: FailureClass; reason: string } | null;
  /** Null if no answer began. */
  status: number | null;
  input_tokens: number | null;
  output_tokens: number | null;
  choices: number | null;
  /** The server had closed the reused connection, so this is the answer on a new one. */
  wasResent?: true;
}

export interface Endpoint {
  /** Where requests go now, if that can differ from the plan. */
  readonly url?: URL;
  /** Never rejects. `onText` is called as a stream gives text. */
  send(prompt: string, onText: () => void): Promise<Reply>;
  /** Ends the requests that are under way. */
  close(): void;
}

/** One request, as it was measured. */
export interface Sample extends Reply {
  /** In the order of sending. */
  index: number;
  latency_s: number;
  /** How long it occupied one unit of concurrency: its latency, plus the client's own work before it. */
  slot_s: number;
  ttft_s: number | null;
}

export interface ProbeObserver {
  onSample?: (sample: Sample) => void;
  /** `result` is what there is so far. */
  onProgress?: (progress: Progress, result: Measurement) => void;
}

/** Runs a plan. After `stop`, it soon returns the partial result. */
export type Prober = (plan: ProbePlan, observer: ProbeObserver, stop: AbortSignal) => Promise<Measurement>;

export const probeRunSchema = z.object({
  id: z.string(),
  kind: z.enum(PROBE_KINDS),
  state: z.enum(PROBE_STATES),
  url: z.string().describe('Without its credentials and query'),
  submission: z.string().nullable().describe("The submission's key"),
  created_at: z.iso.datetime(),
  progress: z
    .object({ done: z.number(), total: z.number() })
    .describe('In requests; the total may be an estimate'),
  result: z.union([stressCheckSchema, profileSchema]).nullable().describe('Partial while it runs'),
  error: z.string().nullable(),
});

export type ProbeRun = Omit<z.infer<typeof probeRunSchema>, 'result'> & { result: Measurement | null };
export type Progress = ProbeRun['progress'];

export function isOver({ state }: Pick<ProbeRun, 'state'>): boolean {
  return state !== 'queued' && state !== 'running';
}

/** What may be stored and shown of an address. */
export function publicUrl(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}

export const allowanceSchema = z.object({
  allowed: z.array(z.string()),
  max_requests: z.number().describe('Of one probe'),
  max_concurrency: z.number().describe('Also the largest batch size'),
});
export type Allowance = z.infer<typeof allowanceSchema>;

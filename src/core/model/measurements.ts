import * as z from 'zod';

// What our own stress checks and profiles know beyond what a log can tell. As in timeline.ts, this is the public JSON.

export const PROTOCOLS = ['kserve-v1', 'kserve-v2', 'openai', 'openai-chat', 'flywheel'] as const;
export const PROBE_STATES = ['queued', 'running', 'succeeded', 'failed', 'cancelled', 'interrupted'] as const;

const figure = z.number().nullable();
export const intervalSchema = z
  .array(z.number())
  .nullable()
  .describe('[low, high] at 95% confidence; null with too few requests');

const failureClass = z.enum([
  'timeout',
  'refused',
  'unreachable',
  'reset',
  'status',
  'error_in_reply',
  'malformed',
  'cut',
  'too_large',
]);

const gpu = z.object({
  name: z.string().nullable(),
  count: z.number(),
  samples: z.number(),
  utilization_percent: figure.describe('The mean'),
  memory_used_mib: figure.describe('The peak, of all GPUs together'),
  memory_total_mib: figure,
  power_w: figure.describe('The mean, of all GPUs together'),
  temperature_c: figure.describe('The peak'),
  sm_clock_mhz: figure.describe('The mean'),
  throttled: z.boolean().nullable().describe('Slowed down by heat or by its hardware'),
  power_capped: z.boolean().nullable().describe('At its power limit, which is usual under load'),
  xid_errors: z.array(z.number()).describe('Those that are new. Only a DCGM exporter tells of them'),
  faults: z.array(z.string()),
});

/** Of the requests of one stress check, or of one level. */
export const loadFiguresSchema = z.object({
  failures: z.array(z.object({ class: failureClass, count: z.number(), reason: z.string() })),
  resent: z
    .number()
    .optional()
    .describe('Requests that were sent once more, since the server had closed a reused connection'),
  tokens_per_s: figure.describe('Output tokens, as the server reports them'),
  input_tokens: figure.describe('The mean of a request'),
  input_tokens_source: z.enum(['reported', 'estimated']),
  output_tokens: figure.describe('The mean of a request, over all its choices'),
  output_tokens_source: z.literal('reported').nullable(),
  choices: figure.describe('The fewest in a reply'),
  ttft_p50_s: figure.describe('Time to the first text, when streaming'),
  ttft_p50_s_ci: intervalSchema,
  tpot_p50_s: figure.describe('Time for each later token'),
  tpot_p50_s_ci: intervalSchema,
  client_lag_s: z.number().describe('How long a reply waited for our own event loop, on average'),
  gpu: gpu.nullable(),
});

/** Of a whole stress check or profile. */
export const probeTraitsSchema = z.object({
  id: z.string(),
  url: z.string().describe('Without its credentials and query'),
  protocol: z.enum([...PROTOCOLS, 'custom']),
  state: z.enum(PROBE_STATES),
  error: z.string().nullable().describe('Why it failed'),
  end: z.iso.datetime(),
  gpu_source: z.enum(['nvidia-smi', 'dcgm', 'none']),
  notes: z.array(z.string()).describe('What limits the trust in its figures'),
});

export type Interval = z.infer<typeof intervalSchema>;
export type FailureClass = z.infer<typeof failureClass>;
export type GpuFigures = z.infer<typeof gpu>;
export type LoadFigures = z.infer<typeof loadFiguresSchema>;
export type ProbeTraits = z.infer<typeof probeTraitsSchema>;

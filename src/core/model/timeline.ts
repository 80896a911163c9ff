import * as z from 'zod';
import { OWNERS } from './causes.js';
import { byName, dimensionsFrom } from './dimensions.js';
import type { JsonObject } from './json.js';
import { intervalSchema as interval, loadFiguresSchema, probeTraitsSchema } from './measurements.js';

// These schemas are the public JSON: they give both the types and the OpenAPI document.
// Everything but the server imports types only, which keeps zod out of the commands' start-up.

const time = z.iso.datetime().nullable();
const seconds = z.number().nullable();
const text = z.string().nullable();
const freeForm = z.record(z.string(), z.unknown()) as unknown as z.ZodType<JsonObject>;

const outcome = z.enum(['succeeded', 'failed', 'running', 'unfinished']);
const timeSource = z.enum(['observed', 'estimated']);
const runKind = z.enum(['deploy', 'profile', 'score', 'teardown', 'other']);
const attribution = z
  .enum(['named', 'inferred', 'doubtful'])
  .describe(
    'Why it is on this submission: a line names it, it follows from timing and order, or it is a best guess',
  );

const stageReference = z
  .object({
    stage: z.string().describe('The stage that it belongs to, if any'),
    nth: z.number().describe("Which of that stage's runs on this timeline, from 1"),
  })
  .partial();

const step = z.object({
  name: z.string(),
  parent: text.describe('The step whose duration includes this one'),
  outcome,
  start: time,
  end: time,
  duration_s: seconds,
});

const stageError = z.object({
  type: z.string(),
  text: z.string(),
  root_cause: text,
  time,
});

const command = z.object({ verb: z.string(), pod: text, namespace: text, flags: freeForm });

const stage = z.object({
  name: z.string(),
  outcome,
  reason: text.describe('Why it failed, or why no end is expected'),
  start: time,
  end: time,
  duration_s: seconds.describe('As the log printed it'),
  last_seen: time.describe('The time of its latest line, where lines have times'),
  time_source: timeSource,
  attribution,
  implied: z
    .boolean()
    .describe("Neither its start nor its end was seen, only its work, as in a job's own pod"),
  retries: z.number(),
  resource: text.describe('The job or inference service that it ran'),
  ...byName(dimensionsFrom('stage'), () => text.optional()),
  steps: z.array(step),
  errors: z.array(stageError),
  commands: z.array(command),
});

const run = z.object({ kind: runKind, outcome, start: time, end: time, stages: z.array(stage) });

const bar = z.object({
  label: text,
  stage: text,
  done: z.number().nullable(),
  total: z.number().nullable(),
  percent: z.number().nullable(),
  frames: z.number(),
  elapsed_s: seconds,
  curve: z.array(z.array(z.number())).describe("[elapsed_s, done] pairs, by the bar's own clock"),
  stalls: z.array(z.object({ start_s: z.number(), duration_s: z.number(), done: z.number() })),
});

const measuredCheck = z.object({
  ...probeTraitsSchema.shape,
  ...loadFiguresSchema.shape,
  concurrency: z.number(),
  rate: z.number().nullable().describe('Requests a second that were scheduled'),
  duration_s: z.number(),
  throughput: z.number().nullable(),
  failure_rate_at_most: z.number().nullable().describe('At 95% confidence'),
});

export const stressCheckSchema = z.object({
  source: z.enum(['log', 'probe']),
  time,
  attribution,
  requests: z.number(),
  failed: z.number(),
  latencies_s: z.array(z.number()).describe('Of the healthy requests, in order'),
  percentiles_s: z.record(z.string(), seconds).describe('As printed; computed where the block is missing'),
  mean_s: seconds,
  summary: z.enum(['matches', 'differs', 'missing']).describe('The printed block against the requests seen'),
  differences: z.array(z.string()),
  ...stageReference.shape,
  ...measuredCheck.partial().shape,
});

const measuredLevel = z.object({
  requests: z.number(),
  failed: z.number(),
  latency_p99: seconds,
  goodput: z.number().nullable().describe('Healthy replies a second that met the budget'),
  throughput_ci: interval,
  goodput_ci: interval,
  tokens_per_s_ci: interval,
  latency_mean_ci: interval,
  latency_p50_ci: interval,
  latency_p90_ci: interval,
  latency_p99_ci: interval,
  ...loadFiguresSchema.shape,
});

const level = z.object({
  batch_size: z.number(),
  throughput: z.number().nullable(),
  latency_mean: seconds,
  latency_p50: seconds,
  latency_p90: seconds,
  ...measuredLevel.partial().shape,
});

const measuredProfile = z.object({
  ...probeTraitsSchema.shape,
  throughput_at_budget_ci: interval,
  regressions: z.array(z.string()).describe('Against its baseline'),
});

export const profileSchema = z.object({
  source: z.enum(['log', 'probe']),
  time,
  levels: z.array(level),
  throughput_3p7s: z.number().nullable(),
  budget_s: z.number(),
  throughput_at_budget: z.number().nullable().describe('Requests a second where the mean latency meets it'),
  throughput_at_budget_p90: z.number().nullable().describe('The same, where the 90th percentile does'),
  parameters: freeForm,
  ...measuredProfile.partial().shape,
});

const statusChange = z.object({ status: z.string(), reason: text, time, time_source: timeSource });
const requestFailure = z.object({ url: text, reason: text, time, time_source: timeSource });
const notice = z.object({ kind: z.enum(['gap', 'pod_status', 'cluster_event']), text: z.string(), time });
const finding = z.object({
  code: z.string(),
  severity: z.enum(['error', 'warning', 'info']),
  text: z.string(),
  count: z.number().optional().describe('How many it stands for, where it repeats'),
  ...stageReference.shape,
});

const owner = z.enum(OWNERS).describe('Who can mend it');
const failure = z.object({
  cause: z.string().describe('Such as `gpu_out_of_memory`, or `unknown`. The set is open'),
  owner,
  stage: z.string().describe('The stage that failed'),
  text: z.string().describe('The root error, whole. A wrapper only where there is nothing else'),
  event: text.describe('The id of the line that says so'),
  time,
  attribution,
  advice: text.describe('What usually mends it'),
});

export const submissionSchema = z.object({
  id: text.describe('Null until a line spells it: dashes cannot be turned back'),
  key: z.string(),
  status: text,
  time: time.describe('When it was submitted, or else first seen'),
  time_to_deploy_s: seconds,
  model: text,
  ...byName(dimensionsFrom('submission'), () => text),
  license_expires: time,
  running: z.array(z.object({ stage: z.string(), since: time })).describe('The stages that are running now'),
  cause: text.describe("The cause of its timeline's `failure`; null if it has none"),
  owner: owner.nullable(),
  failed_stages: z.array(z.string()),
  failed_requests: z.number().describe('In its stress checks, and in `Failed to get response` lines'),
  stress_p50_s: seconds.describe(
    "The median latency of its pipeline's latest stress check, or else of the latest probe",
  ),
  metadata: freeForm,
});

export const timelineSchema = z.object({
  submission: submissionSchema,
  time_to_deploy_s: seconds.describe("The deploy run's printed stage durations, added up"),
  failure: failure
    .nullable()
    .describe('Null unless its newest deploy run failed, or ended undeployed after failed requests'),
  findings: z.array(finding),
  runs: z.array(run),
  statuses: z.array(statusChange),
  progress: z.array(bar),
  stress_checks: z.array(stressCheckSchema),
  profiles: z.array(profileSchema),
  request_failures: z.array(requestFailure),
  errors: z.array(stageError).describe('Those that belong to no stage'),
  notices: z.array(notice),
});

export const stageStatisticsSchema = z.object({
  name: z.string(),
  step: z.string().optional().describe('Where the row is about a step of that stage'),
  group: z.string().optional(),
  count: z.number().describe('Stages that succeeded: the percentiles are theirs'),
  p50_s: seconds,
  p90_s: seconds,
  p99_s: seconds,
  failed: z.number(),
  unfinished: z.number(),
  running: z.number(),
});

export type Outcome = z.infer<typeof outcome>;
export type RunKind = z.infer<typeof runKind>;
export type Attribution = z.infer<typeof attribution>;
export type StageReference = z.infer<typeof stageReference>;
export type Step = z.infer<typeof step>;
export type StageError = z.infer<typeof stageError>;
export type Command = z.infer<typeof command>;
export type Stage = z.infer<typeof stage>;
export type Run = z.infer<typeof run>;
export type Bar = z.infer<typeof bar>;
export type StressCheck = z.infer<typeof stressCheckSchema>;
export type Level = z.infer<typeof level>;
export type Profile = z.infer<typeof profileSchema>;
export type MeasuredCheck = StressCheck & z.infer<typeof measuredCheck> & { time: string };
export type MeasuredLevel = Level & z.infer<typeof measuredLevel>;
export type MeasuredProfile = Omit<Profile, 'levels'> &
  z.infer<typeof measuredProfile> & { time: string; levels: MeasuredLevel[] };
/** The result of one of our own probes. */
export type Measurement = MeasuredCheck | MeasuredProfile;
export type StatusChange = z.infer<typeof statusChange>;
export type RequestFailure = z.infer<typeof requestFailure>;
export type TimelineNotice = z.infer<typeof notice>;
export type Failure = z.infer<typeof failure>;
export type Finding = z.infer<typeof finding>;
export type Submission = z.infer<typeof submissionSchema>;
export type Timeline = z.infer<typeof timelineSchema>;
export type StageStatistics = z.infer<typeof stageStatisticsSchema>;

export const distributionSchema = stageStatisticsSchema.extend({
  quantiles_s: z.array(z.number()).describe('Every fifth percentile, from the least to the most; or none'),
  histogram: z
    .array(z.object({ from_s: z.number(), to_s: seconds, count: z.number() }))
    .describe('Bins of one width. Outliers share a last bin, whose `to_s` is null'),
});
export type Distribution = z.infer<typeof distributionSchema>;

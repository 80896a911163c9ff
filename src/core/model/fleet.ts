import * as z from 'zod';
import { OWNERS } from './causes.js';
import { profileSchema, submissionSchema } from './timeline.js';

// As in timeline.ts, these schemas are the public JSON.

const time = z.iso.datetime().nullable();
const text = z.string().nullable();
const figure = z.number().nullable();
const keys = z.array(z.string());

export const failureCountSchema = z.object({
  cause: z.string(),
  owner: z.enum(OWNERS),
  count: z.number(),
  submissions: keys.describe('The keys of all of them, newest first'),
  example: z.string().describe("The first line of the newest one's error"),
});

const part = z.object({ stage: z.string(), step: text });

export const incidentSchema = z.object({
  id: z.string().describe('It can change while the incident lasts'),
  kind: z.enum(['slower', 'failing']),
  ...part.shape,
  also: z.array(part).describe('Other parts that had the same trouble at the same time'),
  start: z.iso.datetime(),
  end: time.describe('Null while it lasts'),
  last_at: z.iso.datetime().describe('When its latest slow or failed run ended'),
  factor: z.number().describe('Its median against the usual one; for `failing`, the ratio of the rates'),
  runs: z.number().describe('The runs in that time that have what is `shared`, good ones included'),
  submissions: keys.describe('The keys of those that were slow or failed, oldest first'),
  shared: z
    .object({ dimension: z.string(), value: z.string() })
    .nullable()
    .describe('What sets these runs apart from the others of that time'),
  cause: text.describe('For `failing`: the cause of most of the failures'),
  owner: z.enum(OWNERS).nullable().describe('For `failing`: who can mend most of the failures'),
  p_value: z.number().describe('Corrected for the number of comparisons'),
  summary: z.string(),
});

const totals = z.object({
  since: time,
  until: time,
  submissions: z.number(),
  deployed: z.number(),
  failed: z.number().describe('Those with a `failure`'),
  success_rate: figure.describe('Deployed, out of deployed and failed'),
  time_to_deploy_s: z.object({ p50: figure, p90: figure, p99: figure }),
});

export const reportSchema = totals.extend({
  previous: totals.nullable().describe('The period of the same length before; null for all history'),
  failures: z.array(failureCountSchema),
  incidents: z.array(incidentSchema),
  not_torn_down: z
    .array(z.object({ submission: z.string(), status: text, gpu: text, since: time }))
    .describe('Services that are still up, the oldest first. Those from before the period count too'),
});

export const listedProfileSchema = submissionSchema
  .pick({ key: true, id: true, model: true, model_size: true, gpu: true })
  .extend(
    profileSchema.pick({
      source: true,
      time: true,
      throughput_3p7s: true,
      budget_s: true,
      throughput_at_budget: true,
      throughput_at_budget_p90: true,
    }).shape,
  );

export type FailureCount = z.infer<typeof failureCountSchema>;
export type Incident = z.infer<typeof incidentSchema>;
export type Totals = z.infer<typeof totals>;
export type Report = z.infer<typeof reportSchema>;
export type ListedProfile = z.infer<typeof listedProfileSchema>;

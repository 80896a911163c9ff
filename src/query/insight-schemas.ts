import * as z from 'zod';
import { submissionSchema } from '../core/model/timeline.js';

// As in timeline.ts, these schemas are the public JSON.

const seconds = z.number().nullable();
const named = submissionSchema.pick({ id: true, key: true, model_size: true, gpu: true });

export const slowRunSchema = z.object({
  submission: named,
  nth: z.number().describe("Which of the stage's runs on that timeline, from 1"),
  start: z.iso.datetime().nullable(),
  duration_s: z.number(),
});

export const deployTimesSchema = z.object({
  submissions: z.number().describe('How many were looked at, deployed or not'),
  failed: z.number().describe('Of those, how many had a failed stage or a failed request'),
  p50_s: seconds.describe('Of the whole period, whatever the limit'),
  p90_s: seconds.describe('Of the whole period, whatever the limit'),
  deployed: z
    .array(named.extend({ time: submissionSchema.shape.time, time_to_deploy_s: z.number() }))
    .describe('Newest first'),
});

export const unknownLinesSchema = z.object({
  lines: z.number().describe('How many were grouped'),
  complete: z.boolean().describe('False if there are more, and only the newest were grouped'),
  templates: z.array(
    z.object({
      template: z.string().describe('With `<*>` where its lines differ'),
      count: z.number(),
      example: z.string(),
    }),
  ),
});

export type SlowRun = z.infer<typeof slowRunSchema>;
export type DeployTimes = z.infer<typeof deployTimesSchema>;
export type UnknownLines = z.infer<typeof unknownLinesSchema>;

/** What a server-sent event says has changed. `timeline` is that of the submission being watched. */
export type Topic = 'submissions' | 'alerts' | 'timeline';

import * as z from 'zod';
import { OWNERS } from './causes.js';

// As in timeline.ts, these schemas are the public JSON.

export const SEVERITIES = ['critical', 'warning', 'info'] as const;

const time = z.iso.datetime();
const text = z.string().nullable();

export const singleAlertSchema = z.object({
  id: z.string().describe('The same in every notification about it'),
  rule: z.string().describe("A rule's name, or `test`"),
  state: z.enum(['firing', 'resolved']),
  severity: z.enum(SEVERITIES),
  submission: text.describe("The submission's key"),
  candidates: z
    .array(z.string())
    .describe(
      'Where the log does not decide whose it is: the keys of all that it may be about. `submission` is then null',
    ),
  stage: text,
  subject: z.string().describe('Which part of the submission, or of the service, it is about'),
  summary: z.string(),
  cause: text.describe(
    "Why it failed, as in a timeline's `failure`. It may be learned after the alert fired",
  ),
  owner: z.enum(OWNERS).nullable().describe('Who can mend that cause'),
  lines: z.array(z.object({ event: z.string(), time: time.nullable(), text: z.string() })),
  url: text.describe('Its timeline, on the page of the service that raised it'),
  fired_at: time.describe('The time of its first line, or else when it was noticed'),
  last_at: time.describe('The same, of its latest line'),
  expires_at: time.nullable().describe('When it resolves by itself, unless something resolves it sooner'),
  resolved_at: time.nullable(),
  resolution: text,
  historic: z.boolean().describe('No notification was sent, because its lines were imported or old'),
  labels: z.record(z.string(), z.string()).describe('As they were when it fired; they never change'),
});

export const alertSchema = singleAlertSchema.extend({
  silenced: z.boolean().optional().describe('In listings: a silence covers it now'),
  grouped: z
    .array(singleAlertSchema)
    .optional()
    .describe(
      'In a notification that stands for a flood, or for one failure that several rules found: its alerts',
    ),
});

export const silenceSchema = z.object({
  id: z.string(),
  rule: text.describe('Null for every rule'),
  submission: text.describe('Null for every submission'),
  comment: text,
  starts_at: time,
  ends_at: time,
});

export const listedRuleSchema = z.object({
  name: z.string(),
  title: z.string(),
  fires: z.string(),
  resolves: z.string(),
});

export type ListedRule = z.infer<typeof listedRuleSchema>;
export type Alert = z.infer<typeof alertSchema>;
export type Silence = z.infer<typeof silenceSchema>;

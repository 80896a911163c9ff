import * as z from 'zod';
import { EVENT_KINDS } from '../core/model/events.js';
import { submissionSchema, timelineSchema } from '../core/model/timeline.js';
import type { Comparison } from '../core/timeline/findings/comparison.js';

const text = z.string().nullable();

export const eventSchema: z.ZodType = z.object({
  id: z.string(),
  kind: z.enum(EVENT_KINDS),
  time: z.iso.datetime().nullable(),
  time_source: z.enum(['observed', 'estimated']).nullable(),
  submission: text.describe("The submission's key"),
  stage: text,
  job: text,
  level: text,
  message: z.string(),
  data: z.record(z.string(), z.unknown()).describe('What the line says; the fields depend on the kind'),
  stream: z.string(),
  pod: z.object({ namespace: text, name: z.string(), container: text }).optional(),
  tag: z.string().optional(),
  original: z.string().optional(),
  cut: z.literal(true).optional(),
  after: z.string().optional().describe('The stream of the rotated file that this one goes on from'),
});

const figure = z.number().nullable();
const { kind, outcome, start } = timelineSchema.shape.runs.element.shape;
const chosenRuns = z.array(z.object({ kind, outcome, start, nth: z.number(), of: z.number() }));
const measured = z
  .object({ outcome, duration_s: figure })
  .nullable()
  .describe('Null where it has no such part');

export const comparisonSchema: z.ZodType<Comparison> = z.object({
  a: submissionSchema,
  b: submissionSchema,
  configuration: z
    .array(z.object({ name: z.string(), a: text, b: text }))
    .describe('The settings that differ'),
  runs: z
    .object({ a: chosenRuns, b: chosenRuns })
    .describe('Of each kind, the latest that succeeded, or else the latest'),
  figures: z.array(z.object({ name: z.string(), a: figure, b: figure })),
  parts: z.array(
    z.object({
      run: kind,
      stage: z.string(),
      step: text,
      a: measured,
      b: measured,
      difference_s: figure.describe('`b` less `a`, where both succeeded'),
    }),
  ),
});

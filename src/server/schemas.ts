import { z } from 'zod';
import { EVENT_KINDS } from '../model/events.js';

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
});

export const errorSchema: z.ZodType = z.object({
  statusCode: z.number(),
  message: z.string(),
  near_matches: z.array(z.string()).optional(),
});

export function pageOf(item: z.ZodType): z.ZodType {
  return z.object({
    items: z.array(item),
    next: text.describe('Pass it back as `cursor`; null on the last page'),
  });
}

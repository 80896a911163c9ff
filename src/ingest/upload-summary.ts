import * as z from 'zod';

export const uploadSummary = z.object({
  inputs: z.number(),
  events: z.number(),
  unknown: z.number().describe('The events that no form knows'),
  submissions: z.array(z.string()).describe('The keys of all that it said something of'),
  refused: z.array(z.object({ id: z.string(), reason: z.string() })),
  warnings: z.array(z.string()),
});

export type UploadSummary = z.infer<typeof uploadSummary>;

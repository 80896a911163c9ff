import * as z from 'zod';

export const errorSchema: z.ZodType = z.object({
  statusCode: z.number(),
  message: z.string(),
  near_matches: z.array(z.string()).optional(),
});

export function listingSchema(item: z.ZodType): z.ZodType {
  return z.object({
    items: z.array(item),
    next: z.string().nullable().describe('Pass it back as `cursor`; null on the last page'),
  });
}

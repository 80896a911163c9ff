import * as z from 'zod';

const trouble = z.string().nullable().describe('Null while all is well');

/** How one service is doing. Its counts are since it started. */
export const statusSchema = z.object({
  version: z.string(),
  read_only: z.boolean(),
  started_at: z.iso.datetime(),
  store: z.object({ location: z.string(), trouble }),
  journal: z
    .object({
      trouble,
      backlog_batches: z.number(),
      backlog_bytes: z.number(),
      limit_bytes: z.number(),
      refused: z.number(),
      undelivered_alerts: z.number(),
    })
    .nullable()
    .describe('Null on a read-only replica'),
  sources: z.array(
    z.object({
      description: z.string(),
      matched: z.number().nullable(),
      streams: z.number(),
      trouble,
      state: z
        .enum(['running', 'restarting', 'ended'])
        .describe('Restarting after an error, in the source or in one of its logs. Only a pipe ends'),
      restarts: z.number(),
    }),
  ),
  streams: z
    .array(
      z.object({
        name: z.string(),
        lines: z.number(),
        read_at: z.iso.datetime(),
        lag_s: z.number().nullable(),
      }),
    )
    .describe('The 200 that gave lines last'),
  doubt: z
    .array(z.object({ stream: z.string(), stages: z.number(), doubtful: z.number(), text: z.string() }))
    .describe('The streams in which over 5% of the latest stages are marked as doubtful, each with its cure'),
  lines: z.number(),
  unknown_lines: z.number(),
  gaps: z.number(),
  failed_requests: z
    .object({ stress_check: z.number(), response: z.number(), probe: z.number() })
    .describe("Lines that tell of one, and those of the service's own probes"),
  lag_s: z.number().nullable().describe("From the latest timestamped line's own time until it was on disk"),
});

export type Status = z.infer<typeof statusSchema>;

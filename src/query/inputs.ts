import * as z from 'zod';
import { OWNERS } from '../core/model/causes.js';
import { byName, DIMENSION_NAMES, DIMENSIONS, FILTER_DIMENSIONS } from '../core/model/dimensions.js';
import { EVENT_KINDS } from '../core/model/events.js';
import { tryParseJson } from '../core/model/json.js';
import { RESULTS } from '../core/model/summary.js';
import { parseTimestamp } from '../core/model/time.js';
import { DAY, HOUR, MINUTE, SECOND, WEEK } from '../core/model/units.js';
import { systemClock } from '../runtime/clock.js';
import type { SortKey } from '../storage/store.js';

// What a person may ask, as text. Flags and query strings both pass through these.

export const MOST_PER_LISTING = 1000;
const UNIT_MS: Record<string, number> = { s: SECOND, m: MINUTE, h: HOUR, d: DAY, w: WEEK };

/** Milliseconds in 90s, 30m, 12h, 7d or 2w. */
export function spanOf(text: string): number | null {
  const [, amount, unit = ''] = /^(\d{1,4})([smhdw])$/.exec(text) ?? [];
  return amount === undefined ? null : Number(amount) * (UNIT_MS[unit] ?? 0);
}

function momentOf(text: string): number | null {
  const age = spanOf(text);
  if (age !== null) return systemClock.now() - age;
  // A query string turns the plus of a zone into a space.
  const time = parseTimestamp(
    /^\d{4}-\d\d-\d\d$/.test(text)
      ? `${text}T00:00`
      : text.replace(/ (?=\d\d:?\d\d$)(?<=:\d\d(?:\.\d+)? )/, '+'),
  );
  return time === null ? null : Math.floor(time);
}

function parsed<Value>(
  parse: (text: string) => Value | null,
  expected: string,
): z.ZodOptional<z.ZodType<Value, string>> {
  return z
    .string()
    .transform((text, context) => {
      const value = parse(text);
      if (value === null) context.addIssue(`expected ${expected}`);
      return value ?? z.NEVER;
    })
    .optional();
}

export function cursorOf(key: SortKey): string {
  return Buffer.from(JSON.stringify(key)).toString('base64url');
}

function sortKeyOf(cursor: string): SortKey | null {
  const key = tryParseJson(Buffer.from(cursor, 'base64url').toString());
  return z.tuple([z.int(), z.string()]).safeParse(key).data ?? null;
}

const MOMENT = 'a date (2025-06-02), a time (2025-06-02T09:15:00Z) or an age (90m, 12h, 7d)';
const name = z.string().min(1).max(500).optional();

const filters = {
  since: parsed(momentOf, MOMENT).describe(`From: ${MOMENT}`),
  until: parsed(momentOf, MOMENT).describe('Up to, and not including'),
  developer: name.describe("The developer's whole name, in any case"),
  model: name.describe("Any part of the model's repository, in any case"),
  status: z.string().min(1).max(500).toLowerCase().optional().describe("The submission's latest status"),
  stage: name.describe("A stage's name"),
};

const paging = {
  limit: z.coerce.number('expected a number').int().min(1).max(MOST_PER_LISTING).default(100),
  cursor: parsed(sortKeyOf, 'the `next` of an earlier answer').describe('The `next` of the answer before'),
};

const limitOf = (usual: number): z.ZodDefault<z.ZodCoercedNumber> => paging.limit.unwrap().default(usual);

const traits = byName(FILTER_DIMENSIONS, (dimension) => name.describe(DIMENSIONS[dimension].filter ?? ''));

export const submissionName = z.string().min(1).max(500).describe('By any spelling of its name');

export const submissionsQuery = z.strictObject({
  ...filters,
  ...traits,
  search: name.describe("Words, each a part of its name, its job's, its developer's or its model's"),
  outcome: z
    .enum(['succeeded', 'failed', 'running', 'unfinished'])
    .optional()
    .describe('Of any of its stages, or of `stage`'),
  result: z.enum(RESULTS).optional().describe('How its newest deploy run ended, as a report counts it'),
  cause: name.describe('The cause of its failure'),
  owner: z.enum(OWNERS).optional().describe('Who can mend its failure'),
  service: z.literal('up').optional().describe('Its inference service was not torn down'),
  ...paging,
});

export const deployTimesQuery = z.strictObject({ ...filters, limit: limitOf(200) });

export const fleetQuery = z.strictObject(filters);

export const profilesQuery = z.strictObject({ ...filters, limit: paging.limit });

export const comparisonQuery = z.strictObject({ a: submissionName, b: submissionName });

export const changesQuery = z.strictObject({ submission: submissionName.optional() });

export const unknownLinesQuery = z.strictObject({
  since: filters.since,
  until: filters.until,
  limit: limitOf(20),
});

export const eventsQuery = z.strictObject({
  ...filters,
  submission: submissionName.optional(),
  kind: z.enum(EVENT_KINDS).optional(),
  search: name.describe('Plain text in the message'),
  stream: z.string().min(1).max(2000).optional().describe("An event's `stream`"),
  order: z.enum(['oldest', 'newest']).optional().describe('Which come first; by default, the oldest'),
  start: z.string().min(1).max(2000).optional().describe('The id of the event to start with'),
  ...paging,
});

export const stagesQuery = z.strictObject({
  ...filters,
  ...traits,
  group_by: z.enum(DIMENSION_NAMES).optional(),
  steps: z
    .union([z.boolean(), z.stringbool()])
    .optional()
    .describe("Also give a row for each of a stage's steps"),
  ...paging,
  limit: limitOf(MOST_PER_LISTING),
});

export const slowestQuery = z.strictObject({
  ...filters,
  ...traits,
  stage: filters.stage.unwrap().describe("A stage's name"),
  limit: paging.limit.unwrap().max(100).default(10),
});

/** What alerts and probes are listed by. */
export const recordsQuery = z.strictObject({
  since: filters.since,
  until: filters.until,
  submission: submissionName.optional(),
  ...paging,
});

export type SubmissionsQuery = z.infer<typeof submissionsQuery>;
export type DeployTimesQuery = z.infer<typeof deployTimesQuery>;
export type FleetQuery = z.infer<typeof fleetQuery>;
export type ProfilesQuery = z.infer<typeof profilesQuery>;
export type ComparisonQuery = z.infer<typeof comparisonQuery>;
export type ChangesQuery = z.infer<typeof changesQuery>;
export type UnknownLinesQuery = z.infer<typeof unknownLinesQuery>;
export type SlowestQuery = z.infer<typeof slowestQuery>;
export type EventsQuery = z.infer<typeof eventsQuery>;
export type StagesQuery = z.infer<typeof stagesQuery>;

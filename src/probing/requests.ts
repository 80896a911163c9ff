import * as z from 'zod';
import { PROTOCOLS } from '../core/model/measurements.js';
import { DAY, SECOND } from '../core/model/units.js';
import { listed } from '../core/model/wording.js';
import { parseTemplate } from './body-template.js';

// What a person may ask of a probe. Flags, routes and settings all pass through these.

export const MOST_REQUESTS = 1_000_000;
export const MOST_CONCURRENCY = 5000;
const DAY_S = DAY / SECOND;
const OUR_HEADERS = /^(?:content-length|transfer-encoding|connection|keep-alive|upgrade|expect)$/i;

function whole(least: number, most: number): z.ZodInt {
  const expected = `expected a whole number from ${least} to ${most}`;
  return z.int(expected).min(least, expected).max(most, expected);
}

function above0(most: number): z.ZodNumber {
  const expected = `expected a number above 0, up to ${most}`;
  return z.number(expected).positive(expected).max(most, expected);
}

const url = z
  .string('expected an address')
  .max(2000)
  .refine(
    (text) => /^https?:\/\//i.test(text) && URL.canParse(text),
    'expected an address such as http://localhost:8000/v1/completions',
  );

const headers = z.record(z.string(), z.string('expected text')).superRefine((given, context) => {
  for (const [name, value] of Object.entries(given)) {
    // Messages quote only valid header names, since anything else may be a secret.
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) context.addIssue('expected "Name: value"');
    else if (OUR_HEADERS.test(name)) context.addIssue(`${name} cannot be set`);
    else if (/[^\t\x20-\x7e]/.test(value)) context.addIssue(`the value of ${name} is not printable ASCII`);
  }
});

const template = z
  .string('expected JSON, as text')
  .max(100_000)
  .superRefine((text, context) => {
    const parsed = parseTemplate(text);
    if ('fault' in parsed) context.addIssue(parsed.fault);
  });

const FAILURES = 'expected a count, or a share such as 1%';

/** What a stress check and a profile share. */
export const endpointOptions = z
  .strictObject({
    protocol: z
      .enum(PROTOCOLS, `expected ${listed([...PROTOCOLS], 'or')}`)
      .describe("By default, the URL's path decides"),
    model: z.string().min(1).max(500),
    stream: z.boolean('expected true or false'),
    headers,
    body_template: template.describe('JSON with placeholders such as {{prompt}}'),
    reply_path: z
      .string()
      .regex(/^[^.[\]\s]+(?:\.[^.[\]\s]+|\[\d+\])*$/, 'expected a path such as predictions.0.text')
      .describe('Where a healthy reply has its text'),
    prompts: z.array(z.string().min(1).max(1_000_000)).min(1, 'expected at least one prompt'),
    input_tokens: whole(1, 200_000),
    output_tokens: whole(1, 100_000),
    best_of_n: whole(1, 128),
    ignore_eos: z
      .boolean('expected true or false')
      .describe('Ask for replies of full length. By default only a profile does'),
    timeout_s: above0(DAY_S),
    wait_s: above0(DAY_S).describe('Wait this long for a first healthy reply'),
    warmup: whole(0, 10_000).describe('Requests to send first, and not to measure'),
    max_failures: z.union(
      [z.int(FAILURES).min(0, FAILURES), z.string().regex(/^(?:100|\d\d?(?:\.\d+)?)%$/, FAILURES)],
      FAILURES,
    ),
  })
  .partial();

const common = {
  url,
  submission: z
    .string()
    .regex(/^[A-Za-z0-9][\w.:/-]{0,250}$/, 'expected the id of a submission')
    .nullish()
    .describe('By any spelling of its name; one that is not known is created'),
  ...endpointOptions.shape,
};

export const stressOptions = z
  .strictObject({
    requests: whole(1, MOST_REQUESTS),
    concurrency: whole(1, MOST_CONCURRENCY),
    rate: above0(100_000).describe('Requests a second'),
    poisson: z.boolean('expected true or false').describe('Send at random moments, at that rate'),
    duration_s: above0(DAY_S),
    max_latency_s: above0(DAY_S).describe('Fail if the percentile is above this'),
    percentile: above0(100),
  })
  .partial();

export const profileOptions = z
  .strictObject({
    batches: z.array(whole(1, MOST_CONCURRENCY), 'expected a list of batch sizes').min(1).max(500),
    samples: whole(1, MOST_REQUESTS),
    auto_batch: whole(0, 50).describe('Search for the budget, with up to this many full levels'),
    budget_s: above0(DAY_S),
    baseline: z.string().min(1).max(300).describe("A profile's id, or a submission"),
    tolerance_percent: z
      .number('expected a number')
      .min(0, 'expected 0 or more')
      .describe('A smaller rise in latency is no regression'),
  })
  .partial();

export const stressRequest = z.strictObject({ ...common, ...stressOptions.shape });
export const profileRequest = z.strictObject({ ...common, ...profileOptions.shape });

export type EndpointOptions = z.infer<typeof endpointOptions>;
export type StressRequest = z.infer<typeof stressRequest>;
export type ProfileRequest = z.infer<typeof profileRequest>;
export type ProbeRequest =
  ({ kind: 'stress_check' } & StressRequest) | ({ kind: 'profile' } & ProfileRequest);

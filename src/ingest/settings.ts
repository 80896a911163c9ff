import * as z from 'zod';
import { DEFAULT_FOLD_SETTINGS } from '../core/fold/state.js';
import { DEFAULT_POD_NAMING } from '../core/model/pods.js';
import { messageOf } from '../core/model/errors.js';
import { ownPattern } from '../core/parse/secrets.js';
import { address, seconds, type SettingsOf, text, wholeNumber, yesOrNo } from '../runtime/setting-types.js';
import { userCause } from './user-causes.js';

const userForm = z.strictObject({
  name: z.string().regex(/^[a-z][a-z0-9_]*$/, 'expected lower-case letters, digits and "_"'),
  says: z.string().min(1).max(500),
  kind: z.string().default('custom'),
  fields: z.record(z.string(), z.union([z.string(), z.number(), z.null()])).default({}),
  examples: z.array(z.string()).min(1, 'expected at least one example line'),
  near_misses: z.array(z.string()).default([]),
});

const maskPattern = text.superRefine((source, context) => {
  try {
    if (ownPattern(source).test('')) context.addIssue('expected a pattern that does not match empty text');
  } catch (error) {
    // The engine's message quotes the pattern, which may be a secret itself.
    context.addIssue(`expected a regular expression (${messageOf(error).split(': ').at(-1)})`);
  }
});

export const ingestSettings = {
  namespace: text
    .refine(
      (value) => /^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/.test(value),
      'expected the name of a Kubernetes namespace',
    )
    .optional()
    .describe('Follow the pods of this namespace'),
  selector: text.optional().describe('Follow only the pods that match this label selector'),
  follow_predictors: yesOrNo
    .default(false)
    .describe(
      'Also follow the [predictors](kubernetes.md#predictors) that the selector leaves out: their start, then only errors',
    ),
  submission_label: text
    .default(DEFAULT_POD_NAMING.submissionLabel)
    .describe("The pod label or annotation that names a pod's submission outright"),
  metadata_labels: z
    .record(z.string(), text)
    .default(DEFAULT_POD_NAMING.metadataLabels)
    .describe('Metadata fields, each with the pod label or annotation that supplies it'),
  max_streams: wholeNumber.default(256).describe('How many logs are followed at once; the rest are polled'),
  pending_limit_s: seconds.default(300).describe('How long a pod may be pending before its timeline says so'),

  from_index: text
    .optional()
    .describe('Follow the logs that a collector writes to these indices, such as `filebeat-*`'),
  from_filter: text.optional().describe('Read only the documents that match this Lucene query'),
  from_since: text
    .optional()
    .describe(
      'Where following an index first starts: a date, a time or an age. By default, at its oldest document',
    ),
  from_late_s: seconds
    .default(900)
    .describe("How far behind a followed index's newest document late ones are looked for"),
  from_elasticsearch: address('http://localhost:9200')
    .optional()
    .describe("The cluster of those indices, if it is not the store's"),
  from_elasticsearch_api_key: text.optional().describe('An API key for that cluster'),
  from_elasticsearch_username: text.optional().describe('A user of that cluster'),
  from_elasticsearch_password: text.optional().describe("That user's password"),
  from_elasticsearch_ca_file: text.optional().describe("The PEM file of that cluster's CA"),

  stage_time_limit_s: seconds
    .default(DEFAULT_FOLD_SETTINGS.stageTimeLimitMs / 1000)
    .describe('How long a stage may be silent before it counts as unfinished'),
  request_timeout_s: seconds
    .default(DEFAULT_FOLD_SETTINGS.requestTimeoutMs / 1000)
    .describe("How long the pipeline's stress checker waits for a response"),
  stage_order: z
    .array(z.array(text).min(1))
    .default([])
    .describe("Runs' stages in order, besides those that are built in or learned"),
  runs: z
    .partialRecord(z.enum(['deploy', 'profile', 'score', 'teardown']), z.array(text).min(1))
    .default({})
    .describe('For [your own pipeline](your-pipeline.md): the stages of each kind of run, in order'),
  mask_patterns: z
    .array(maskPattern)
    .default([])
    .describe('Regular expressions for [secrets of your own](security.md#patterns-of-your-own)'),
  forms: z.array(userForm).default([]).describe('Line forms of your own'),
  causes: z
    .array(userCause)
    .default([])
    .describe('[Causes of failure](causes.md#causes-of-your-own) of your own'),
};

export type IngestSettings = SettingsOf<typeof ingestSettings>;

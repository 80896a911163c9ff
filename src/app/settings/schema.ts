import { z } from 'zod';
import { alertSettings } from '../../alerting/settings.js';
import { DEFAULT_FOLD_SETTINGS } from '../../core/fold/state.js';
import { KIBANA_PATHS, kibanaSettings } from '../../kibana/settings.js';
import { PROBE_PATHS, probeSettings, STRUCTURED_PROBE_SETTINGS } from '../../probing/settings.js';
import {
  address,
  number,
  positive,
  seconds,
  text,
  wholeNumber,
  yesOrNo,
} from '../../runtime/setting-types.js';

export const DEFAULT_DATA_DIR = '.stagewatch';

const indexPrefix = text
  .refine(
    (value) => /^[a-z0-9][a-z0-9_.-]{0,99}$/.test(value),
    'expected lower-case letters, digits, "-", "_" and "."',
  )
  .refine(
    (value) => !/^(?:logs|metrics|traces|synthetics)(?:-|$)/.test(value),
    "Elasticsearch's own templates claim that name",
  );

const token = text.refine(
  (value) => /^[\x21-\x7e]{8,}$/.test(value),
  'expected 8 or more printable characters, without spaces',
);

const userForm = z.strictObject({
  name: z.string().regex(/^[a-z][a-z0-9_]*$/, 'expected lower-case letters, digits and "_"'),
  says: z.string().min(1).max(500),
  kind: z.string().default('custom'),
  fields: z.record(z.string(), z.union([z.string(), z.number(), z.null()])).default({}),
  examples: z.array(z.string()).min(1, 'expected at least one example line'),
  near_misses: z.array(z.string()).default([]),
});

export const settingsSchema = z.strictObject({
  data_dir: text.default(DEFAULT_DATA_DIR).describe('The folder of the embedded store and the journal'),
  elasticsearch: address('http://localhost:9200')
    .optional()
    .describe('The address of Elasticsearch or OpenSearch, to use in place of the embedded store'),
  elasticsearch_cloud_id: text.optional().describe('An Elastic Cloud id, in place of the address'),
  elasticsearch_api_key: text.optional().describe('An API key, in its base64 form'),
  elasticsearch_username: text.optional().describe('For basic authentication'),
  elasticsearch_password: text.optional().describe('For basic authentication'),
  elasticsearch_ca_file: text
    .optional()
    .describe("The PEM file of the CA that signed the server's certificate"),
  index_prefix: indexPrefix.default('stagewatch').describe("The start of every index's name"),
  journal_limit_mb: positive
    .default(1024)
    .describe('How much may wait for Elasticsearch before reading waits too'),
  writer_name: text
    .optional()
    .describe(
      'What a new journal finds its checkpoints by; by default the namespace, the selector and the paths',
    ),
  retention_events_days: positive.optional().describe('Delete events that are older than this'),
  retention_timelines_days: positive
    .optional()
    .describe('Delete timelines, with their facts and alerts, that have been idle for longer than this'),

  host: text.default('127.0.0.1').describe('The address that the service listens on'),
  port: number('a port from 0 to 65535', (value) => Number.isInteger(value) && value >= 0 && value <= 65_535)
    .default(7420)
    .describe('Its port; 0 takes any that is free'),
  public_url: address('https://stagewatch.example.com')
    .optional()
    .describe("The service's address as people reach it, for links and for a proxy's `Host`"),
  read_token: token.optional().describe('The bearer token for queries'),
  write_token: token.optional().describe('The bearer token for pushes, silences and probes'),
  allow_unauthenticated: yesOrNo.default(false).describe('Listen beyond loopback without a token'),
  read_only: yesOrNo.default(false).describe('Only answer queries, as a replica'),
  log_level: z
    .enum(['debug', 'info', 'warn', 'error', 'silent'])
    .default('info')
    .describe("Of the service's own log"),

  namespace: text
    .refine(
      (value) => /^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/.test(value),
      'expected the name of a Kubernetes namespace',
    )
    .optional()
    .describe('Follow the pods of this namespace'),
  selector: text.optional().describe('Follow only the pods that match this label selector'),
  submission_label: text
    .default('submission-id')
    .describe("The pod label or annotation that names a pod's submission outright"),
  metadata_labels: z
    .record(z.string(), text)
    .default({
      developer_uid: 'developer-uid',
      model_repo: 'model-repo',
      model_size: 'model-size',
      gpu: 'gpu',
    })
    .describe('Metadata fields, each with the pod label or annotation that supplies it'),
  max_streams: wholeNumber.default(256).describe('How many logs are followed at once; the rest are polled'),
  pending_limit_s: seconds.default(300).describe('How long a pod may be pending before its timeline says so'),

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
  forms: z.array(userForm).default([]).describe('Line forms of your own'),

  ...alertSettings,
  ...probeSettings,
  ...kibanaSettings,
});

export type Settings = z.infer<typeof settingsSchema>;
export type SettingName = keyof Settings;

/** Settings that a variable gives as YAML or JSON, not as plain text. */
export const STRUCTURED_SETTINGS: SettingName[] = [
  'metadata_labels',
  'stage_order',
  'forms',
  'alert_notifiers',
  'alert_rules',
  ...STRUCTURED_PROBE_SETTINGS,
];

/** In a file, these are relative to it. */
export const PATH_SETTINGS: SettingName[] = [
  'data_dir',
  'elasticsearch_ca_file',
  ...PROBE_PATHS,
  ...KIBANA_PATHS,
];

import { address, positive, type SettingsOf, text } from '../runtime/setting-types.js';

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

export const storageSettings = {
  data_dir: text.default(DEFAULT_DATA_DIR).describe('The folder of the embedded store and the journal'),
  elasticsearch: address('http://localhost:9200')
    .optional()
    .describe('The address of Elasticsearch or OpenSearch, to use in place of the embedded store'),
  elasticsearch_cloud_id: text.optional().describe('An Elastic Cloud id, in place of the address'),
  elasticsearch_api_key: text.optional().describe('An API key, in its base64 form'),
  elasticsearch_username: text.optional().describe('The user, for basic authentication'),
  elasticsearch_password: text.optional().describe("That user's password"),
  elasticsearch_ca_file: text
    .optional()
    .describe("The PEM file of the CA that signed the server's certificate"),
  index_prefix: indexPrefix.default('stagewatch').describe("The start of every index's name"),
  journal_limit_mb: positive
    .default(1024)
    .describe('How much data may wait for Elasticsearch. At this limit, reading pauses'),
  writer_name: text
    .optional()
    .describe(
      'The name under which Elasticsearch keeps the reading positions of this writer. By default it is made of the namespace, the selector and the paths',
    ),
  retention_events_days: positive.optional().describe('Delete events that are older than this'),
  retention_timelines_days: positive
    .optional()
    .describe('Delete timelines, with their facts and alerts, that have been idle for longer than this'),
};

export type StorageSettings = SettingsOf<typeof storageSettings>;

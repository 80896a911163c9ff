import type { Client, estypes } from '@elastic/elasticsearch';
import { StagewatchError } from '../../model/errors.js';
import { FORMAT_VERSION } from '../../model/store.js';
import { statusOf } from './connection.js';
import { TEMPLATE_VERSION, type Indices } from './indices.js';
import { onceStarted } from './starting-shards.js';

interface FormatRecord {
  format: number;
  templates: number;
}

const RECORD_ID = 'format';
/** Above the templates that Elastic's integrations install. */
const TEMPLATE_PRIORITY = 500;

/** What the indices say of themselves; null if there are none yet. Refuses a format that it cannot read. */
export async function readFormat(
  client: Client,
  indices: Indices,
  location: string,
): Promise<FormatRecord | null> {
  const found = await onceStarted(() =>
    client.get<FormatRecord>({ index: indices.meta, id: RECORD_ID }, { ignore: [404] }),
  );
  const record = found._source ?? null;
  if (record === null || record.format === FORMAT_VERSION) return record;
  throw new StagewatchError(
    'bad_input',
    `The indices ${indices.prefix}-* at ${location} have store format ${record.format}, and this stagewatch reads format ${FORMAT_VERSION}. Upgrade stagewatch, or choose another --index-prefix.`,
  );
}

/** Installs the templates and creates the indices, unless the same or newer ones are there. Several writers may race. */
export async function install(client: Client, indices: Indices, location: string): Promise<void> {
  const record = await readFormat(client, indices, location);
  if (record !== null && record.templates >= TEMPLATE_VERSION) return;

  await Promise.all(
    indices.templates.map(async ([pattern, properties]) => {
      const mappings: estypes.MappingTypeMapping = {
        dynamic: false,
        _meta: { format: FORMAT_VERSION },
        properties,
      };
      await client.indices.putIndexTemplate({
        name: pattern.replace(/-\*$/, ''),
        index_patterns: [pattern],
        priority: TEMPLATE_PRIORITY,
        version: TEMPLATE_VERSION,
        template: { mappings },
      });
      // Kibana takes its fields from live indices, and a template does not touch those that exist.
      await createIndex(client, pattern.replace('*', 'undated'));
      if (record !== null) await client.indices.putMapping({ index: pattern, properties });
    }),
  );
  const document: FormatRecord = { format: FORMAT_VERSION, templates: TEMPLATE_VERSION };
  await client.index({ index: indices.meta, id: RECORD_ID, document });
}

async function createIndex(client: Client, index: string): Promise<void> {
  try {
    await client.indices.create({ index });
  } catch (error) {
    if (statusOf(error) !== 400 || !(await client.indices.exists({ index }))) throw error;
    await onceStarted(() => client.get({ index, id: RECORD_ID }, { ignore: [404] }));
  }
}

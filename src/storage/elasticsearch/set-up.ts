import type { Client, estypes } from '@elastic/elasticsearch';
import type { Check } from '../../core/model/check.js';
import { StagewatchError } from '../../core/model/errors.js';
import { FORMAT_VERSION } from '../store.js';
import { statusOf } from './connection.js';
import { type Indices, TEMPLATE_VERSION } from './indices.js';
import { onceStarted } from './starting-shards.js';

interface FormatRecord {
  format: number;
  templates: number;
}

/** The server makes templates and indices one at a time, and other writers' may be ahead in its queue. */
const PATIENTLY = { requestTimeout: 90_000 };
const RECORD_ID = 'format';
/** Above the templates that Elastic's integrations install. */
const TEMPLATE_PRIORITY = 500;
/** Writers refresh as soon as they have caught up. Doing so every second as well would slow an import by a fifth. */
const REFRESH_INTERVAL = '30s';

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
  const isCurrent = record !== null && record.templates >= TEMPLATE_VERSION;
  if (isCurrent && (await staleTemplates(client, indices)).length === 0) return;

  await Promise.all(
    indices.templates.map(async ([pattern, properties]) => {
      const mappings: estypes.MappingTypeMapping = {
        dynamic: false,
        _meta: { format: FORMAT_VERSION },
        properties,
      };
      await client.indices.putIndexTemplate(
        {
          name: templateName(pattern),
          index_patterns: [pattern],
          priority: TEMPLATE_PRIORITY,
          version: TEMPLATE_VERSION,
          template: { mappings, settings: { refresh_interval: REFRESH_INTERVAL } },
        },
        PATIENTLY,
      );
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
    await client.indices.create({ index }, PATIENTLY);
  } catch (error) {
    if (statusOf(error) !== 400 || !(await client.indices.exists({ index }))) throw error;
    await onceStarted(() => client.get({ index, id: RECORD_ID }, { ignore: [404] }));
  }
}

function templateName(pattern: string): string {
  return pattern.replace(/-\*$/, '');
}

async function staleTemplates(client: Client, indices: Indices): Promise<string[]> {
  const found: Partial<estypes.IndicesGetIndexTemplateResponse> = await client.indices.getIndexTemplate(
    { name: `${indices.prefix}-*` },
    { ignore: [403, 404] },
  );
  // A writer whose templates were installed for it may not be allowed to see them.
  if ('status' in found && found.status === 403) return [];
  const versions = new Map(
    found.index_templates?.map(({ name, index_template }) => [name, index_template.version ?? 0]),
  );
  return indices.templates
    .map(([pattern]) => templateName(pattern))
    .filter((name) => (versions.get(name) ?? 0) < TEMPLATE_VERSION);
}

/** Templates that are missing or old, and indices that were made without theirs or take no writes. */
export async function checkSetUp(client: Client, indices: Indices, location: string): Promise<Check[]> {
  const name = 'templates';
  if ((await readFormat(client, indices, location)) === null) {
    return [
      {
        name,
        state: 'warning',
        text: `There are no indices ${indices.prefix}-* yet. The first writer installs them; otherwise check --index-prefix.`,
      },
    ];
  }
  const stale = await staleTemplates(client, indices);
  const existing = await client.indices.get({
    index: indices.templates.map(([pattern]) => pattern),
    ignore_unavailable: true,
  });
  const faults = Object.entries(existing).flatMap(([index, { mappings, settings }]) => {
    const blocks = Object.entries(settings?.index?.blocks ?? {}).filter(
      ([, value]) => String(value) === 'true',
    );
    return [
      ...(mappings?._meta?.format === undefined
        ? [`${index} was made without its template. Reindex it, or delete it and read the logs again.`]
        : []),
      ...blocks.map(
        ([block]) =>
          `${index} has the block "${block}". Free the server's disk, or remove index.blocks.${block}.`,
      ),
    ];
  });
  if (stale.length > 0)
    faults.unshift(
      `The templates ${stale.join(', ')} are missing or old. Start a writer that may manage index templates.`,
    );
  return faults.length === 0
    ? [{ name, state: 'ok', text: `The templates and the indices ${indices.prefix}-* are current.` }]
    : faults.map((text) => ({ name, state: 'failed', text }));
}

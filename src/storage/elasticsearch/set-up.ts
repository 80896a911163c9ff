import type { Client, estypes } from '@elastic/elasticsearch';
import { DIMENSION_NAMES } from '../../core/model/dimensions.js';
import { SECOND } from '../../core/model/units.js';
import type { Check } from '../../core/model/check.js';
import { latestFormat, refuseNewer, type Upgrade } from '../migrations/migration.js';
import { statusOf } from './connection.js';
import type { Indices } from './indices.js';
import { onceStarted } from './starting-shards.js';

export interface Target extends Upgrade {
  client: Client;
  indices: Indices;
  /** For messages: the prefix and the server. */
  name: string;
}

export interface FormatRecord {
  format: number;
  /** Those that every fact has. */
  dimensions: string[];
  upgrading?: boolean;
  /** What must still hold for the record to be replaced. */
  revision?: { if_seq_no: number | undefined; if_primary_term: number | undefined };
}

/** The first release did not record its dimensions. */
const FIRST_DIMENSIONS = ['model_size', 'gpu', 'mkmlizer_version', 'developer', 'day'];
/** The server makes templates and indices one at a time, and other writers' may be ahead in its queue. */
const LONG_TIMEOUT = { requestTimeout: 90 * SECOND };
const RECORD_ID = 'format';
/** Above the templates that Elastic's integrations install. */
const TEMPLATE_PRIORITY = 500;
/** Writers refresh as soon as they have caught up. Doing so every second as well would slow an import by a fifth. */
const REFRESH_INTERVAL = '30s';

/** What the indices say of themselves; null if there are none yet. Refuses a newer format. */
export async function readFormat(target: Target): Promise<FormatRecord | null> {
  const {
    _source,
    _seq_no: if_seq_no,
    _primary_term: if_primary_term,
  } = await onceStarted(() =>
    target.client.get<Pick<FormatRecord, 'format'>>(
      { index: target.indices.meta, id: RECORD_ID },
      { ignore: [404] },
    ),
  );
  if (!_source) return null;
  refuseNewer(_source.format, target, `The indices ${target.name} have`, '--index-prefix');
  return { dimensions: FIRST_DIMENSIONS, ..._source, revision: { if_seq_no, if_primary_term } };
}

export async function saveFormat(
  { client, indices }: Target,
  { revision, ...record }: FormatRecord,
): Promise<FormatRecord> {
  // The first release reads `templates`.
  const document = { ...record, templates: record.format };
  const saved = await client.index({ index: indices.meta, id: RECORD_ID, document, ...revision });
  return { ...record, revision: { if_seq_no: saved._seq_no, if_primary_term: saved._primary_term } };
}

/** Sets up new indices, or puts back templates that were deleted. Several writers may race. */
export async function install(target: Target): Promise<void> {
  const record = await readFormat(target);
  if (record !== null && (await staleTemplates(target)).length === 0) return;
  await installTemplates(target);
  if (record !== null) await updateMappings(target);
  else await saveFormat(target, { format: latestFormat(target), dimensions: DIMENSION_NAMES });
}

export async function installTemplates(target: Target): Promise<void> {
  const { client, indices } = target;
  const format = latestFormat(target);
  await Promise.all(
    indices.templates.map(async ([pattern, properties]) => {
      const mappings = { dynamic: false, _meta: { format }, properties };
      await client.indices.putIndexTemplate(
        {
          name: templateName(pattern),
          index_patterns: [pattern],
          priority: TEMPLATE_PRIORITY,
          version: format,
          template: { mappings, settings: { refresh_interval: REFRESH_INTERVAL } },
        },
        LONG_TIMEOUT,
      );
      // Kibana takes its fields from live indices.
      await createIndex(client, pattern.replace('*', 'undated'));
    }),
  );
}

/** A template does not touch the indices that exist. */
export async function updateMappings({ client, indices }: Target): Promise<void> {
  for (const [index, properties] of indices.templates) await client.indices.putMapping({ index, properties });
}

async function createIndex(client: Client, index: string): Promise<void> {
  try {
    await client.indices.create({ index }, LONG_TIMEOUT);
  } catch (error) {
    if (statusOf(error) !== 400 || !(await client.indices.exists({ index }))) throw error;
    await onceStarted(() => client.get({ index, id: RECORD_ID }, { ignore: [404] }));
  }
}

function templateName(pattern: string): string {
  return pattern.replace(/-\*$/, '');
}

async function staleTemplates(target: Target): Promise<string[]> {
  const { client, indices } = target;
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
    .filter((name) => (versions.get(name) ?? 0) < latestFormat(target));
}

/** Templates that are missing or old, and indices that were made without theirs or take no writes. */
export async function checkSetUp(target: Target): Promise<Check[]> {
  const { client, indices } = target;
  const name = 'templates';
  if ((await readFormat(target)) === null) {
    const text = `There are no indices ${indices.prefix}-* yet. The first writer installs them; otherwise check --index-prefix.`;
    return [{ name, state: 'warning', text }];
  }
  const stale = await staleTemplates(target);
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

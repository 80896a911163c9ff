import type { Client, estypes } from '@elastic/elasticsearch';
import { SECOND } from '../../core/model/units.js';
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

export type NamesInUse = Record<'indices' | 'aliases' | 'closed', string[]>;

/** The first release did not record its dimensions. */
const FIRST_DIMENSIONS = ['model_size', 'gpu', 'mkmlizer_version', 'developer', 'day'];
/** The server makes templates and indices one at a time, and other writers' may be ahead in its queue. */
const LONG_TIMEOUT = { requestTimeout: 90 * SECOND };
const RECORD_ID = 'format';
/** Above the templates that Elastic's integrations install. */
const TEMPLATE_PRIORITY = 500;
/** Writers ask for a refresh when they need one. A refresh every second would slow an import by a fifth. */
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

/** The component templates are in rising precedence. Those named `@custom` are the operator's. */
function componentsOf({ prefix }: Indices, pattern: string): string[] {
  return [`${prefix}@settings`, `${prefix}@custom`, `${templateName(pattern)}@custom`];
}

function templateName(pattern: string): string {
  return pattern.replace(/-\*$/, '');
}

export async function installTemplates(target: Target): Promise<void> {
  const { client, indices } = target;
  const format = latestFormat(target);
  const components = new Set(indices.templates.flatMap(([pattern]) => componentsOf(indices, pattern)));
  await Promise.all([...components].map((name) => createComponent(client, name)));
  await Promise.all(
    indices.templates.map(([pattern, properties]) =>
      client.indices.putIndexTemplate(
        {
          name: templateName(pattern),
          index_patterns: [pattern],
          priority: TEMPLATE_PRIORITY,
          version: format,
          composed_of: componentsOf(indices, pattern),
          template: { mappings: { dynamic: false, _meta: { format }, properties } },
        },
        LONG_TIMEOUT,
      ),
    ),
  );
}

/** OpenSearch cannot pass over a missing component, so the operator's are made empty. None is ever overwritten. */
async function createComponent(client: Client, name: string): Promise<void> {
  const settings = name.endsWith('@custom') ? {} : { refresh_interval: REFRESH_INTERVAL };
  try {
    await client.cluster.putComponentTemplate({ name, create: true, template: { settings } }, LONG_TIMEOUT);
  } catch (error) {
    if (statusOf(error) !== 400 || !(await client.cluster.existsComponentTemplate({ name }))) throw error;
  }
}

/** A template does not touch the indices that exist. */
export async function updateMappings({ client, indices }: Target): Promise<void> {
  for (const [index, properties] of indices.templates)
    await client.indices.putMapping({ index, properties, ignore_unavailable: true, allow_no_indices: true });
}

export async function createIndex(client: Client, index: string): Promise<void> {
  try {
    await client.indices.create({ index }, LONG_TIMEOUT);
  } catch (error) {
    if (statusOf(error) !== 400 || !(await client.indices.exists({ index }))) throw error;
    await onceStarted(() => client.get({ index, id: RECORD_ID }, { ignore: [404] }));
  }
}

export async function addAliases(client: Client, aliases: Indices['aliases']): Promise<void> {
  await client.indices.updateAliases({ actions: aliases.map((add) => ({ add })) }, LONG_TIMEOUT);
}

/** Null if we may not see them, as when they were installed for us. */
export async function staleTemplates(target: Target): Promise<string[] | null> {
  const { client, indices } = target;
  const found: Partial<estypes.IndicesGetIndexTemplateResponse> = await client.indices.getIndexTemplate(
    { name: `${indices.prefix}-*` },
    { ignore: [403, 404] },
  );
  if ('status' in found && found.status === 403) return null;
  const versions = new Map(
    found.index_templates?.map(({ name, index_template }) => [name, index_template.version ?? 0]),
  );
  return indices.templates
    .map(([pattern]) => templateName(pattern))
    .filter((name) => (versions.get(name) ?? 0) < latestFormat(target));
}

/** The names of our indices and aliases, and which of the indices are closed. */
export async function namesInUse(client: Client, { prefix }: Indices): Promise<NamesInUse> {
  const found = await client.indices.resolveIndex({ name: `${prefix}-*`, expand_wildcards: 'all' });
  const nameOf = ({ name }: { name: string }): string => name;
  return {
    indices: found.indices.map(nameOf),
    aliases: found.aliases.map(nameOf),
    closed: found.indices.filter(({ attributes }) => attributes.includes('closed')).map(nameOf),
  };
}

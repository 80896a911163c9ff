import type { Check } from '../../core/model/check.js';
import { statusOf } from './connection.js';
import { lostTimelines } from './install.js';
import { blocksOf } from './retention.js';
import { namesInUse, readFormat, staleTemplates, type Target } from './set-up.js';

const name = 'templates';
const failed = (text: string): Check => ({ name, state: 'failed', text });
const warning = (text: string): Check => ({ name, state: 'warning', text });

/** Templates that are missing or old, and indices that are missing, closed, blocked or made without their template. */
export async function checkSetUp(target: Target): Promise<Check[]> {
  const { prefix } = target.indices;
  if ((await readFormat(target)) === null)
    return [
      warning(
        `There are no indices ${prefix}-* yet. The first writer installs them; otherwise check --index-prefix.`,
      ),
    ];
  const findings = [
    ...(await checkTemplates(target)),
    ...(await checkIndices(target).catch(unlessForbidden)),
  ];
  return findings.length > 0
    ? findings
    : [{ name, state: 'ok', text: `The templates and the indices ${prefix}-* are current.` }];
}

function unlessForbidden(error: unknown): Check[] {
  if (statusOf(error) !== 403) throw error;
  return [warning('The indices were not checked. That takes the privilege view_index_metadata on them.')];
}

async function checkTemplates(target: Target): Promise<Check[]> {
  const stale = await staleTemplates(target);
  if (stale === null)
    return [
      warning('The templates were not checked. That takes the cluster privilege manage_index_templates.'),
    ];
  if (stale.length === 0) return [];
  return [
    failed(
      `The templates ${stale.join(', ')} are missing or old. Start a writer that may manage index templates.`,
    ),
  ];
}

async function checkIndices({ client, indices }: Target): Promise<Check[]> {
  const inUse = await namesInUse(client, indices);
  const existing = await client.indices.get({
    index: indices.templates.map(([pattern]) => pattern),
    expand_wildcards: ['open', 'closed'],
    ignore_unavailable: true,
  });
  const isMissing = (index: string): boolean =>
    !inUse.indices.includes(index) && !inUse.aliases.includes(index);
  const lacksAlias = (own: string): boolean =>
    indices.aliases.some(({ alias, index }) => index === own && isMissing(alias));
  const isMonth = (index: string): boolean => index.startsWith(indices.allEvents.slice(0, -1));
  const isOurs = (index: string): boolean =>
    isMonth(index) || indices.templates.some(([pattern]) => pattern === index);

  const findings = [
    isMissing(indices.submissionRecords) && failed(lostTimelines(indices)),
    lacksAlias(indices.facts) &&
      failed(
        `The index ${indices.facts} or one of its aliases is missing. Start a writer, which fills it again from the timelines.`,
      ),
    lacksAlias(indices.records) &&
      failed(
        `The index ${indices.records} or one of its aliases is missing. Restore it from a snapshot, or start a writer, which makes it again without the old alerts, silences and probes.`,
      ),
    ...inUse.closed
      .filter(isOurs)
      .map((index) => failed(`The index ${index} is closed. Open it with POST /${index}/_open.`)),
    ...Object.entries(existing).flatMap(([index, state]) => [
      state.mappings?._meta?.format === undefined &&
        failed(
          `${index} was made without its template. Put settings of your own in ${indices.prefix}@custom, and remove any template that outranks ours. Then reindex it, or delete it and read the logs again.`,
        ),
      ...blocksOf(state).map((block) =>
        // The server itself sets this last block, when its disk is full.
        isMonth(index) && block !== 'read_only_allow_delete'
          ? warning(
              `${index} has index.blocks.${block}, so late lines for it are set aside. \`stagewatch refused\` lists them.`,
            )
          : failed(
              `${index} has the block "${block}". Free the server's disk, or remove index.blocks.${block}.`,
            ),
      ),
    ]),
  ];
  return findings.filter((finding) => finding !== false);
}

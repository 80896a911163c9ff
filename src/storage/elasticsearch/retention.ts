import type { Client, estypes } from '@elastic/elasticsearch';
import type { Cutoffs } from '../store.js';
import { LONG_DELETE } from './connection.js';
import { documentId, type Indices } from './indices.js';
import { allOf, anyOf, type Query, SORT_TIME } from './queries.js';

const KEYS_PER_ROUND = 200;
const EVENTS_PER_ROUND = 50_000;

/** Deletes by query, since OpenSearch has no ILM and a month's index holds events of different ages. */
export async function expire(
  client: Client,
  indices: Indices,
  { events, timelines }: Cutoffs,
): Promise<void> {
  const remove = async (index: string, query: Query, max_docs?: number): Promise<number> => {
    const request = {
      index,
      query,
      max_docs,
      conflicts: 'proceed',
      refresh: true,
      ignore_unavailable: true,
    } as const;
    return (await client.deleteByQuery(request, LONG_DELETE)).deleted ?? 0;
  };

  if (events !== undefined) {
    const undated = allOf({ term: { [SORT_TIME]: 0 } }, before('event.ingested', events));
    const old = anyOf(before('@timestamp', events), undated);
    for (const index of await unblocked(client, indices.allEvents))
      while ((await remove(index, old, EVENTS_PER_ROUND)) === EVENTS_PER_ROUND);
  }
  if (timelines === undefined) return;

  const isIdle = { range: { active: { lt: timelines } } };
  await client.indices.refresh({ index: indices.submissionRecords, ignore_unavailable: true });
  for (let isMore = true; isMore;) {
    const { hits } = await client.search<{ key: string }>({
      index: indices.submissionRecords,
      query: isIdle,
      size: KEYS_PER_ROUND,
      _source: ['key'],
      ignore_unavailable: true,
    });
    const keys = hits.hits.flatMap((hit) => hit._source?.key ?? []);
    if (keys.length === 0) break;
    // Facts first, so that a round that is cut short is found again.
    await remove(indices.facts, anyOf(...keys.map((key) => ({ prefix: { 'event.id': `${key}/` } }))));
    isMore =
      (await remove(indices.submissionRecords, allOf({ ids: { values: keys.map(documentId) } }, isIdle))) > 0;
  }
  const inForce = { terms: { 'stagewatch.state': ['firing', 'active'] } };
  await remove(indices.records, { bool: { filter: before('@timestamp', timelines), must_not: inForce } });
}

/** A month that a life cycle has made read-only is left for that life cycle to delete. */
async function unblocked(client: Client, index: string): Promise<string[]> {
  const found = Object.entries(await client.indices.getSettings({ index, expand_wildcards: 'open' }));
  return found.filter(([, state]) => blocksOf(state).length === 0).map(([name]) => name);
}

export function blocksOf({ settings }: estypes.IndicesIndexState): string[] {
  const blocks = Object.entries(settings?.index?.blocks ?? {});
  return blocks.filter(([, value]) => String(value) === 'true').map(([block]) => block);
}

function before(field: string, epochMs: number): Query {
  return { range: { [field]: { lt: Math.floor(epochMs), format: 'epoch_millis' } } };
}

import type { Client, estypes } from '@elastic/elasticsearch';
import { StagewatchError } from '../../core/model/errors.js';
import { operation, sendBulk } from './bulk.js';

export interface Found<Source> {
  id: string;
  version: number;
  source: Source;
}

/** Writes something for each fact or record in an index. One that conflicts with what is there is left out. */
export async function copyDocuments<Source>(
  client: Client,
  index: string,
  writeOf: (found: Found<Source>) => [action: estypes.BulkOperationContainer, document: object],
  size = 2000,
): Promise<void> {
  await client.indices.refresh({ index, ignore_unavailable: true });
  for (let search_after: estypes.SortResults | undefined = ['']; search_after !== undefined;) {
    const { hits }: estypes.SearchResponse<Source> = await client.search({
      index,
      sort: 'event.id',
      search_after,
      size,
      version: true,
      allow_partial_search_results: false,
    });
    const operations = hits.hits.map(({ _id: id = '', _version: version = 0, _source }) =>
      operation({}, ...writeOf({ id, version, source: _source as Source })),
    );
    const [refusal] = (await sendBulk(client, operations)).refusals;
    if (refusal)
      throw new StagewatchError('unavailable', `Elasticsearch refused ${refusal.id}: ${refusal.reason}.`);
    search_after = hits.hits.at(-1)?.sort;
  }
}

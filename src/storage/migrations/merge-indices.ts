import { RECORD_KINDS } from '../../core/model/records.js';
import type { Migration } from './migration.js';

/** A checkpoint can hold megabytes. */
const RECORDS_AT_ONCE = 100;

/** Earlier formats had an index for each kind of fact and record. Each becomes an alias, so installed dashboards keep working. */
export const mergeIndices: Migration = {
  format: 3,
  does: 'moving facts into one index and records into another, behind aliases with the old names',
  async elasticsearch(client, indices) {
    // Imported here, so that opening the embedded store does not load the client.
    const { copyDocuments } = await import('../elasticsearch/copy.js');
    const { recordId } = await import('../elasticsearch/indices.js');
    const { createIndex, namesInUse } = await import('../elasticsearch/set-up.js');
    const inUse = await namesInUse(client, indices);

    for (const add of indices.aliases) {
      const { alias: old, index: _index } = add;
      const kind = RECORD_KINDS.find((each) => indices.ofRecord(each) === old);
      if (inUse.indices.includes(old)) {
        await createIndex(client, _index);
        await copyDocuments<object>(
          client,
          old,
          ({ id, version, source }) => [
            { index: { _index, _id: kind ? recordId(kind, id) : id, version, version_type: 'external' } },
            source,
          ],
          kind && RECORDS_AT_ONCE,
        );
        await client.indices.refresh({ index: _index });
        // One atomic change, so that the name never stands for nothing.
        await client.indices.updateAliases({ actions: [{ add }, { remove_index: { index: old } }] });
      }
      await client.indices.deleteIndexTemplate({ name: old }, { ignore: [404] });
    }
  },
};

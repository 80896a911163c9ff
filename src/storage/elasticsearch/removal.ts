import type { Client } from '@elastic/elasticsearch';
import type { Clock } from '../../runtime/clock.js';
import type { Removed } from '../store.js';
import { LONG_DELETE } from './connection.js';
import type { Indices } from './indices.js';
import type { Query } from './queries.js';

const TOMBSTONE_LIFE = 'index.gc_deletes';
/** The server reads its clock five times a second. */
const SERVER_TICK_MS = 400;

/** The submission's record goes last, so that a removal that is cut short can be asked for again. */
export async function removeSubmission(
  client: Client,
  indices: Indices,
  key: string,
  clock: Clock,
): Promise<Removed> {
  const remove = async (index: string, query: Query): Promise<number> => {
    const request = { index, query, refresh: true };
    return (await client.deleteByQuery(request, LONG_DELETE)).deleted ?? 0;
  };
  const versioned = [indices.allEvents, indices.facts, indices.records];
  await client.indices.refresh({ index: [...versioned, indices.submissionRecords] });
  const own = { term: { 'submission.key': key } };
  const removed = {
    events: await remove(indices.allEvents, own),
    alerts: await remove(indices.ofRecord('alert'), own),
    probes: await remove(indices.ofRecord('probe'), own),
  };
  await remove(indices.facts, own);
  await remove(indices.submissionRecords, { term: { key } });
  await dropTombstones(client, versioned, clock);
  return removed;
}

/** For a minute the server remembers a deleted document's version, and would drop the same log if it were read again. */
async function dropTombstones(client: Client, index: string[], clock: Clock): Promise<void> {
  const before = Object.entries(await client.indices.getSettings({ index }));
  await client.indices.putSettings({ index, settings: { [TOMBSTONE_LIFE]: 0 } });
  try {
    await clock.sleep(SERVER_TICK_MS);
    await client.indices.refresh({ index });
  } finally {
    for (const [name, { settings }] of before) {
      const life = settings?.index?.gc_deletes ?? null;
      await client.indices.putSettings({ index: name, settings: { [TOMBSTONE_LIFE]: life } });
    }
  }
}

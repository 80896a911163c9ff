import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, test } from '@jest/globals';
import { ElasticsearchStore } from '../../src/storage/elasticsearch/store.js';
import { thawIndices } from '../released/freezing.js';
import { search, SEARCH_URL, uniqueName } from '../support/rig.js';

const stores = [];
afterAll(() => Promise.all(stores.map((store) => store.close())));

/** The lease lasts 2 s by this clock. */
const fastClock = {
  now: () => Date.now(),
  sleep: (ms, signal) => sleep(ms / 10, undefined, { signal }).catch(() => {}),
};

async function releasedIndices() {
  const [indexPrefix, told] = [uniqueName(), []];
  await thawIndices('test/released/format-1/elasticsearch.ndjson', SEARCH_URL, indexPrefix, '/logs');
  const open = (migrations) => {
    const upgrade = { ...(migrations && { migrations }), tell: (line) => told.push(line) };
    stores.push(new ElasticsearchStore({ url: SEARCH_URL, indexPrefix }, upgrade, fastClock));
    return stores.at(-1);
  };
  return { indexPrefix, told, open };
}

test('one writer upgrades at a time, another takes over from one that died, and a replica waits', async () => {
  const { indexPrefix, told, open } = await releasedIndices();
  const runs = [];
  const step = (format, work) => ({
    format,
    does: 'a step',
    elasticsearch: () => (runs.push(format), work()),
  });
  // The last step outlasts the lease, which must be renewed.
  const migrations = [step(2, () => sleep(0)), step(3, () => sleep(5000))];

  const replica = open(migrations);
  await expect(replica.submissionKeys({})).rejects.toThrow(/older store format 1. Start a writer/);
  // A writer that fails here leaves what a killed one leaves.
  const dying = open([migrations[0], step(3, () => Promise.reject(new Error('killed')))]);
  await expect(dying.prepare()).rejects.toThrow('killed');
  await expect(replica.submissionKeys({})).rejects.toThrow(/older store format 2/);

  await Promise.all([1, 2, 3].map(() => open(migrations).prepare()));
  expect(runs).toEqual([2, 3, 3]);
  expect(told).toContain(`Upgrading ${indexPrefix}-* at ${SEARCH_URL} to format 3: a step.`);
  expect(await replica.submissionKeys({})).toContain('delivered-v1');
  expect(await replica.checkSetUp()).toMatchObject([{ state: 'ok' }]);
  await expect(open([]).prepare()).rejects.toThrow(/have store format 3, and this stagewatch reads format 1/);
});

test('indices from before a dimension get its mapping and its values', async () => {
  const { indexPrefix, open } = await releasedIndices();
  const index = `${indexPrefix}-stages`;
  const { hits } = await search('GET', `/${index}/_search?size=1000&version=true`);
  const { mappings } = (await search('GET', `/${index}`))[index];
  delete mappings.properties.submission.properties.gpu;
  await search('DELETE', `/${index}`);
  await search('DELETE', `/_index_template/${index}`);
  await search('PUT', `/${index}`, { mappings });
  for (const { _id, _version, _source } of hits.hits) {
    const path = `/${index}/_doc/${encodeURIComponent(_id)}?version=${_version}&version_type=external&refresh`;
    await search('PUT', path, { ..._source, submission: { ..._source.submission, gpu: undefined } });
  }
  await search('PUT', `/${indexPrefix}-meta/_doc/format`, { format: 1, templates: 1, dimensions: ['day'] });

  const store = open();
  await store.prepare();
  const tallies = await store.stageTallies({ stage: 'MKMLizer', gpu: 'NVIDIA L40S' }, 'gpu');
  expect(tallies).toMatchObject([{ group: 'NVIDIA L40S', duration_s: 109.3, count: 1 }]);
});

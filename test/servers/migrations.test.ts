import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, test } from '@jest/globals';
import { Indices } from '../../src/storage/elasticsearch/indices.js';
import { ElasticsearchStore } from '../../src/storage/elasticsearch/store.js';
import { DEFAULT_UPGRADE } from '../../src/storage/migrations/index.js';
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
  const { migrations: real } = DEFAULT_UPGRADE;
  const [latest, quick, slow] = [1, 2, 3].map((more) => real.length + more);
  const migrations = [...real, step(quick, () => sleep(0)), step(slow, () => sleep(5000))];

  const replica = open(migrations);
  await expect(replica.submissionKeys({})).rejects.toThrow(/older store format 1. Start a writer/);
  // A writer that fails here leaves what a killed one leaves.
  const dying = open([...migrations.slice(0, -1), step(slow, () => Promise.reject(new Error('killed')))]);
  await expect(dying.prepare()).rejects.toThrow('killed');
  await expect(replica.submissionKeys({})).rejects.toThrow(`older store format ${quick}`);

  await Promise.all([1, 2, 3].map(() => open(migrations).prepare()));
  expect(runs).toEqual([quick, slow, slow]);
  expect(told).toContain(`Upgrading ${indexPrefix}-* at ${SEARCH_URL} to format ${slow}: a step.`);
  expect(await replica.submissionKeys({})).toContain('delivered-v1');
  expect(await replica.checkSetUp()).toMatchObject([{ state: 'ok' }]);
  await expect(open().prepare()).rejects.toThrow(
    `have store format ${slow}, and this stagewatch reads format ${latest}`,
  );
});

test('what the release kept in an index of each kind is found under the same name, even after a kill', async () => {
  const { indexPrefix, open } = await releasedIndices();
  const indices = new Indices(indexPrefix);
  const holdings = () =>
    Promise.all(
      indices.aliases.map(async ({ alias }) => {
        const { hits } = await search('GET', `/${alias}/_search?size=1000&version=true&sort=event.id`);
        return hits.hits.map(({ _version, _source }) => [alias, _version, _source.event.id]);
      }),
    );
  const before = await holdings();
  expect(before.flat().length).toBeGreaterThan(50);

  // The block stops the move at a later kind, where a kill could.
  await search('PUT', `/${indexPrefix}-alerts/_settings`, { 'index.blocks.read': true });
  await expect(open().prepare()).rejects.toThrow(/-alerts/);
  await search('PUT', `/${indexPrefix}-alerts/_settings`, { 'index.blocks.read': null });
  await open().prepare();

  expect((await holdings()).flat()).toEqual(expect.arrayContaining(before.flat()));
  const names = Object.keys(await search('GET', `/${indexPrefix}-*/_alias`));
  expect(names.filter((name) => !name.includes('-events-'))).toHaveLength(4);
  expect((await search('GET', `/_index_template/${indexPrefix}-*`)).index_templates).toHaveLength(5);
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

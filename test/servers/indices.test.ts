import { afterAll, expect, test } from '@jest/globals';
import { MINUTE } from '../../src/core/model/units.js';
import { ElasticsearchStore } from '../../src/storage/elasticsearch/store.js';
import { ask, stagewatch } from '../support/processes.js';
import { startProxy } from '../support/proxy.js';
import { batchOf } from '../support/read.js';
import { search, SEARCH_URL, uniqueName } from '../support/rig.js';
import { converted } from '../support/scripts.js';
import { expectToMaskWhatIsStored, SECRET } from '../support/stored-secrets.js';

// What operators and life cycles do to our indices.

const stores = [];
afterAll(() => Promise.all(stores.map((store) => store.close())));

function open(indexPrefix, url = SEARCH_URL) {
  const told = [];
  stores.push(new ElasticsearchStore({ url, indexPrefix }, { tell: (line) => told.push(line) }));
  return Object.assign(stores.at(-1), { told });
}

async function written(store, text) {
  const refusals = await store.write(batchOf(text));
  await store.refresh();
  return refusals;
}

const lineIn = (month, text) => `2026-${month}-02T10:00:00Z ${text}`;
const messages = async (store) => (await store.events({}, { limit: 100 })).map(({ message }) => message);
const findings = async (store) => (await store.checkSetUp()).map(({ state, text }) => `${state}: ${text}`);

test.concurrent(
  "an operator's settings reach new indices beside our mappings, and are never overwritten",
  async () => {
    const prefix = uniqueName();
    const custom = (name, settings) =>
      search('PUT', `/_component_template/${name}@custom`, { template: { settings } });
    await custom(prefix, { number_of_replicas: 0, refresh_interval: '7s' });
    await open(prefix).prepare();
    await custom(`${prefix}-events`, { default_pipeline: prefix });
    const store = open(prefix);
    await search('DELETE', `/_index_template/${prefix}-events`);

    await expect(written(store, lineIn('03', 'early'))).rejects.toThrow(/Create that ingest pipeline/);
    await search('PUT', `/_ingest/pipeline/${prefix}`, { processors: [] });
    await written(store, lineIn('03', 'early'));

    const indices = await search('GET', `/${prefix}-*`);
    expect(Object.keys(indices)).toHaveLength(6);
    for (const { settings } of Object.values(indices))
      expect(settings.index).toMatchObject({ number_of_replicas: '0', refresh_interval: '7s' });
    expect(indices[`${prefix}-events-2026.03`].settings.index.default_pipeline).toBe(prefix);
    expect([await messages(store), await findings(store)]).toEqual([
      ['early'],
      [expect.stringMatching(/^ok/)],
    ]);
  },
);

test.concurrent(
  'a month that is read-only or closed holds up no other, and a full disk holds up all',
  async () => {
    const prefix = uniqueName();
    const [store, march] = [open(prefix), `${prefix}-events-2026.03`];
    await written(store, lineIn('03', 'early'));
    const block = (name, value) => search('PUT', `/${march}/_settings`, { [`index.blocks.${name}`]: value });
    const late = (text) => `${lineIn('03', `late ${text}`)}\n${lineIn('04', text)}`;

    for (const name of ['write', 'read_only']) {
      await block(name, true);
      const fresh = open(prefix);
      expect(await written(fresh, late(name))).toMatchObject([
        { reason: expect.stringContaining(`[${march}] blocked by`), batch: { events: [{}] } },
      ]);
      expect(await messages(fresh)).toContain(name);
      expect(await findings(fresh)).toEqual([expect.stringMatching(/^warning: .*set aside/)]);
      await fresh.expire({ events: Date.parse('2026-05-01') });
      expect(await messages(fresh)).toEqual(['early']);
      await block(name, null);
    }

    await search('POST', `/${march}/_close`);
    expect(await written(open(prefix), late('closed'))).toMatchObject([
      { reason: `400 index [${march}] is closed` },
    ]);
    await expect(messages(store)).rejects.toThrow(`The index ${march} is closed`);
    expect(await findings(store)).toEqual([expect.stringContaining(`failed: The index ${march} is closed`)]);
    await search('POST', `/${march}/_open`);

    const full = await startProxy(SEARCH_URL);
    const error = { type: 'cluster_block_exception', reason: `index [${march}] blocked by: [disk usage]` };
    full.handle = ({ request, pass, reply }) =>
      request.url.includes('_bulk') ? reply(200, { items: [{ index: { status: 429, error } }] }) : pass();
    await expect(written(open(prefix, full.url), lineIn('03', 'full'))).rejects.toThrow(/disk usage/);
  },
);

test.concurrent('a name of any length gets its timeline, and expires', async () => {
  const store = open(uniqueName());
  const names = ['a'.repeat(500), 'b'.repeat(520), 'c'.repeat(980)].map((name) => `${name}-v1`);
  for (const name of names) expect(await written(store, converted(name, 9))).toEqual([]);

  const keys = await store.submissionKeys({});
  expect(keys.map((key) => key[0]).sort()).toEqual(['a', 'b', 'c']);
  for (const key of keys) expect(await store.submissionRecord(key)).toMatchObject({ key });
  await store.expire({ timelines: Date.now() + 1e6 * MINUTE });
  expect([await store.submissionKeys({}), await store.submissionRecordsAfter('', 9)]).toEqual([[], []]);
});

test.concurrent('only what was written is refreshed', async () => {
  const [prefix, proxy, refreshed] = [uniqueName(), await startProxy(SEARCH_URL), []];
  const store = open(prefix, proxy.url);
  await written(store, lineIn('03', 'early'));
  proxy.handle = ({ request, pass }) => (
    refreshed.push(...(/^\/(.*)\/_refresh/.exec(request.url)?.slice(1) ?? [])),
    pass()
  );
  await written(store, lineIn('04', 'later'));
  await store.refresh();
  expect(refreshed).toEqual([`${prefix}-events-2026.04`]);
});

test.concurrent('without the privilege to see indices, the doctor says what it left out', async () => {
  const [prefix, proxy] = [uniqueName(), await startProxy(SEARCH_URL)];
  await open(prefix).prepare();
  proxy.handle = ({ request, pass, reply }) =>
    /_doc|_search|^\/$/.test(request.url)
      ? pass()
      : reply(403, { error: { type: 'security_exception' }, status: 403 });
  expect(await findings(open(prefix, proxy.url))).toEqual([
    expect.stringMatching(/^warning: .*manage_index_templates/),
    expect.stringMatching(/^warning: .*view_index_metadata/),
  ]);
});

test.concurrent(
  'a closed or deleted index is an error that names it, and what can be rebuilt is',
  async () => {
    const prefix = uniqueName();
    const [store, flags] = [open(prefix), ['--elasticsearch', SEARCH_URL, '--index-prefix', prefix]];
    const failed = (reason) => `Failed to get response for submission acme_v1: ${reason}`;
    for (const text of [converted('acme-v1', 9), failed('one'), failed('two')]) await written(store, text);
    const queries = {
      facts: (reader) => reader.submissions({}, { limit: 1 }),
      records: (reader) => reader.recordsById('alert', ['a']),
      dossiers: (reader) => reader.submissionRecord('acme-v1'),
    };
    for (const [name, query] of Object.entries(queries)) {
      await search('POST', `/${prefix}-${name}/_close`);
      await expect(query(open(prefix))).rejects.toThrow(new RegExp(`The index ${prefix}-\\w+ is closed`));
      expect(await findings(store)).toEqual([
        expect.stringContaining(`failed: The index ${prefix}-${name} is closed`),
      ]);
      await search('POST', `/${prefix}-${name}/_open`);
    }

    await search('DELETE', `/${prefix}-facts,${prefix}-records`);
    await expect(queries.facts(open(prefix))).rejects.toThrow(`The index ${prefix}-submissions is missing`);
    expect(await findings(store)).toEqual(
      ['facts', 'records'].map((name) => expect.stringContaining(`failed: The index ${prefix}-${name}`)),
    );
    await expect(written(store, converted('other-v1', 9))).rejects.toThrow(/is missing/);
    await store.prepare();
    expect(store.told).toEqual(
      ['facts', 'records'].map((name) => expect.stringContaining(`${prefix}-${name} is gone`)),
    );
    expect((await store.submissionKeys({})).sort()).toEqual(['acme-v1', 'other-v1']);

    const before = await ask(['timeline', 'acme-v1', ...flags]);
    await search('DELETE', `/${prefix}-dossiers`);
    await expect(store.write({ ...batchOf(failed('three')), events: [] })).rejects.toThrow(
      `${prefix}-dossiers is missing`,
    );
    await expect(store.prepare()).rejects.toThrow(/stagewatch reprocess/);
    expect(await stagewatch(['doctor', ...flags])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('stagewatch reprocess'),
    });
    await ask(['reprocess', ...flags]);
    expect(await ask(['timeline', 'acme-v1', ...flags])).toEqual(before);
    await written(store, failed('four'));
    const listed = await store.submissions({ search: 'acme' }, { limit: 1 });
    expect(listed).toEqual([(await ask(['timeline', 'acme-v1', ...flags])).submission]);
  },
);

test('at the shard limit a new month waits, and the message names the setting', async () => {
  const prefix = uniqueName();
  const store = open(prefix);
  await store.prepare();
  const limit = (shards) =>
    search('PUT', '/_cluster/settings', { transient: { 'cluster.max_shards_per_node': shards } });
  await limit(1);
  try {
    await expect(written(store, lineIn('03', 'early'))).rejects.toMatchObject({
      fault: 'unavailable',
      message: expect.stringContaining('cluster.max_shards_per_node'),
    });
    const flags = ['--elasticsearch', SEARCH_URL, '--index-prefix', prefix];
    expect(await stagewatch(['ingest', ...flags], { input: lineIn('04', 'later') })).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('cluster.max_shards_per_node'),
    });
  } finally {
    await limit(null);
  }
  expect(await written(store, lineIn('03', 'early'))).toEqual([]);
});

test('mask leaves no secret in any document', async () => {
  const prefix = uniqueName();
  await expectToMaskWhatIsStored(['--elasticsearch', SEARCH_URL, '--index-prefix', prefix]);
  const documents = JSON.stringify(await search('GET', `/${prefix}-*/_search?size=1000`));
  expect([documents.includes('[masked]'), documents.includes(SECRET)]).toEqual([true, false]);
});

test.concurrent(
  'a line writes only the facts that it changes, and a new writer writes them all',
  async () => {
    const prefix = uniqueName();
    const steps = Array.from(
      { length: 8 },
      (_, at) => `Running pipeline stage S${at}\nPipeline stage S${at} completed in 1.00s\n`,
    );
    const text = converted('a-v1', 9) + steps.join('');
    const failure = (count) =>
      "Failed to get response for submission a_v1: ('http://a-v1.invalid/', 'timeout')\n".repeat(count);
    const writes = async () =>
      (await search('GET', `/${prefix}-facts/_stats/indexing`))._all.primaries.indexing.index_total;
    const facts = async () =>
      (await search('GET', `/${prefix}-facts/_search?size=100&sort=event.id`)).hits.hits.map(
        ({ _source }) => ({
          ..._source,
          event: { ..._source.event, ingested: null },
        }),
      );
    const store = open(prefix);
    await written(store, text + failure(1));
    const first = await writes();
    await written(store, text + failure(2));
    const [second, afterChanges] = [await writes(), await facts()];
    expect([first > 10, second - first <= 3]).toEqual([true, true]);

    await written(open(prefix), text + failure(2));
    expect([(await writes()) - second > 7, await facts()]).toEqual([true, afterChanges]);
  },
);

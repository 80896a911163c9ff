import { json } from 'node:stream/consumers';
import { describe, expect, test } from '@jest/globals';
import { ElasticsearchStore } from '../../src/storage/elasticsearch/store.js';
import { describeFleet } from '../contract/fleet.js';
import { describeLongHistory } from '../contract/long-history.js';
import { describeStore } from '../contract/store-contract.js';
import { selfSigned } from '../support/certificate.js';
import { example, expectTimeline, logOf } from '../support/expected.js';
import { ask, eventually, serve, stagewatch, temporaryFolder } from '../support/processes.js';
import { startProxy } from '../support/proxy.js';
import { batchOf } from '../support/read.js';
import { search, SEARCH_URL, uniqueName } from '../support/servers.js';

const createStore = () => new ElasticsearchStore({ url: SEARCH_URL, indexPrefix: uniqueName() });
describeStore(createStore);
describeLongHistory(createStore);
describeFleet(createStore);

const { id, path, text, expected } = example('healthy');
const storeAt = (url, prefix = uniqueName()) => ['--elasticsearch', url, '--index-prefix', prefix];
const hitsIn = async (index) =>
  (await search('POST', `/${index}/_search`, { size: 5000, version: true })).hits.hits;

describe('what Kibana sees', () => {
  const prefix = uniqueName();
  const store = storeAt(SEARCH_URL, prefix);

  test('facts carry ECS fields, and gain what panels slice by once a header is read', async () => {
    const converter = async () =>
      (await hitsIn(`${prefix}-stages`)).filter(({ _source }) => _source.stage.name === 'MKMLizer');
    const { duration_s } = expected.runs[0].stages[0];

    await ask(['ingest', ...store], { input: logOf(text) });
    expect(await converter()).toMatchObject([
      { _id: 'acme-otter-8b-4410-v2/stage/MKMLizer/1', _source: { submission: { model_size: 'unknown' } } },
    ]);
    await ask(['ingest', path, ...store]);
    expect(await converter()).toMatchObject([
      {
        _source: {
          '@timestamp': '2026-02-09T08:12:40.000Z',
          event: { duration: Math.round(duration_s * 1e9), outcome: 'success' },
          submission: { model_size: '8B', gpu: 'NVIDIA L40S' },
        },
      },
    ]);
  });

  test('ingesting again rewrites no document, and only observed times partition events', async () => {
    await ask(['ingest', 'examples', ...store]);
    const everything = async () => {
      await search('POST', `/${prefix}-*/_refresh`);
      return (await hitsIn(`${prefix}-*`))
        .map(({ _index, _id, _version, _source }) => JSON.stringify([_index, _id, _version, _source]))
        .sort();
    };
    const before = await everything();
    await ask(['ingest', 'examples', ...store]);

    expect(await everything()).toEqual(before);
    expect(Object.keys(await search('GET', `/${prefix}-events-*`)).sort()).toEqual([
      `${prefix}-events-2026.02`,
      `${prefix}-events-2026.03`,
      `${prefix}-events-undated`,
    ]);
  });

  test('another format is refused by name, by readers, writers and the service', async () => {
    await search('PUT', `/${prefix}-meta/_doc/format`, { format: 9, templates: 1 });
    for (const command of [
      ['stages'],
      ['ingest', path],
      ['serve', '--port', '0', '--data-dir', temporaryFolder()],
    ]) {
      expect(await stagewatch([...command, ...store])).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('have store format 9'),
      });
    }
  });
});

test('writers that race for one submission lose nothing', async () => {
  const indexPrefix = uniqueName();
  const stores = Array.from({ length: 5 }, () => new ElasticsearchStore({ url: SEARCH_URL, indexPrefix }));
  await Promise.all(
    stores.map((store, at) =>
      store.write(batchOf(`Failed to get response for submission a_v1: reason ${at}`)),
    ),
  );
  await stores[0].refresh();
  await Promise.all(stores.map((store) => store.close()));

  expect(
    (await ask(['timeline', 'a_v1', ...storeAt(SEARCH_URL, indexPrefix)])).request_failures,
  ).toHaveLength(5);
  expect(await hitsIn(`${indexPrefix}-failures`)).toHaveLength(5);
});

describe('behind TLS and authentication, answering as Elasticsearch does', () => {
  const { tls, caFile: cert } = selfSigned();

  async function guarded(authorization) {
    const proxy = await startProxy(SEARCH_URL, { tls });
    const product = { 'x-elastic-product': 'Elasticsearch' };
    proxy.handle = ({ request, pass, reply }) => {
      if (request.headers.authorization !== authorization)
        return reply(401, { error: 'who are you' }, product);
      if (request.url === '/') return reply(200, { version: { number: '8.19.0' } }, product);
      if (!request.headers.accept.includes('vnd.elasticsearch'))
        return reply(406, { error: 'not the official transport' });
      return pass(
        {
          accept: 'application/json',
          'content-type': request.url.includes('_bulk') ? 'application/x-ndjson' : 'application/json',
        },
        product,
      );
    };
    return storeAt(proxy.url);
  }

  test.each([
    ['ApiKey a2V5', { STAGEWATCH_ELASTICSEARCH_API_KEY: 'a2V5' }],
    [
      `Basic ${btoa('me:p@ss')}`,
      { STAGEWATCH_ELASTICSEARCH_USERNAME: 'me', STAGEWATCH_ELASTICSEARCH_PASSWORD: 'p@ss' },
    ],
  ])('%s is sent', async (authorization, env) => {
    const store = [...(await guarded(authorization)), '--elasticsearch-ca-file', cert];
    await ask(['ingest', path, ...store], { env });
    expectTimeline(await ask(['timeline', id, ...store], { env }), expected);
  });

  test('an unknown CA and missing credentials each name their fix', async () => {
    const store = await guarded('ApiKey a2V5');
    expect(await stagewatch(['stages', ...store])).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('--elasticsearch-ca-file'),
    });
    expect(await stagewatch(['stages', ...store, '--elasticsearch-ca-file', cert])).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('API_KEY'),
    });
  });
});

describe('bulk faults', () => {
  const eventCount = batchOf(text).events.length;

  test("vector#25799: an item's 429 inside a 200 is tried again", async () => {
    const proxy = await startProxy(SEARCH_URL);
    let refused = 0;
    proxy.handle = async ({ request, body, forward, pass, reply }) => {
      if (!request.url.includes('_bulk') || refused++ > 1) return pass();
      const [, , ...rest] = body.toString().split('\n');
      const items = rest.length > 1 ? (await json(await forward(rest.join('\n')))).items : [];
      return reply(200, { items: [{ index: { status: 429, error: { type: 'rejected' } } }, ...items] });
    };
    const store = storeAt(proxy.url);
    await ask(['ingest', path, ...store]);
    expect(await ask(['events', '--all', ...store])).toHaveLength(eventCount);
  });

  test('beats#14350: a 413 splits the batch, and only a record that is too large alone is refused', async () => {
    const proxy = await startProxy(SEARCH_URL);
    proxy.handle = ({ body, pass, reply }) => (body.length > 20_000 ? reply(413, {}) : pass());
    const store = storeAt(proxy.url);
    const ingested = await stagewatch(['ingest', ...store], { input: `${text}\n${'long '.repeat(5000)}` });

    expect(ingested).toMatchObject({ code: 2, stderr: expect.stringContaining('refused 1 record') });
    expect(await ask(['events', '--all', ...store])).toHaveLength(eventCount);
  });
});

test('the service reads while the server is frozen, and after a kill delivers what it read', async () => {
  const store = [...storeAt(SEARCH_URL), '--data-dir', temporaryFolder()];
  process.kill(Number(process.env.OPENSEARCH_PID), 'SIGSTOP');
  try {
    const first = await serve(['-', ...store]);
    first.child.stdin.end(text);
    expect([(await first.get('/healthz')).status, (await first.get('/readyz')).status]).toEqual([200, 503]);
    await first.stop('SIGKILL');
  } finally {
    process.kill(Number(process.env.OPENSEARCH_PID), 'SIGCONT');
  }
  const second = await serve(store);
  await eventually(async () => expectTimeline(await second.timeline(id), expected));
  expect((await second.get('/readyz')).status).toBe(200);
});

import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { ElasticsearchStore } from '../../src/storage/elasticsearch/store.js';
import { ask, eventually, serve } from '../support/processes.js';
import { startProxy } from '../support/proxy.js';
import { batchOf } from '../support/read.js';
import { SEARCH_URL, uniqueName } from '../support/rig.js';
import { converted } from '../support/scripts.js';

// What proxies and a busy server do to our connections.

/** Gives every request to `fault`, and lets only its repeat through. */
async function failingOnce(fault) {
  // The proxy reuses no connection of its own, which could add a fault.
  const proxy = await startProxy(SEARCH_URL, { upstream: { agent: false } });
  const failed = new Set();
  proxy.handle = (exchange) => {
    const request = `${exchange.request.method} ${exchange.request.url} ${exchange.body}`;
    if (failed.delete(request)) return exchange.pass();
    failed.add(request);
    return fault(exchange);
  };
  return proxy;
}

test.concurrent.each([
  ['closed', ({ request }) => request.socket.end()],
  ['reset', ({ request }) => request.socket.resetAndDestroy()],
  ['answered with 502', ({ reply }) => reply(502, {})],
  [
    'closed after the server has acted',
    async ({ request, forward }) => ((await forward()).resume(), request.socket.end()),
  ],
])('a request whose connection is %s is sent again, and nothing is doubled', async (_, fault) => {
  const [input, proxy] = [converted('acme-v1', 9), await failingOnce(fault)];
  const [troubled, direct] = [proxy.url, SEARCH_URL].map((url) => [
    ...['--elasticsearch', url],
    ...['--index-prefix', uniqueName()],
  ]);
  for (const store of [troubled, direct]) await ask(['ingest', ...store], { input });
  const replica = await serve([...troubled, '--read-only']);
  expect(await replica.timeline('acme-v1')).toEqual(await ask(['timeline', 'acme-v1', ...direct]));
  expect(await replica.all('events')).toHaveLength(4);
});

test.concurrent('an idle connection is closed by us, before a load balancer forgets it', async () => {
  const [proxy, sockets] = [await startProxy(SEARCH_URL), new Set()];
  proxy.handle = ({ request, pass }) => (sockets.add(request.socket), pass());
  const store = new ElasticsearchStore({ url: proxy.url, indexPrefix: uniqueName() });
  await store.ping();
  await eventually(() =>
    expect(new Set([...sockets].map(({ destroyed }) => destroyed))).toEqual(new Set([true])),
  );
  await store.close();
});

test.concurrent.each([
  ['making an index', /^PUT \/[\w-]+-facts$/, (store) => store.prepare()],
  [
    'deleting old lines',
    /_delete_by_query/,
    async (store) => (await store.write(batchOf('a line')), store.expire({ events: 1 })),
  ],
])('%s may take longer than the 30 s of other requests', async (_, slow, act) => {
  const proxy = await startProxy(SEARCH_URL);
  let held = 0;
  proxy.handle = async ({ request, pass }) => {
    if (slow.test(`${request.method} ${request.url}`) && ++held === 1) await sleep(33_000);
    return pass();
  };
  const store = new ElasticsearchStore({ url: proxy.url, indexPrefix: uniqueName() });
  await act(store);
  expect(held).toBe(1);
  await store.close();
});

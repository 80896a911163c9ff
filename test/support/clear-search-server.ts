import { afterAll } from '@jest/globals';

// The server makes each new index the more slowly the more it has, so no suite leaves its own behind.
afterAll(async () => {
  const ask = (method, path) => fetch(process.env.ELASTICSEARCH_URL + path, { method });
  const indices = (await (await ask('GET', '/_cat/indices/test-*?format=json&h=index')).json()).map(
    ({ index }) => index,
  );
  for (let at = 0; at < indices.length; at += 80)
    await ask('DELETE', `/${indices.slice(at, at + 80).join()}`);
  await ask('DELETE', '/_index_template/test-*');
});

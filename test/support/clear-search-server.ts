import { afterAll } from '@jest/globals';
import { OWN_NAMES, search } from './rig.js';

// The server makes each new index the more slowly the more it has, so no suite leaves its own behind.
afterAll(async () => {
  const found = await search('GET', `/_cat/indices/${OWN_NAMES}*?format=json&h=index`);
  const indices = found.map(({ index }) => index);
  for (let at = 0; at < indices.length; at += 80)
    await search('DELETE', `/${indices.slice(at, at + 80).join()}`);
  await search('DELETE', `/_index_template/${OWN_NAMES}*`);
  await search('DELETE', `/_component_template/${OWN_NAMES}*`);
});

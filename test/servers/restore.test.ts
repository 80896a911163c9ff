import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { ask, eventually, serve, temporaryFolder } from '../support/processes.js';
import { search, SEARCH_URL, uniqueName } from '../support/rig.js';
import { converted, converting, stamped } from '../support/scripts.js';

// The steps of docs/operating.md.

test('after a restore, a writer with a new journal reads on from the snapshot; then a life cycle deletes a month', async () => {
  const [prefix, log] = [uniqueName(), join(temporaryFolder(), 'pipeline.log')];
  const store = ['--elasticsearch', SEARCH_URL, '--index-prefix', prefix];
  const start = () => serve([log, ...store, '--data-dir', temporaryFolder()]);
  const print = (text, day) => appendFileSync(log, stamped(text, Date.parse(day)));
  const seen = async (service) => ({
    events: (await service.all('events')).map(({ id }) => id),
    stages: await service.all('stages'),
  });
  const storing = (service, events) =>
    eventually(async () => {
      const found = await seen(service);
      expect(found.events).toHaveLength(events);
      return found;
    });
  const removeAll = async (pattern) => {
    const found = await search('GET', `/_cat/indices/${pattern}?format=json&h=index`);
    expect(await search('DELETE', `/${found.map(({ index }) => index).join()}`)).toEqual({
      acknowledged: true,
    });
  };

  print(converted('old-v1', 5), '2026-03-31T23:00Z');
  print(converting('open-v1'), '2026-04-01T00:00Z');
  const first = await start();
  await storing(first, 6);
  await search('PUT', `/_snapshot/${prefix}`, { type: 'fs', settings: { location: prefix } });
  const snapshot = `/_snapshot/${prefix}/first`;
  expect(
    await search('PUT', `${snapshot}?wait_for_completion=true`, {
      indices: `${prefix}-*`,
      include_global_state: false,
    }),
  ).toMatchObject({ snapshot: { state: 'SUCCESS' } });
  print(`Pipeline stage MKMLizer completed in 7.00s\n${converted('new-v1', 9)}`, '2026-04-01T00:00:07Z');
  await eventually(async () => expect(await first.all('stages')).toMatchObject([{ count: 3 }]));
  const before = await storing(first, 11);
  await first.stop();

  // As in a new cluster, which has no templates either.
  await removeAll(`${prefix}-*`);
  await search('DELETE', `/_index_template/${prefix}-*`);
  await search('POST', `${snapshot}/_restore?wait_for_completion=true`);
  await search('DELETE', `/_snapshot/${prefix}`);
  expect(await ask(['events', ...store])).toHaveLength(6);
  const second = await start();
  await eventually(async () => expect(await seen(second)).toEqual(before));

  await removeAll(`${prefix}-events-2026.03,${prefix}-events-undated`);
  expect(await seen(second)).toEqual({ ...before, events: before.events.slice(4) });
  const checks = await ask(['doctor', ...store]);
  expect(checks.find(({ name }) => name === 'templates').state).toBe('ok');
});

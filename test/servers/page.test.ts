import { beforeAll, expect, test } from '@jest/globals';
import { DAY } from '../../src/core/model/units.js';
import { asPage, simulate } from '../../src/simulator/pipeline.js';
import { card, shows, stageRow, visit } from '../browser/browsing.js';
import { ask, eventually, serve, temporaryFolder } from '../support/processes.js';
import { startProxy } from '../support/proxy.js';
import { converted, converting, failingCheck, stamped } from '../support/scripts.js';
import { ENDS_WHEN_TOLD, namespace, SEARCH_URL, uniqueName, UNTIL_TOLD } from '../support/servers.js';

// The web UI over the real search server, and with real pods.

const prefix = ['--index-prefix', uniqueName()];
let writer, replica, proxy, pods;

beforeAll(async () => {
  const { lives } = simulate({ seed: 7, submissions: 20, atOnce: 0.05, start: Date.now() - 5 * DAY });
  const input = lives.map((life) => asPage(life, Infinity, true)).join('');
  await ask(['ingest', '--elasticsearch', SEARCH_URL, ...prefix], { input });
  [proxy, pods] = [await startProxy(SEARCH_URL), namespace()];
  writer = await serve([
    '--elasticsearch',
    proxy.url,
    ...prefix,
    '--namespace',
    pods.name,
    '--data-dir',
    temporaryFolder(),
  ]);
  replica = await serve(['--elasticsearch', SEARCH_URL, ...prefix, '--read-only']);
}, 300_000);

test('each view shows what the server holds, and none of its requests fails', async () => {
  await writer.push('checks', stamped(`${failingCheck('sore-v1')}a line of no form\n`, Date.now()));
  await eventually(async () =>
    expect(await replica.all('alerts', { submission: 'sore-v1' })).toHaveLength(1),
  );
  const [a, b] = await replica.all('submissions', {
    search: 'sim-',
    stage: 'StressChecker',
    status: 'torndown',
  });
  const page = await visit(replica.url, 'upload');
  const failed = [];
  page.on('response', (response) => response.status() >= 400 && failed.push(response.url()));

  for (const [view, text] of [
    ['', /sore.v1/],
    [`submissions?search=${a.key}`, a.id],
    [`submissions/${a.key}?stage=MKMLizer`, 'Pipeline stage MKMLizer completed'],
    [`compare?a=${a.key}&b=${b.key}`, 'StressChecker'],
    ['alerts', '1 of 2 requests failed'],
    ['stages', 'MKMLDeployer'],
    ['health', 'a line of no form'],
    ['stages/MKMLizer', /sim-/],
  ]) {
    await page.goto(`${replica.url}/#/${view}`);
    await shows(page.locator('main'), text);
    await page.waitForFunction(() => !document.querySelector('[aria-busy=true]'));
  }
  expect(failed).toEqual([]);
});

test("a pod's stage appears and ends without a reload, on the writer's page and on a replica's", async () => {
  const pages = [
    await visit(writer.url, 'submissions/live_v1'),
    await visit(replica.url, 'submissions/live_v1'),
  ];
  for (const page of pages) await shows(page.locator('main'), 'No submission has this name');
  pods.print('live', converting('live-v1'), {
    then: ENDS_WHEN_TOLD,
  });
  for (const page of pages) await shows(stageRow(page, 'MKMLizer'), /running/);
  pods.exec('live', 'touch /go');
  for (const page of pages) await shows(stageRow(page, 'MKMLizer'), /succeeded/);
});

test('the health view shows the pods that are followed, an outage of the server, and its end', async () => {
  const page = await visit(writer.url, 'health');
  pods.print('steady', converted('steady-v1', 5), { then: `${UNTIL_TOLD}; echo later; sleep 600` });
  await shows(
    card(page, 'Streams')
      .getByRole('row', { name: /steady/ })
      .getByRole('cell')
      .nth(1),
    /^4$/,
  );
  await shows(card(page, 'Service'), new RegExp(`${pods.name}.* matched, 1 stream open`));
  const troubles = card(page, 'Service').locator('.bad');
  expect(await troubles.count()).toBe(0);

  const { handle } = proxy;
  proxy.handle = ({ reply }) => reply(503, {});
  pods.exec('steady', 'touch /go');
  await shows(troubles, '503');
  await shows(card(page, 'Service'), /[1-9]\d* batch(es)? waiting for the store/);

  proxy.handle = handle;
  await shows(card(page, 'Service'), /\D0 batches waiting for the store/);
  await eventually(async () => expect(await troubles.count()).toBe(0));
  await eventually(async () =>
    expect(await writer.all('events', { search: 'later', kind: 'unknown' })).toHaveLength(1),
  );
});

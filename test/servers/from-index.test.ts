import { readdirSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { LogIndex } from '../../src/ingest/sources/search-index/log-index.js';
import {
  essence,
  essencesIn,
  linesIn,
  POD,
  rawLog,
  RECORDS,
  shuffled,
  simulatedLines,
} from '../support/collectors.js';
import { ask, eventually, serve, stagewatch, temporaryFolder } from '../support/processes.js';
import { startProxy } from '../support/proxy.js';
import { outline, timed } from '../support/read.js';
import { SEARCH_URL, uniqueName } from '../support/servers.js';

async function indexed(documents, index = uniqueName()) {
  const response = await fetch(`${SEARCH_URL}/${index}/_bulk?refresh=true`, {
    method: 'POST',
    headers: { 'content-type': 'application/x-ndjson' },
    body: documents.map((document) => `{"index":{}}\n${JSON.stringify(document)}\n`).join(''),
  });
  expect((await response.json()).errors).toBe(false);
  return index;
}

const from = (index, url = SEARCH_URL) => ['--from-index', index, '--from-elasticsearch', url];
const newStore = () => ['--data-dir', temporaryFolder()];
const documentsOf = (lines, collector = 'Filebeat', pod = POD) =>
  lines.map((line) => RECORDS[collector](line, pod));

async function expectTimelines(service, lines) {
  for (const expected of essencesIn(rawLog(lines)))
    expect(essence(await service.timeline(expected.key))).toEqual(expected);
}

describe('a backfill', () => {
  const lines = simulatedLines(4);

  test.each(Object.keys(RECORDS))('reads what %s stored, in any order, and once', async (collector) => {
    const [index, store] = [await indexed(shuffled(documentsOf(lines, collector))), newStore()];
    expect(await ask(['ingest', ...from(`${index}*`), ...store])).toMatchObject({ documents: lines.length });
    const events = await ask(['events', '--all', ...store]);
    await ask(['ingest', ...from(index), '--since', lines[0].stamp, ...store]);
    expect(await ask(['events', '--all', ...store])).toEqual(events);
    await expectTimelines(await serve(store), lines);
  });

  test("takes the store's own cluster, a period and a filter", async () => {
    const other = { ...POD, name: 'other-0', uid: 'other', namespace: 'elsewhere' };
    const index = await indexed([...documentsOf(lines), ...documentsOf(lines, 'Filebeat', other)]);
    const [since, until] = [lines[20], lines[90]].map(({ stamp }) => `${stamp.slice(0, 19)}Z`);
    const summary = await ask([
      ...['ingest', '--from-index', index, '--from-filter', 'kubernetes.namespace:models'],
      ...['--since', since, '--until', until],
      ...['--elasticsearch', SEARCH_URL, '--index-prefix', uniqueName(), ...newStore()],
    ]);
    const isIn = ({ stamp }) =>
      Date.parse(stamp) >= Date.parse(since) && Date.parse(stamp) < Date.parse(until);
    expect(summary.documents).toBe(lines.filter(isIn).length);
  });

  test('pages keep a millisecond whole', async () => {
    const stamps = [0, 1, 1, 1, 1, 1, 1, 1, 2, 3].map((ms) => `2026-03-02T10:00:00.00${ms}Z`);
    const pattern = await indexed(stamps.map((stamp, at) => ({ '@timestamp': stamp, message: `${at}` })));
    const index = new LogIndex({ pattern, server: { url: SEARCH_URL } }, 3);
    const pages = [];
    for await (const page of index.pages((await index.timeFields())[0], {}))
      pages.push(page.map(({ source }) => source.message).sort());
    await index.close();
    expect(pages.flat()).toHaveLength(10);
    expect(pages.find((page) => page.includes('1'))).toEqual(expect.arrayContaining([...'1234567']));
  });

  test('only searches, and goes on after its cluster has failed', async () => {
    const many = simulatedLines(45);
    const [index, proxy, store] = [
      await indexed(documentsOf(many)),
      await startProxy(SEARCH_URL),
      newStore(),
    ];
    const requests = new Set();
    let pagesLeft = 2;
    proxy.handle = ({ request, body, pass, reply }) => {
      requests.add(request.url.replace(/\?.*/, ''));
      return body.includes('"sort"') && pagesLeft-- <= 0 ? reply(403, { error: 'no' }) : pass();
    };
    const args = ['ingest', ...from(index, proxy.url), ...store];
    expect(await stagewatch(args)).toMatchObject({ code: 3, stderr: expect.stringContaining('Grant read') });
    pagesLeft = Infinity;
    expect(await stagewatch(args)).toMatchObject({ code: 0, stderr: expect.stringContaining('Going on') });
    expect([...requests].filter((path) => !/^\/$|\/_search$|\/_field_caps$/.test(path))).toEqual([]);
    expect(readdirSync(store[1]).filter((name) => name.startsWith('backfill'))).toEqual([]);
    await expectTimelines(await serve(store), many);
  });

  test('says what is wrong', async () => {
    const run = async (...args) => {
      const { code, stderr } = await stagewatch(['ingest', ...args, ...newStore()]);
      return `${code} ${stderr}`;
    };
    const index = await indexed([{ '@timestamp': '2026-03-02T10:00:00Z', cpu: 3 }, { message: 'undated' }]);
    expect(await run(...from(`${uniqueName()}*`))).toMatch(/^2 .*No open index/);
    expect(await run(...from(index), '--from-filter', 'a:(')).toMatch(/^2 .*--from-filter/);
    expect(await run(...from(await indexed([{ message: 'a' }])))).toMatch(/^2 .*no field named/);
    expect(await run('--from-index', index)).toMatch(/^2 .*--from-elasticsearch/);
    expect(await run(...from(index))).toMatch(/1 document without a time[^]*1 document without a message/);
  });
});

test('serve follows an index through a restart, and takes documents that arrive late', async () => {
  const lines = linesIn(
    timed(
      `0 Running pipeline stage MKMLizer
      0.1 Starting job with name late-v1-mkmlizer
      20 Pipeline stage MKMLizer completed in 20.00s
      20.1 Running pipeline stage MKMLTemplater
      21.1 Pipeline stage MKMLTemplater completed in 1.00s
      21.2 Running pipeline stage MKMLDeployer
      21.3 Creating inference service late-v1
      41.2 Pipeline stage MKMLDeployer completed in 20.00s`,
      Date.now() - 60_000,
    ),
  );
  const [index, store] = [uniqueName(), newStore()];
  const add = (start, end) => indexed(documentsOf(lines.slice(start, end)), index);
  const has = (service, count) =>
    eventually(async () => expect(await service.all('events')).toHaveLength(count));

  const first = await serve([...from(index), ...store]);
  await add(0, 2);
  await has(first, 2);
  await first.stop('SIGKILL');
  await add(4, 8);
  const second = await serve([...from(index), ...store]);
  await has(second, 6);
  await add(2, 4);
  await has(second, 8);
  expect(outline(await second.timeline('late_v1'))).toEqual([
    'deploy: MKMLizer 20, MKMLTemplater 1, MKMLDeployer 20',
  ]);
});

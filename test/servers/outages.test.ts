import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { ask, eventually, serve, stagewatch, temporaryFolder } from '../support/processes.js';
import { startProxy } from '../support/proxy.js';
import { startReceiver } from '../support/receiver.js';
import { converting, failingCheck } from '../support/scripts.js';
import { search, SEARCH_URL, uniqueName } from '../support/servers.js';
import { metricsOf } from '../support/telemetry.js';

const storeAt = (url, prefix = uniqueName()) => [
  '--elasticsearch',
  url,
  '--index-prefix',
  prefix,
  '--data-dir',
  temporaryFolder(),
];
const numbered = (label, count) =>
  Array.from({ length: count }, (_, at) => `${label} ${at} ${'x'.repeat(200)}`);
const storedLines = async (service) =>
  (await service.all('events', { kind: 'unknown' })).map(({ message }) => message).sort();
const doctor = async (args) => JSON.parse((await stagewatch(['doctor', '--json', ...args])).stdout);

/** Pushes until one is refused, and gives the lines that were acknowledged. */
async function fill(service) {
  const acknowledged = [];
  for (let at = 0; at < 200; at++) {
    const lines = numbered(`push ${at}`, 200);
    const { status, headers, body } = await service.push('filler', lines.join('\n'));
    if (status !== 200)
      return {
        acknowledged,
        refusal: { status, retryAfter: headers.get('retry-after'), message: body.message },
      };
    acknowledged.push(...lines);
  }
  throw new Error('No push was refused.');
}

test.concurrent(
  'vector#10839: with wrong credentials the journal fills, alerts go out, sources wait, and then all drains',
  async () => {
    const [proxy, hook, folder] = [await startProxy(SEARCH_URL), await startReceiver(), temporaryFolder()];
    proxy.handle = ({ reply }) => reply(401, { error: 'who are you' });
    const store = storeAt(proxy.url);
    const service = await serve([folder, '--alert-webhook', hook.url, ...store], {
      env: { STAGEWATCH_JOURNAL_LIMIT_MB: '0.5' },
    });
    await service.push('pipeline', failingCheck('acme-v1'));
    await eventually(() => expect(hook.alerts('failed_requests')).toHaveLength(1));
    for (const path of ['/readyz', '/api/v1/events']) {
      const { status, body } = await service.get(path);
      expect([status, JSON.stringify(body)]).toEqual([
        503,
        expect.stringContaining('refused the credentials'),
      ]);
    }

    expect(await metricsOf(service)).toMatchObject({ stagewatch_store_up: 0 });

    const { acknowledged, refusal } = await fill(service);
    expect(refusal).toEqual({
      status: 503,
      retryAfter: '5',
      message: expect.stringContaining('journal is full'),
    });
    const waiting = numbered('file', 3000);
    writeFileSync(join(folder, 'waiting.log'), `${waiting.join('\n')}\n`);
    await eventually(() =>
      expect(
        hook
          .alerts('backlog')
          .map(({ subject }) => subject)
          .sort(),
      ).toEqual(['journal', 'size']),
    );
    expect(await doctor(store)).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ name: 'store', state: 'failed' }),
        expect.objectContaining({ name: 'backlog', state: 'warning' }),
      ]),
    );

    proxy.handle = ({ pass }) => pass();
    await eventually(async () =>
      expect(await storedLines(service)).toEqual([...acknowledged, ...waiting].sort()),
    );
    await eventually(async () => expect((await service.get('/readyz')).status).toBe(200));
    expect(await service.all('alerts', { rule: 'failed_requests' })).toHaveLength(1);
  },
);

test.concurrent(
  'on a full disk pushes get 503, someone is told, and nothing acknowledged is lost',
  async () => {
    const [disk, hook] = [temporaryFolder(), await startReceiver()];
    execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=12m', 'tmpfs', disk]);
    try {
      writeFileSync(join(disk, 'ballast'), Buffer.alloc(9e6));
      const service = await serve(['--alert-webhook', hook.url, '--data-dir', disk]);
      const { acknowledged, refusal } = await fill(service);
      expect(refusal).toEqual({
        status: 503,
        retryAfter: '5',
        message: expect.stringContaining('Free some space'),
      });
      await eventually(() => expect(hook.alerts('backlog')).toHaveLength(1));
      expect(await doctor(['--data-dir', disk])).toContainEqual(
        expect.objectContaining({ name: 'disk', state: 'failed' }),
      );

      rmSync(join(disk, 'ballast'));
      expect((await service.push('filler', 'the last')).status).toBe(200);
      expect(await storedLines(service)).toEqual([...acknowledged, 'the last'].sort());
      await service.stop();
    } finally {
      execFileSync('umount', ['-l', disk]);
    }
  },
);

test.concurrent('vector#25799: a record that the server refuses is kept, listed and replayed', async () => {
  const prefix = uniqueName();
  const store = storeAt(SEARCH_URL, prefix);
  const service = await serve(store);
  await eventually(async () =>
    expect(await search('GET', `/${prefix}-meta/_doc/format`)).toMatchObject({ found: true }),
  );
  const index = `/${prefix}-events-2026.03`;
  await search('PUT', index, {
    mappings: { properties: { message: { type: 'long' } } },
  });

  await service.push('a', '2026-03-02T10:00:00Z Running pipeline stage MKMLizer');
  await service.push('a', '2026-04-02T10:00:00Z an accepted line');
  await eventually(async () => expect(await storedLines(service)).toEqual(['an accepted line']));
  expect(await ask(['refused', ...store])).toMatchObject([
    { reason: expect.stringContaining('400'), record: { events: [{ kind: 'stage_start' }] } },
  ]);
  expect(await doctor(store)).toContainEqual(expect.objectContaining({ name: 'refused', state: 'failed' }));
  expect((await stagewatch(['refused', 'replay', ...store])).code).toBe(1);

  await search('DELETE', index);
  expect(await ask(['refused', 'replay', ...store])).toEqual({ offered: 1, refused: 0 });
  expect(await service.all('events', { kind: 'stage_start' })).toHaveLength(1);
});

test.concurrent(
  'an index that takes no writes holds the lines in the journal, and the doctor names it',
  async () => {
    const prefix = uniqueName();
    const store = storeAt(SEARCH_URL, prefix);
    await ask(['ingest', ...store], { input: converting('first-v1') });
    expect(await doctor(store)).toContainEqual(expect.objectContaining({ name: 'templates', state: 'ok' }));
    await search('PUT', `/${prefix}-dossiers/_settings`, { 'index.blocks.write': true });
    await search('DELETE', `/_index_template/${prefix}-facts`);
    expect((await doctor(store)).filter(({ state }) => state === 'failed').map(({ text }) => text)).toEqual([
      expect.stringContaining(`${prefix}-facts`),
      expect.stringContaining('index.blocks.write'),
    ]);

    const service = await serve(store);
    await service.push('a', converting('held-v1'));
    await eventually(async () => expect((await service.get('/readyz')).status).toBe(503));
    await search('PUT', `/${prefix}-dossiers/_settings`, { 'index.blocks.write': null });
    await eventually(async () => expect(await service.all('submissions')).toHaveLength(2));
    expect((await doctor(store)).filter(({ state }) => state === 'failed')).toEqual([]);
  },
);

test.concurrent(
  'beats#8773: fields that would clash are both stored, and add none to the mapping',
  async () => {
    const prefix = uniqueName();
    const store = storeAt(SEARCH_URL, prefix);
    const mappings = () => search('GET', `/${prefix}-*/_mapping`);
    await ask(['ingest', ...store], { input: converting('first-v1') });
    const before = await mappings();
    const fields = { app: 'pipeline', 'app.kubernetes.io/name': 'pipeline' };
    const many = Object.fromEntries(Array.from({ length: 1500 }, (_, at) => [`field${at}`, at]));
    await ask(['ingest', ...store], {
      input: JSON.stringify({
        submission_id: 'clash_v1',
        developer_uid: 'acme',
        logs: [],
        ...fields,
        ...many,
      }),
    });

    expect((await ask(['timeline', 'clash_v1', ...store])).submission.metadata).toMatchObject(fields);
    expect(await mappings()).toEqual(before);
  },
);

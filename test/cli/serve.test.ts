import { appendFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { timelineSchema } from '../../src/core/model/timeline.js';
import { example, EXAMPLES, expectTimeline } from '../support/expected.js';
import { ask, eventually, serve, stagewatch, temporaryFolder } from '../support/processes.js';
import { batchOf, outline } from '../support/read.js';

describe('serving the examples', () => {
  const store = ['--data-dir', temporaryFolder()];
  let service;
  beforeAll(async () => {
    service = await serve(['examples', ...store]);
    for (const { id, expected } of EXAMPLES)
      await eventually(async () => expectTimeline(await service.timeline(id), expected));
  });

  test('routes and commands give the same answers, at the same time', async () => {
    const { id } = example('healthy');
    expect(await service.timeline(id)).toEqual(await ask(['timeline', id, ...store]));
    expect(await service.all('submissions', { limit: '3' })).toEqual(
      await ask(['submissions', '--all', ...store]),
    );
    expect(await service.all('events', { submission: id })).toEqual(
      await ask(['events', '--submission', id, ...store]),
    );
    expect(await service.all('stages', { group_by: 'gpu' })).toEqual(
      await ask(['stages', '--group-by', 'gpu', ...store]),
    );
  });

  test('timelines are as the OpenAPI document says', async () => {
    const { paths } = (await service.get('/openapi.json')).body;
    const documented =
      paths['/api/v1/submissions/{id}/timeline'].get.responses[200].content['application/json'].schema;
    expect(paths['/api/v1/events'].get.parameters.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['kind', 'since', 'cursor']),
    );
    for (const { key } of await service.all('submissions')) {
      const timeline = await service.timeline(key);
      expect(timelineSchema.parse(timeline)).toEqual(timeline);
      expect(Object.keys(timeline).sort()).toEqual(documented.required.toSorted());
    }
  });

  test.each([
    ['/healthz', 200, { status: 'ok' }],
    ['/readyz', 200, { status: 'ok' }],
    ['/api/v1/submissions/acme-oter-8b_4410_v2/timeline', 404, { near_matches: ['acme-otter-8b_4410_v2'] }],
    ['/api/v1/events?limit=0', 400, { message: expect.stringMatching(/^limit: /) }],
    ['/api/v1/events?cursor=nonsense', 400, { message: expect.stringMatching(/^cursor: /) }],
    ['/api/v1/stages?colour=red', 400, { message: expect.stringContaining('colour') }],
    [
      '/api/v1/submissions?since=2026-02-27T08:00:05+02:00&status=failed',
      200,
      { items: [{ key: 'northwind-lynx-8b-v4' }, { key: 'globex-heron-61-v4' }], next: null },
    ],
    ['/nowhere', 404, {}],
  ])('%s answers %i', async (path, status, body) => {
    expect(await service.get(path)).toMatchObject({ status, body });
  });

  test('a second service on its port is refused', async () => {
    const second = await stagewatch([
      'serve',
      '--port',
      new URL(service.url).port,
      '--data-dir',
      temporaryFolder(),
    ]);
    expect(second).toMatchObject({ code: 2, stderr: expect.stringContaining('the port is in use') });
  });

  test('SIGTERM stops it cleanly', async () => expect(await service.stop()).toBe(0));
});

test('a file that starts empty and grows is followed through a kill, with its open stage intact', async () => {
  const [folder, store] = [temporaryFolder(), ['--data-dir', temporaryFolder()]];
  const { id, text, expected } = example('unfinished-profile');
  const [path, bytes] = [join(folder, 'growing.log'), Buffer.from(`${text}\n`)];
  const middle = bytes.indexOf('█') + 1;
  writeFileSync(path, '');

  const first = await serve([folder, ...store]);
  appendFileSync(path, bytes.subarray(0, middle));
  await eventually(async () =>
    expect(outline(await first.timeline(id))).toEqual(['deploy: MKMLizer running']),
  );
  await first.stop('SIGKILL');
  appendFileSync(path, bytes.subarray(middle));

  const second = await serve([folder, ...store]);
  await eventually(async () => expectTimeline(await second.timeline(id), expected));
  expect((await second.all('events')).map(({ message }) => message)).toEqual(
    batchOf(text).events.map(({ message }) => message),
  );
});

test('a file is followed through a rename and a truncation, and new ones are found', async () => {
  const folder = temporaryFolder();
  const path = join(folder, 'app.log');
  const line = (number) => `2026-03-02T10:00:0${number}Z line ${number}\n`;
  writeFileSync(path, line(1));
  const service = await serve([folder, '--data-dir', temporaryFolder()]);
  const reach = (count) =>
    eventually(async () =>
      expect((await service.all('events')).map(({ message }) => message)).toEqual(
        Array.from({ length: count }, (_, at) => `line ${at + 1}`),
      ),
    );

  await reach(1);
  appendFileSync(path, line(2));
  renameSync(path, join(temporaryFolder(), 'away.log'));
  writeFileSync(path, line(3));
  await reach(3);
  writeFileSync(path, line(4));
  await reach(4);
  writeFileSync(join(folder, 'old.log.gz'), gzipSync(line(1) + line(2) + line(5)));
  await reach(5);
});

test('standard input is followed', async () => {
  const { id, text, expected } = example('neighbours');
  const service = await serve(['-', '--data-dir', temporaryFolder()]);
  service.child.stdin.write(`${text}\n`);
  await eventually(async () => expectTimeline(await service.timeline(id), expected));
});

test('with Elasticsearch away it starts, says why it is not ready, and stops', async () => {
  const service = await serve([
    'examples',
    '--elasticsearch',
    'http://127.0.0.1:1',
    '--data-dir',
    temporaryFolder(),
  ]);
  const cause = expect.stringContaining('Cannot reach Elasticsearch');

  expect((await service.get('/healthz')).status).toBe(200);
  expect(await service.get('/readyz')).toMatchObject({
    status: 503,
    body: { error: { store: { message: cause } } },
  });
  expect(await service.get('/api/v1/stages')).toMatchObject({ status: 503, body: { message: cause } });
  expect(await service.stop()).toBe(0);
});

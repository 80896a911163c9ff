import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import { example, expectTimeline } from '../support/expected.js';
import { ask, eventually, serve, stagewatch, temporaryFolder } from '../support/processes.js';
import { outline } from '../support/read.js';
import { failingCheck, NO_RESPONSE } from '../support/scripts.js';

const ID = 'acme-otter-v2';
const MESSAGES = [
  'Running pipeline stage MKMLizer',
  `Starting job with name ${ID}-mkmlizer`,
  ...Array.from({ length: 9 }, (_, at) => `line ${at}`),
  'Pipeline stage MKMLizer completed in 11.00s',
];
const BEGAN = Date.now();
const lines = (from, to) =>
  MESSAGES.map((text, at) => `${new Date(BEGAN + at * 1000).toISOString()} ${text}\n`)
    .slice(from, to)
    .join('');
const messagesOf = async (service) => (await service.all('events')).map(({ message }) => message);
const reach = (service, count) =>
  eventually(async () => expect(await messagesOf(service)).toEqual(MESSAGES.slice(0, count)), 30_000);

function scene() {
  const folder = temporaryFolder();
  return { folder, path: join(folder, 'app.log'), store: ['--data-dir', temporaryFolder()] };
}

/** Each finds lines 0 to 2 in the file, and leaves all the lines written. */
const ROTATIONS = {
  'a rename': (path) => {
    fs.appendFileSync(path, lines(3, 6));
    fs.renameSync(path, `${path}.1`);
    fs.writeFileSync(path, lines(6));
  },
  'a rename to any name': (path) => {
    fs.appendFileSync(path, lines(3, 6));
    fs.renameSync(path, `${path}-old`);
    fs.writeFileSync(path, lines(6));
  },
  'a copy and a truncation': (path) => {
    fs.appendFileSync(path, lines(3, 6));
    fs.copyFileSync(path, `${path}.1`);
    fs.writeFileSync(path, lines(6));
  },
  'two rotations, with gzip': (path) => {
    fs.writeFileSync(`${path}.2.gz`, gzipSync(lines(0, 6)));
    fs.writeFileSync(`${path}.1`, lines(6, 9));
    fs.rmSync(path);
    fs.writeFileSync(path, lines(9));
  },
};

describe.each([
  ['its folder', ''],
  ['a pattern that rotated names miss', '*.log'],
])('a log that is followed by %s', (_, pattern) => {
  const cases = Object.keys(ROTATIONS).flatMap((name) => [
    [name, 'serving'],
    [name, 'stopped'],
  ]);
  test.each(cases)('keeps every line once and its stage open through %s while %s', async (name, when) => {
    const { folder, path, store } = scene();
    const args = [join(folder, pattern), ...store];
    fs.writeFileSync(path, lines(0, 3));
    let service = await serve(args);
    await reach(service, 3);
    if (when === 'stopped') await service.stop('SIGKILL');
    ROTATIONS[name](path);
    if (when === 'stopped') service = await serve(args);

    await reach(service, MESSAGES.length);
    expect(outline(await service.timeline(ID))).toEqual(['deploy: MKMLizer 11']);
    await service.stop();
  });
});

test('late lines in a renamed file are read, and neither its gzip nor ingesting the files doubles any', async () => {
  const { folder, path, store } = scene();
  fs.writeFileSync(path, lines(0, 3));
  const service = await serve([folder, ...store]);
  await reach(service, 3);
  fs.renameSync(path, `${path}.1`);
  fs.writeFileSync(path, '');
  await sleep(500);
  fs.appendFileSync(`${path}.1`, lines(3, 6));
  fs.appendFileSync(path, lines(6, 9));
  await reach(service, 9);
  execFileSync('gzip', [`${path}.1`]);
  fs.appendFileSync(path, lines(9));
  await reach(service, MESSAGES.length);

  await ask(['ingest', folder, ...store]);
  await ask(['ingest', path, ...store]);
  expect(await messagesOf(service)).toEqual(MESSAGES);
  expect(outline(await service.timeline(ID))).toEqual(['deploy: MKMLizer 11']);
  await service.stop();
});

test('ingest and reprocess read the files of a rotated log as one, oldest first', async () => {
  const { folder, path, store } = scene();
  fs.writeFileSync(`${path}.10.gz`, gzipSync(lines(0, 1)));
  fs.writeFileSync(`${path}.9`, lines(1, 6));
  fs.writeFileSync(path, lines(6));
  await ask(['ingest', join(folder, 'app.*'), ...store]);
  const timeline = await ask(['timeline', ID, ...store]);
  expect(outline(timeline)).toEqual(['deploy: MKMLizer 11']);
  expect(await ask(['reprocess', ...store])).toMatchObject({ streams: 1, events: 12, skipped: [] });
  expect(await ask(['timeline', ID, ...store])).toEqual(timeline);
});

test.each([
  ['replaced', (path) => fs.rmSync(path)],
  ['written over, as if its inode were reused,', (path) => fs.truncateSync(path)],
])('a file that was %s while the service was stopped leaves one gap on the timeline', async (_, empty) => {
  const { path, store } = scene();
  fs.writeFileSync(path, lines(0, 3));
  const first = await serve([path, ...store]);
  await reach(first, 3);
  await first.stop();
  empty(path);
  fs.writeFileSync(path, lines(6));

  const second = await serve([path, ...store]);
  await eventually(async () =>
    expect(await messagesOf(second)).toEqual([
      ...MESSAGES.slice(0, 3),
      expect.stringContaining('may be missing'),
      ...MESSAGES.slice(6),
    ]),
  );
  expect(await second.all('events', { kind: 'gap' })).toMatchObject([{ submission: ID }]);
  await second.stop();
});

test('a file that is truncated before its end was read leaves a gap, and its new lines are read', async () => {
  const { path, store } = scene();
  fs.writeFileSync(path, lines(0, 2) + lines(2, 3).repeat(1e6));
  const service = await serve([path, ...store]);
  await eventually(() => service.timeline(ID));
  fs.writeFileSync(path, lines(6));

  await eventually(
    async () => expect(outline(await service.timeline(ID))).toEqual(['deploy: MKMLizer 11']),
    60_000,
  );
  expect(await service.all('events', { kind: 'gap' })).toMatchObject([
    { submission: ID, message: expect.stringContaining('truncated before its end was read') },
  ]);
  await service.stop();
});

test('a page is followed through a rotation, and through being replaced by a whole copy and by another page', async () => {
  const { path, store } = scene();
  const [page, other] = [example('healthy'), example('neighbours')];
  const middle = page.text.indexOf('\n', page.text.indexOf('Starting job')) + 1;
  fs.writeFileSync(path, page.text.slice(0, middle));
  const service = await serve([path, ...store]);
  await eventually(() => service.timeline(page.id));
  fs.renameSync(path, `${path}.1`);
  fs.writeFileSync(path, `${page.text.slice(middle)}\n`);
  await eventually(async () => expectTimeline(await service.timeline(page.id), page.expected));

  fs.writeFileSync(path, `${page.text}\n`);
  await sleep(500);
  fs.writeFileSync(path, `${other.text}\n`);
  await eventually(async () => expectTimeline(await service.timeline(other.id), other.expected));
  expectTimeline(await service.timeline(page.id), page.expected);
  const expected = await ask(['parse'], { input: `${page.text}\n${other.text}` });
  await eventually(async () =>
    expect((await service.all('events')).map(({ id }) => id).sort()).toEqual(
      expected.map(({ id }) => id).sort(),
    ),
  );
  await service.stop();
});

test('a pattern that matches nothing is an error once, and a warning to a service, which finds pods later', async () => {
  const { folder, store } = scene();
  const pattern = join(folder, '*/*/*.log');
  const refusal = `No file matches ${pattern}`;
  expect(await stagewatch(['parse', pattern])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(refusal),
  });

  const service = await serve([pattern, ...store]);
  await sleep(700);
  const container = join(folder, 'models_pipeline-0_0a1b2c3d-0000-4000-8000-123456789abc/main');
  fs.mkdirSync(container, { recursive: true });
  fs.writeFileSync(join(container, '0.log'), lines(0, 2).replaceAll('Z ', 'Z stdout F '));
  await reach(service, 2);
  const pod = { namespace: 'models', name: 'pipeline-0', container: 'main' };
  expect(await service.all('events')).toMatchObject([{ pod }, { pod }]);
  expect(await ask(['parse', join(folder, '**')])).toMatchObject([{ pod }, { pod }]);
  expect(service.output.stderr.split(refusal)).toHaveLength(2);
  await service.stop();
});

test('a path that exists is no pattern', async () => {
  const { folder } = scene();
  fs.writeFileSync(join(folder, '[a].log'), 'literal');
  fs.writeFileSync(join(folder, 'a.log'), 'matched');
  expect(await ask(['parse', join(folder, '[a].log')])).toMatchObject([{ message: 'literal' }]);
});

test('a failure is not lost to a long pause in the middle of its line, or to a restart there', async () => {
  const { path, store } = scene();
  const text = failingCheck(ID);
  fs.writeFileSync(path, text.slice(0, -40));
  const first = await serve([path, ...store]);
  await eventually(async () => expect((await messagesOf(first)).at(-1)).toBe(NO_RESPONSE.slice(0, -39)));
  await first.stop('SIGKILL');
  fs.appendFileSync(path, text.slice(-40));
  const second = await serve([path, ...store]);
  await eventually(async () =>
    expect((await second.timeline(ID)).stress_checks).toMatchObject([{ failed: 1 }]),
  );
  await second.stop();
});

test('a second service on the same folder is refused', async () => {
  const { store } = scene();
  const first = await serve(store);
  expect(await stagewatch(['serve', '--port', '0', ...store])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Another service'),
  });
  await first.stop();
});

import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { asPage, simulate } from '../../src/simulator/pipeline.js';
import { example, expectTimeline } from '../support/expected.js';
import { ask, BIN, stagewatch, temporaryFolder } from '../support/processes.js';
import { batchOf, START } from '../support/read.js';

const healthy = example('healthy');
const fileOf = (content, name = 'file') => {
  const path = join(temporaryFolder(), name);
  writeFileSync(path, content);
  return path;
};

describe('with the examples ingested', () => {
  const store = ['--data-dir', temporaryFolder()];
  let summary;
  beforeAll(async () => (summary = await ask(['ingest', 'examples', ...store])));

  test('the summary counts what can now be queried', async () => {
    expect(await ask(['events', '--all', ...store])).toHaveLength(summary.events);
    expect((await ask(['submissions', ...store])).map(({ key }) => key).sort()).toEqual(summary.submissions);
  });

  test('timeline prints JSON', async () =>
    expectTimeline(await ask(['timeline', healthy.id, ...store]), healthy.expected));

  test('timeline draws a waterfall that fits the width', async () => {
    const { stdout } = await stagewatch(['timeline', 'acme-plover-7b_v5', ...store], {
      env: { COLUMNS: '80' },
    });
    expect(stdout).toMatch(
      /^acme-plover-7b_v5 {2}torndown\n[^]*✗ 2 of 4 requests failed[^]*✓ MKMLizer +1m 20s +█+\n[^]*\? StressChecker +– +┄+ unfinished/,
    );
    expect(stdout.split('\n').filter((line) => line.length > 80)).toEqual([]);
  });

  test('a mistyped id exits with 1 and a suggestion', async () => {
    expect(await stagewatch(['timeline', 'acme-oter-8b_4410_v2', ...store])).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(`Did you mean ${healthy.id}?`),
    });
  });

  test('lists take limits and filters', async () => {
    expect(await ask(['submissions', '--limit', '2', ...store])).toHaveLength(2);
    expect(
      await ask([
        'events',
        '--submission',
        healthy.id,
        '--kind',
        'stress_response',
        '--search',
        'HEALTHY',
        ...store,
      ]),
    ).toHaveLength(5);
    expect(
      await ask(['stages', '--developer', 'acme', '--stage', 'MKMLizer', '--until', '2026-02-10', ...store]),
    ).toMatchObject([{ count: 1 }]);
    expect(await ask(['submissions', '--since', '1s', ...store])).toEqual([]);
  });

  test('flags win over variables, which win over the file', async () => {
    const config = ['--config', fileOf(`dataDir: ${store[1]}`)];
    const elsewhere = { env: { STAGEWATCH_DATA_DIR: temporaryFolder() } };
    expect(await ask(['submissions', ...config])).not.toEqual([]);
    expect(await ask(['submissions', ...config], elsewhere)).toEqual([]);
    expect(await ask(['submissions', ...store], elsewhere)).not.toEqual([]);
  });
});

test('parse reads standard input, and prints what the engine gives', async () => {
  expect(await ask(['parse'], { input: healthy.text })).toEqual(batchOf(healthy.text).events);
});

test('parse gives the same events in the same order when a second thread shares a large input', async () => {
  const { lives } = simulate({ seed: 2, submissions: 260, atOnce: 4, start: START });
  const text = lives.map((life) => asPage(life, Infinity, true)).join('');
  expect(text.length).toBeGreaterThan(2.5e6);
  const sorted = (event) => JSON.stringify(event, Object.keys({ ...event, ...event.data }).sort());
  expect(
    (await ask(['parse', fileOf(text)])).map(sorted).join('\n') ===
      batchOf(text).events.map(sorted).join('\n'),
  ).toBe(true);
});

test('ingest shows a bar on a terminal', () => {
  const command = `'${process.execPath}' '${BIN}' ingest examples --data-dir '${temporaryFolder()}'`;
  const { stdout } = spawnSync(
    'script',
    process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', command] : ['-qc', command, '/dev/null'],
    { encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] },
  );
  expect(stdout).toMatch(/[█░]{30} \d+% [^]*Stored \d+ events/);
});

test('text from a log cannot command a terminal or a spreadsheet', async () => {
  const store = ['--data-dir', temporaryFolder()];
  const hostile = '\x1b]0;title\x07\x9b31m';
  const input = `submission_id: a_v1\nmodel_repo: ${hostile}\nRunning pipeline stage =1+${hostile}\nValueError: ${hostile}`;
  await stagewatch(['ingest', ...store], { input });

  for (const command of [
    ['timeline', 'a_v1'],
    ['timeline', 'a_v1', '--json'],
    ['events'],
    ['events', '--json'],
    ['submissions'],
    ['stages'],
  ]) {
    const { stdout } = await stagewatch([...command, ...store]);
    expect([
      command,
      stdout.includes('title'),
      [...'\x1b\x07\x9b'].some((code) => stdout.includes(code)),
    ]).toEqual([command, true, false]);
  }
  expect((await stagewatch(['stages', '--csv', ...store])).stdout).toMatch(/^name,count,p50_s.*\n"'=1\+/);
});

describe('bad input', () => {
  const oneLine = (pattern) =>
    expect.stringMatching(new RegExp(`^stagewatch: [^\\n]*${pattern.source}[^\\n]*\\n$`));

  test.each([
    ['missing', () => '/no/such/file', /no such file/],
    ['not text', () => fileOf(readFileSync(process.execPath).subarray(0, 4096)), /not text/],
    [
      'a damaged gzip',
      () => fileOf(gzipSync(example('neighbours').text).subarray(0, 900)),
      /gzip data is damaged/,
    ],
  ])('a file that is %s is named, and the others are still read', async (_, path, cause) => {
    const store = ['--data-dir', temporaryFolder()];
    expect(await stagewatch(['ingest', path(), healthy.path, ...store])).toMatchObject({
      code: 2,
      stderr: oneLine(cause),
    });
    expectTimeline(await ask(['timeline', healthy.id, ...store]), healthy.expected);
  });

  test('a file with nothing recognisable gets a warning, and is kept', async () => {
    const { code, stdout, stderr } = await stagewatch(['parse', fileOf('shopping\nlist')]);
    expect([code, stdout.trim().split('\n').length, stderr]).toEqual([
      0,
      2,
      oneLine(/warning: Nothing in .* is recognisable/),
    ]);
  });

  test.each([
    [['timeline'], {}, /Give a submission's id/],
    [['stages', '--jsno'], {}, /unknown option.*--json/],
    [['events', '--limit', 'many'], {}, /--limit: expected a whole number/],
    [['events', '--kind', 'stage'], {}, /--kind: .*stage_start/],
    [['events', '--since', '01/02/2026'], {}, /--since: expected a date/],
    [['stages', '--elasticsearch', 'localhost:9200'], {}, /--elasticsearch: expected an address/],
    [['stages', '--index-prefix', 'Logs'], {}, /--index-prefix: expected lower-case/],
    [['serve'], { STAGEWATCH_PORT: 'http' }, /STAGEWATCH_PORT: expected a port/],
    [['serve', '--namespace', 'models'], { KUBECONFIG: '/no/such/file' }, /Cannot read the kubeconfig/],
    [['stages', '--config', '/no/such.yaml'], {}, /Cannot read \/no\/such.yaml/],
    [
      ['stages', '--config', fileOf('port: 1\ndata_dri: x\nmax_streams: few', 'a.yaml')],
      {},
      /a.yaml:2: .*did you mean data_dir.*a.yaml:3: max_streams/,
    ],
    [['stages', '--config', fileOf('port: [1', 'b.yaml')], {}, /b.yaml:1: this is not YAML/],
    [['ingest', healthy.path, '--data-dir', healthy.path], {}, /Cannot use .* as a store/],
  ])('%j with %j exits with 2', async (args, env, cause) => {
    expect(await stagewatch(args, { env })).toEqual({ code: 2, stdout: '', stderr: oneLine(cause) });
  });

  test.each([['ingest', healthy.path], ['timeline', 'a_v1'], ['stages']])(
    '%s exits with 3 when the store is away, and keeps its password',
    async (...args) => {
      const { code, stderr } = await stagewatch([
        ...args,
        '--elasticsearch',
        'http://me:hunter2@127.0.0.1:1',
      ]);
      expect([code, stderr, stderr.includes('hunter2')]).toEqual([
        3,
        oneLine(/Cannot reach Elasticsearch at http:\/\/127.0.0.1:1/),
        false,
      ]);
    },
  );

  test('asking does not create a store', async () => {
    const folder = join(temporaryFolder(), 'typo');
    expect(await stagewatch(['submissions', '--data-dir', folder])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('no store yet'),
    });
    expect(existsSync(folder)).toBe(false);
  });
});

import { execFile } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import { buildSync } from 'esbuild';
import { systemClock } from '../../src/runtime/clock.js';
import { DEFAULT_UPGRADE } from '../../src/storage/migrations/index.js';
import { openDatabase } from '../../src/storage/sqlite/database.js';
import { lockJournal } from '../../src/storage/sqlite/lock.js';
import { thawDatabase } from '../released/freezing.js';
import { temporaryFolder } from '../support/processes.js';

function releasedStore() {
  const path = join(temporaryFolder(), 'stagewatch.db');
  thawDatabase('test/released/format-1/sqlite.sql', path, '/logs');
  return path;
}

function read(path, sql) {
  const database = new Sqlite(path);
  const rows = database.prepare(sql).raw().all();
  database.close();
  return rows;
}

const formatOf = (path) => read(path, 'PRAGMA user_version')[0][0];
const versionsIn = (path) => read(path, 'SELECT version FROM events ORDER BY id').flat();

const script = join(temporaryFolder(), 'upgrading.mjs');
symlinkSync(resolve('node_modules'), join(script, '../node_modules'));
buildSync({
  entryPoints: ['test/storage/upgrading-process.ts'],
  outfile: script,
  bundle: true,
  format: 'esm',
  packages: 'external',
  platform: 'node',
});
const upgrade = (...args) => promisify(execFile)(process.execPath, [script, ...args]);

const NOTES = {
  format: 2,
  does: 'adding notes',
  sqlite: (database) => {
    database.exec('CREATE TABLE notes (text)');
    for (const real of DEFAULT_UPGRADE.migrations) real.sqlite?.(database);
  },
};
const quietly = (...migrations) => ({ migrations, tell: () => {} });

test('the migrations are numbered from 2, without a gap', () => {
  const formats = DEFAULT_UPGRADE.migrations.map(({ format }) => format);
  expect(formats).toEqual(formats.map((_, at) => at + 2));
});

test('an older store is upgraded once, aloud, and is then too new for the older version', () => {
  const [path, told] = [releasedStore(), []];
  for (let opening = 0; opening < 2; opening++)
    openDatabase(path, { migrations: [NOTES], tell: (line) => told.push(line) }).close();
  expect(told.filter((line) => line.includes('to format'))).toEqual([
    `Upgrading ${path} to format 2: adding notes.`,
  ]);
  expect(read(path, 'SELECT * FROM notes')).toEqual([]);
  expect(() => openDatabase(path, quietly())).toThrow(
    `${path} has store format 2, and this stagewatch reads format 1`,
  );
});

test('a new store has the latest format, and nothing is said', () => {
  const told = [];
  const database = openDatabase(':memory:', { migrations: [NOTES], tell: (line) => told.push(line) });
  expect([database.pragma('user_version', { simple: true }), told]).toEqual([2, []]);
  expect(database.prepare('SELECT * FROM notes').all()).toEqual([]);
});

test.each([
  [2, 1],
  [3, 1],
  [4, 2],
  [5, 2],
  [6, 3],
])('a kill at point %i leaves format %i whole, and the next opening finishes', async (point, format) => {
  const path = releasedStore();
  const before = versionsIn(path);
  await expect(upgrade(path, String(point))).rejects.toMatchObject({ signal: 'SIGKILL' });
  expect([formatOf(path), versionsIn(path)]).toEqual([format, before.map((version) => version + format - 1)]);
  await upgrade(path, '0');
  expect([formatOf(path), versionsIn(path)]).toEqual([3, before.map((version) => version + 2)]);
});

test('processes that open at once take each step once', async () => {
  const path = releasedStore();
  const before = versionsIn(path);
  const outputs = await Promise.all([1, 2, 3].map(() => upgrade(path)));
  expect(outputs.flatMap(({ stdout }) => stdout.match(/format \d/g) ?? []).sort()).toEqual([
    'format 2',
    'format 3',
  ]);
  expect(versionsIn(path)).toEqual(before.map((version) => version + 2));
});

test('a store is not upgraded under an older service', async () => {
  const path = releasedStore();
  const lock = await lockJournal(path, systemClock);
  expect(() => openDatabase(path, quietly(NOTES))).toThrow(/an older service is writing to it/);
  lock.close();
  expect(formatOf(path)).toBe(1);
});

test('a store from before a dimension gets its column and its values', () => {
  const path = releasedStore();
  const gpus = 'SELECT id, gpu FROM stages ORDER BY id';
  const before = read(path, gpus);
  expect(before.flat()).toContain('NVIDIA L40S');
  new Sqlite(path).exec('ALTER TABLE stages DROP COLUMN gpu').close();
  openDatabase(path, { tell: () => {} }).close();
  expect(read(path, gpus)).toEqual(before);
});

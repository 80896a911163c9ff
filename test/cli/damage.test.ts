import { chmodSync, closeSync, openSync, readdirSync, renameSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import { thawDatabase } from '../released/freezing.js';
import { example } from '../support/expected.js';
import { ask, eventually, serve, stagewatch, temporaryFolder } from '../support/processes.js';
import { startReceiver } from '../support/receiver.js';

const { id, path } = example('healthy');

test.concurrent.each([
  ['one page of old events', "SELECT min(pageno) FROM dbstat WHERE name = 'events' AND pagetype = 'leaf'"],
  ['every table', 'SELECT rootpage FROM sqlite_schema WHERE rootpage > 0'],
])('damage to %s is refused, reported, and mended by following the advice', async (_, damagedPages) => {
  const [folder, hook] = [temporaryFolder(), await startReceiver()];
  const [store, file, backup] = [['--data-dir', folder], join(folder, 'stagewatch.db'), join(folder, 'copy')];
  await ask(['ingest', 'examples', ...store]);
  await ask(['backup', backup, ...store]);
  const database = new Sqlite(file);
  const pages = database.prepare(damagedPages).pluck().all();
  database.close();
  const descriptor = openSync(file, 'r+');
  for (const page of pages) writeSync(descriptor, Buffer.alloc(4096, 'x'), 0, 4096, (page - 1) * 4096);
  closeSync(descriptor);

  const [service, doctor] = await Promise.all([
    serve([path, ...store, '--alert-webhook', hook.url]),
    stagewatch(['doctor', ...store]),
  ]);
  expect(doctor).toMatchObject({ code: 1, stdout: expect.stringContaining('The file is damaged') });
  expect(await service.push('a', 'a line\n')).toMatchObject({
    status: 503,
    body: { message: expect.stringContaining('put a backup in its place') },
  });
  expect([(await service.get('/healthz')).status, (await service.get('/readyz')).status]).toEqual([200, 503]);
  await eventually(() => expect(hook.alerts('backlog')[0].summary).toContain('The file is damaged'));
  await service.stop();

  for (const name of readdirSync(folder).filter((each) => each.startsWith('stagewatch.db')))
    renameSync(join(folder, name), join(folder, `damaged-${name}`));
  renameSync(backup, file);
  expect((await ask(['timeline', id, ...store])).runs).not.toEqual([]);
});

test.concurrent.each(['this version', 'the release'])(
  'a read-only folder of %s answers, and takes nothing',
  async (writer) => {
    const folder = temporaryFolder();
    const [store, file] = [['--data-dir', folder], join(folder, 'stagewatch.db')];
    if (writer === 'the release') thawDatabase('test/released/format-1/sqlite.sql', file, '/logs');
    else await ask(['ingest', path, ...store]);
    chmodSync(file, 0o444);
    chmodSync(folder, 0o555);
    // Root may write anywhere.
    const as = { uid: process.getuid() === 0 ? 65534 : undefined };
    const [{ key }] = await ask(['submissions', ...store], as);
    const deleted = await stagewatch(['delete', key, ...store], as);
    chmodSync(folder, 0o755);
    expect(deleted).toMatchObject({ code: 2, stderr: expect.stringContaining('readonly') });
    expect(readdirSync(folder)).toEqual(['stagewatch.db']);
  },
);

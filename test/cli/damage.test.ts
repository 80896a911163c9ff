import {
  chmodSync,
  closeSync,
  copyFileSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import { thawDatabase } from '../released/freezing.js';
import { example } from '../support/expected.js';
import { ask, eventually, serve, stagewatch, temporaryFolder } from '../support/processes.js';
import { startReceiver } from '../support/receiver.js';

const { id, path } = example('healthy');
// Root may read and write anywhere.
const UNPRIVILEGED = { uid: process.getuid() === 0 ? 65534 : undefined };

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

test.concurrent('a store that is deleted under the service takes no more lines', async () => {
  const folder = temporaryFolder();
  const service = await serve(['--data-dir', folder]);
  await service.push('a', 'the first line\n');
  await service.all('events');
  rmSync(join(folder, 'stagewatch.db'));
  expect(await service.push('a', 'a line\n')).toMatchObject({
    status: 503,
    body: { message: expect.stringContaining('was deleted') },
  });
  expect((await service.get('/readyz')).status).toBe(503);
  await service.stop();
});

test.concurrent('a read-only copy without its -shm file answers with what its -wal file holds', async () => {
  const [folder, copy] = [temporaryFolder(), temporaryFolder()];
  const service = await serve(['--data-dir', folder]);
  await service.push('a', 'Starting job with name acme-v1-mkmlizer\n');
  for (const name of ['stagewatch.db', 'stagewatch.db-wal'])
    copyFileSync(join(folder, name), join(copy, name));
  await service.stop();
  for (const name of readdirSync(copy)) chmodSync(join(copy, name), 0o444);
  chmodSync(copy, 0o555);
  const found = await ask(['submissions', '--data-dir', copy], UNPRIVILEGED).finally(() =>
    chmodSync(copy, 0o755),
  );
  expect(found).toMatchObject([{ key: 'acme-v1' }]);
});

test.concurrent('a followed file that cannot be read is trouble until it can', async () => {
  const [folder, file] = [temporaryFolder(), join(temporaryFolder(), 'a.log')];
  writeFileSync(file, 'a line\n', { mode: 0 });
  for (const each of [folder, dirname(file)]) chmodSync(each, 0o777);
  const service = await serve([file, '--data-dir', folder], UNPRIVILEGED);
  const trouble = async () => (await service.get('/api/v1/status')).body.sources[0].trouble;
  await eventually(async () => expect(await trouble()).toContain(file));
  chmodSync(file, 0o644);
  await eventually(async () => expect(await trouble()).toBeNull());
  await service.stop();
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
    const [{ key }] = await ask(['submissions', ...store], UNPRIVILEGED);
    const deleted = await stagewatch(['delete', key, ...store], UNPRIVILEGED);
    chmodSync(folder, 0o755);
    expect(deleted).toMatchObject({ code: 2, stderr: expect.stringContaining('readonly') });
    expect(readdirSync(folder)).toEqual(['stagewatch.db']);
  },
);

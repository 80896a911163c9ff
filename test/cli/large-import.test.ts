import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from '@jest/globals';
import { asPodLog, simulate } from '../../src/simulator/pipeline.js';
import { openDatabase } from '../../src/storage/sqlite/database.js';
import { ask, stagewatch, temporaryFolder } from '../support/processes.js';
import { batchOf, outline, START, timelinesIn } from '../support/read.js';

// Large enough for a second thread to store it, in several batches.
const text = asPodLog(simulate({ seed: 3, submissions: 170, atOnce: 8, start: START }).log);
const path = join(temporaryFolder(), 'pod.log');
beforeAll(() => {
  expect(text.length).toBeGreaterThan(2.2e6);
  writeFileSync(path, text);
});

test('every event is stored where it belongs, and timelines are whole', async () => {
  const store = ['--data-dir', temporaryFolder()];
  const batch = batchOf(text);
  const { submissions } = await ask(['ingest', path, ...store]);

  const places = (events) => events.map(({ id, submission, stage }) => `${id} ${submission} ${stage}`).sort();
  expect(places(await ask(['events', '--all', ...store]))).toEqual(places(batch.events));
  const timelines = timelinesIn(batch);
  const key = submissions.find((each) => timelines.get(each)?.runs.length === 4);
  expect(outline(await ask(['timeline', key, ...store]))[0]).toBe(outline(timelines.get(key))[0]);
});

test('a write that fails in the second thread is reported', async () => {
  const folder = temporaryFolder();
  const database = openDatabase(join(folder, 'stagewatch.db'));
  database.exec("CREATE TRIGGER fault BEFORE INSERT ON events BEGIN SELECT raise(ABORT, 'no room'); END");
  database.close();

  const { code, stderr } = await stagewatch(['ingest', path, '--data-dir', folder]);
  expect(stderr).toMatch(/^stagewatch: Cannot use .* no room\..*\n$/);
  expect(code).toBe(2);
});

test('no later batch overtakes one that failed, and a second import completes the store', async () => {
  const folder = temporaryFolder();
  const { events } = batchOf(text);
  const database = openDatabase(join(folder, 'stagewatch.db'));
  const count = database.prepare('SELECT count(*) FROM events').pluck();
  database.exec(
    `CREATE TRIGGER fault BEFORE INSERT ON events WHEN new.id = '${events[0].id}' BEGIN SELECT raise(ABORT, 'no room'); END`,
  );
  expect((await stagewatch(['ingest', path, '--data-dir', folder])).code).toBe(2);
  expect(count.get()).toBe(0);

  database.exec('DROP TRIGGER fault');
  await ask(['ingest', path, '--data-dir', folder]);
  expect(count.get()).toBe(events.length);
  database.close();
});

import { expect, test } from '@jest/globals';
import { batchWith } from '../../src/core/model/observations.js';
import { IngestCounters } from '../../src/health/counters.js';
import { parseCheckpoint } from '../../src/ingest/checkpoints.js';
import { JournalIntake } from '../../src/ingest/intake.js';
import { Linker } from '../../src/ingest/linker.js';
import { asPodLog, simulate } from '../../src/simulator/pipeline.js';
import { openDatabase } from '../../src/storage/sqlite/database.js';
import { SqliteJournal } from '../../src/storage/sqlite/journal.js';
import { SqliteStore } from '../../src/storage/sqlite/store.js';
import { batchOf, engine, START, timed } from '../support/read.js';
import { steppedClock } from '../support/stepped-clock.js';
import { memoryLog } from '../support/writer.js';

const { log } = simulate({ seed: 3, submissions: 8, atOnce: 8, start: START });
const lines = asPodLog(log).trimEnd().split('\n');

const FEEDS = {
  'a file': (intake) => {
    const feed = intake.document('log', false);
    return { ...feed, take: (at) => feed.push(lines[at], false) };
  },
  'a file of three pods': (intake) => {
    const feed = intake.document('log', false);
    return { ...feed, take: (at) => feed.push(`[pod/pipeline-${(at >> 6) % 3}/main] ${lines[at]}`, false) };
  },
  'a pod': (intake) => {
    const feed = intake.stream('log', {});
    return { ...feed, take: (at) => feed.push(log[at], String(at).padStart(6, '0')) };
  },
};

/** Commits every fifth line, and loads the reader from the journal again every `restartEvery` lines. */
async function follow(open, restartEvery) {
  const [clock, batches] = [steppedClock(START), []];
  const keep = (batch) => batches.push(JSON.stringify(batch));
  const journal = new SqliteJournal(openDatabase(':memory:'), keep, { clock });
  const context = { engine, journal, clock, log: memoryLog(), counters: new IngestCounters() };
  const linker = new Linker(new SqliteStore(openDatabase(':memory:')));
  const intake = new JournalIntake({ ...context, linker, stop: new AbortController().signal });
  let [feed, replayed] = [open(intake), 0];
  for (let at = 1; at < lines.length; at++) {
    feed.take(at);
    if (at % 35 === 0) feed.idle(800);
    if (at % 5 === 0) await feed.commit(at);
    if (at % restartEvery > 0) continue;
    replayed += journal.checkpoint('log').split('\n').length - 1;
    expect(intake.cursor('log')).toBe(at);
    feed = open(intake);
  }
  await intake.compact();
  return { batches, replayed, checkpoint: journal.checkpoint('log') };
}

test.each(Object.keys(FEEDS))(
  '%s goes on from its saved changes as if it had never stopped',
  async (name) => {
    const [steady, restarted] = [await follow(FEEDS[name], Infinity), await follow(FEEDS[name], 55)];
    expect(restarted.replayed).toBeGreaterThan(50);
    expect(restarted.batches.map((text) => JSON.parse(text))).toEqual(
      steady.batches.map((text) => JSON.parse(text)),
    );
    expect(restarted.checkpoint).not.toContain('\n');
    expect(parseCheckpoint('log', restarted.checkpoint)).toEqual(parseCheckpoint('log', steady.checkpoint));
  },
);

test('a large record is stored as changes, and reads the same after a rollback and through a new cache', async () => {
  const line = (at) =>
    `${at} Failed to get response for submission a_v1: ('http://a-v1.invalid/', 'timeout')\n`;
  const { observations } = batchOf(timed(Array.from({ length: 1060 }, (_, at) => line(at)).join('')));
  const database = openDatabase(':memory:');
  const [store, whole] = [new SqliteStore(database), new SqliteStore(openDatabase(':memory:'))];
  await store.write(batchWith({ observations: observations.slice(0, 1030) }));
  for (const each of observations.slice(1030)) {
    database.exec('BEGIN');
    store.writer.apply(batchWith({ observations: [{ ...each, id: `${each.id}-undone` }] }));
    store.writer.submissionRecord('a-v1');
    database.exec('ROLLBACK');
    await store.write(batchWith({ observations: [each] }));
  }
  await whole.write(batchWith({ observations }));

  const record = await store.submissionRecord('a-v1');
  const ids = ({ observations }) =>
    observations.filter(({ type }) => type === 'request_failure').map(({ id }) => id);
  expect(database.prepare('SELECT count(*) FROM dossier_changes').pluck().get()).toBe(30);
  expect(await new SqliteStore(database).submissionRecordsAfter('', 5)).toEqual([record]);
  expect(ids(record)).toEqual(ids(await whole.submissionRecord('a-v1')));
  expect((await store.submissions({}, { limit: 1 }))[0].failed_requests).toBe(1060);

  await store.expire({ timelines: Infinity });
  expect(database.prepare('SELECT count(*) FROM dossier_changes').pluck().get()).toBe(0);
});

import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { LineSplitter } from '../../src/core/unwrap/line-splitter.js';
import { IngestCounters } from '../../src/health/counters.js';
import { JournalIntake } from '../../src/ingest/intake.js';
import { Linker } from '../../src/ingest/linker.js';
import { systemClock as clock } from '../../src/runtime/clock.js';
import { asPodLog, simulate } from '../../src/simulator/pipeline.js';
import { openDatabase } from '../../src/storage/sqlite/database.js';
import { SqliteJournal } from '../../src/storage/sqlite/journal.js';
import { SqliteStore } from '../../src/storage/sqlite/store.js';
import { example, logOf } from '../support/expected.js';
import { engine, START } from '../support/read.js';
import { memoryLog } from '../support/writer.js';
import { effort, mangledLog, TIMEOUT_MS } from './fuzzing.js';

/** Reads the bytes in pieces, with a commit after each, and gives all that the store then holds. */
async function recordsAfter(bytes, cuts) {
  const database = openDatabase(':memory:');
  const { writer } = new SqliteStore(database);
  const journal = new SqliteJournal(database, (batch) => writer.apply(batch), { clock });
  const intake = new JournalIntake({
    engine,
    journal,
    linker: new Linker(new SqliteStore(database)),
    counters: new IngestCounters(),
    clock,
    log: memoryLog(),
    stop: new AbortController().signal,
  });

  let feed = intake.document('log', true);
  const splitter = new LineSplitter((text, cut) => feed.push(text, cut));
  let offset = 0;
  for (const { at, restart } of [...cuts.toSorted((a, b) => a.at - b.at), { at: bytes.length }]) {
    splitter.push(bytes.subarray(offset, at));
    offset = at;
    await feed.commit(offset);
    if (restart) feed = intake.document('log', false);
  }
  splitter.end();
  feed.end();
  await feed.commit(offset);

  const rows = (sql) => database.prepare(sql).all();
  const observations = rows('SELECT key FROM dossiers ORDER BY key').flatMap(
    ({ key }) => writer.submissionRecord(key).observations,
  );
  const records = {
    events: rows('SELECT id, kind, submission, stage, message, rest FROM events ORDER BY id'),
    observations: observations.filter(({ type }) => type !== 'retracted'),
    submissions: rows('SELECT * FROM submissions ORDER BY key'),
    stages: rows('SELECT * FROM stages ORDER BY key, id'),
  };
  database.close();
  // When a line arrived is the one thing that a cut may change.
  return JSON.parse(JSON.stringify(records, (name, value) => (name === 'arrived_ms' ? undefined : value)));
}

const INPUTS = {
  'the examples': readdirSync('examples')
    .map((file) => readFileSync(`examples/${file}`, 'utf8'))
    .join('\n'),
  'logs without headers': ['neighbours', 'unfinished-profile']
    .map((name) => logOf(example(name).text))
    .join('\n'),
  'a crowded pod': asPodLog(simulate({ seed: 3, submissions: 12, atOnce: 2000, start: START }).log),
};

test.each(Object.entries(INPUTS))(
  'any cut of %s, with or without a restart there, gives the same records',
  async (_, text) => {
    const bytes = Buffer.from(text);
    const whole = await recordsAfter(bytes, []);
    const cut = fc.record({ at: fc.noBias(fc.nat(bytes.length)), restart: fc.boolean() });

    expect(whole.stages.length).toBeGreaterThan(10);
    await fc.assert(
      fc.asyncProperty(fc.array(cut, { maxLength: 120, size: 'max' }), async (cuts) => {
        expect(await recordsAfter(bytes, cuts)).toEqual(whole);
      }),
      { ...effort(0.02), endOnFailure: true },
    );
  },
  TIMEOUT_MS,
);

test(
  'any cut of a mangled log, with a restart there, gives the same records',
  async () => {
    await fc.assert(
      fc.asyncProperty(
        mangledLog,
        fc.array(fc.noBias(fc.nat(1000)), { maxLength: 30, size: 'max' }),
        async ({ text }, shares) => {
          const bytes = Buffer.from(text);
          const cuts = shares.map((share) => ({
            at: Math.floor((share * bytes.length) / 1000),
            restart: true,
          }));
          expect(await recordsAfter(bytes, cuts)).toEqual(await recordsAfter(bytes, []));
        },
      ),
      { ...effort(0.2), endOnFailure: true },
    );
  },
  TIMEOUT_MS,
);

import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { conditionsOf, ruleSettingsSchema } from '../../src/alerting/rules/index.js';
import { IngestCounters } from '../../src/health/counters.js';
import { Follower } from '../../src/ingest/follower.js';
import { Linker } from '../../src/ingest/linker.js';
import { FileSource } from '../../src/ingest/sources/files/file-source.js';
import { Supervisor } from '../../src/ingest/sources/supervisor.js';
import { systemClock } from '../../src/runtime/clock.js';
import { openDatabase } from '../../src/storage/sqlite/database.js';
import { partsOf } from '../../src/storage/sqlite/parts.js';
import { eventually, temporaryFolder } from '../support/processes.js';
import { engine, START } from '../support/read.js';
import { steppedClock } from '../support/stepped-clock.js';
import { memoryLog, running } from '../support/writer.js';

/** `onCommit` is given the messages of each batch first, and may throw. */
function following(source, clock, onCommit = () => {}) {
  const { store, journal, alertJournal } = partsOf(openDatabase(':memory:'), undefined, { clock });
  const commit = journal.commit.bind(journal);
  journal.commit = async (given) => {
    await onCommit(given.batch.events.map(({ message }) => message));
    await commit(given);
  };
  const follower = new Follower({
    ...{ engine, journal, clock, log: memoryLog(), counters: new IngestCounters(), monitor: {} },
    followed: { sources: [source] },
    linker: new Linker(store),
    storage: { local: store, alertJournal, outbox: null },
    settings: { journal_limit_mb: 1 },
  });
  const messages = async () => (await store.events({}, { limit: 100 })).map(({ message }) => message).sort();
  return { follower, messages, stop: running(follower) };
}

function alertsOf({ status }) {
  const nothing = { lines: 0, unknown: 0 };
  const watched = {
    status: { ...status, store: { trouble: null } },
    unknownTrend: () => ({ recent: nothing, earlier: nothing, examples: [] }),
  };
  return conditionsOf('service', watched, ruleSettingsSchema.parse({})).map(({ rule }) => rule);
}

test('a source that throws is started again, ever more slowly, and is alerted on until it recovers', async () => {
  const [clock, log, starts] = [steppedClock(START), memoryLog(), []];
  const source = {
    state: { description: 'the pipe', matched: null, streams: 1, trouble: null },
    supervisor: new Supervisor(log, clock),
    async follow(_, stop) {
      if (starts.push(clock.now()) <= 10) throw new Error('It broke.');
      await clock.sleep(Infinity, stop);
    },
  };
  const { follower } = following(source, clock);
  await clock.step(1000);
  expect(follower.status).toMatchObject({
    sources: [{ state: 'restarting', trouble: expect.stringContaining('It broke.') }],
    breakdown: expect.stringContaining('the pipe'),
  });
  expect(alertsOf(follower)).toEqual(['source_stopped']);

  await clock.step(130_000);
  const pauses = starts.slice(1).map((at, index) => at - starts[index]);
  expect([pauses[0] <= 200, pauses[9] > 20_000, Math.max(...pauses) <= 30_000]).toEqual([true, true, true]);
  expect(follower.status).toMatchObject({ sources: [{ state: 'running', restarts: 10 }], breakdown: null });
  expect([alertsOf(follower), log.lines.length]).toEqual([[], 1]);
});

test('a file that cannot be committed holds up no other, and loses no line', async () => {
  const folder = temporaryFolder();
  writeFileSync(join(folder, 'a.log'), 'first\npoison\n');
  writeFileSync(join(folder, 'b.log'), 'other\n');
  let isBroken = true;
  const source = new FileSource([folder], memoryLog(), systemClock);
  const { follower, messages, stop } = following(source, systemClock, (lines) => {
    if (isBroken && lines.includes('poison')) throw new TypeError('A bug.');
  });
  await eventually(async () => expect(await messages()).toEqual(['other']));
  await eventually(() =>
    expect(follower.status).toMatchObject({ sources: [{ state: 'restarting' }], breakdown: null }),
  );

  isBroken = false;
  await eventually(async () => expect(await messages()).toEqual(['first', 'other', 'poison']));
  await eventually(() => expect(alertsOf(follower)).toEqual([]));
  await stop();
});

test("a live line is committed in the middle of another file's backlog", async () => {
  const [folder, clock, commits] = [temporaryFolder(), steppedClock(START), []];
  writeFileSync(join(folder, 'a.log'), `${'old '.repeat(500)}\n`.repeat(2000));
  writeFileSync(join(folder, 'b.log'), '2026-01-01T00:00:00Z first\n');
  const source = new FileSource([folder], memoryLog(), clock);
  const { stop } = following(source, clock, async ([first]) => {
    if (first === undefined) return;
    commits.push(first.slice(0, 4));
    if (commits.at(-2) === 'firs') appendFileSync(join(folder, 'b.log'), 'live line\n');
    await clock.step(200);
  });
  await eventually(() => expect(commits).toContain('live'));
  await eventually(() => expect(commits.at(-1)).toBe('old '));
  expect(commits.indexOf('live')).toBeLessThan(6);
  await stop();
});

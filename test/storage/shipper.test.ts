import { expect, test } from '@jest/globals';
import { StagewatchError } from '../../src/core/model/errors.js';
import { MINUTE, SECOND } from '../../src/core/model/units.js';
import { Changes } from '../../src/runtime/changes.js';
import { CheckpointMirror } from '../../src/storage/checkpoint-mirror.js';
import { Shipper } from '../../src/storage/shipper.js';
import { openDatabase } from '../../src/storage/sqlite/database.js';
import { SqliteJournal } from '../../src/storage/sqlite/journal.js';
import { SqliteOutbox } from '../../src/storage/sqlite/outbox.js';
import { SqliteStore } from '../../src/storage/sqlite/store.js';
import { batchOf, START } from '../support/read.js';
import { converted } from '../support/scripts.js';
import { steppedClock } from '../support/stepped-clock.js';
import { memoryLog, running } from '../support/writer.js';

/** A journal that ships to a second store in memory. */
function shipping(store = new SqliteStore(openDatabase(':memory:'))) {
  const [clock, changes, log] = [steppedClock(START), new Changes(), memoryLog()];
  const database = openDatabase(':memory:');
  const outbox = new SqliteOutbox(database, 1e6);
  const journal = new SqliteJournal(database, (batch) => outbox.append(batch), { clock, changes });
  const mirror = new CheckpointMirror('writer', journal, store, clock);
  const shipper = new Shipper({ outbox, store, mirror, changes, tracer: null, clock, log });
  const commit = (key) =>
    journal.commit({ batch: batchOf(converted(key, 9)), checkpoint: { source: 'log', state: key } });
  return { clock, log, store, outbox, journal, shipper, commit, stop: running(shipper) };
}

test('a commit is shipped before any time passes', async () => {
  const { clock, store, outbox, commit } = shipping();
  await clock.step();
  commit('a-v1');
  await clock.step();
  expect([await store.submissionKeys({}), outbox.backlog().batches]).toEqual([['a-v1'], 0]);
});

test('a trickle of commits is refreshed once a second, and its last one is not forgotten', async () => {
  const { clock, store, commit } = shipping();
  await clock.step();
  const refreshedAt = [];
  store.refresh = async () => refreshedAt.push(clock.now() - START);
  for (let at = 0; at < 8; at++) {
    commit(`a-v${at}`);
    await clock.step();
    await clock.step(0.3 * SECOND);
  }
  await clock.step(MINUTE);
  expect(refreshedAt).toEqual([0, 1000, 2000, 3000]);
});

test('commits that come faster than the store takes them are refreshed too', async () => {
  const { clock, store, commit } = shipping();
  await clock.step();
  const refreshedAt = [];
  store.refresh = async () => refreshedAt.push(clock.now() - START);
  store.write = () => clock.sleep(0.25 * SECOND, new AbortController().signal).then(() => []);
  for (let at = 0; at < 16; at++) {
    commit(`a-v${at}`);
    await clock.step();
    await clock.step(0.25 * SECOND);
  }
  delete store.write;
  await clock.step(SECOND);
  expect(refreshedAt.slice(0, 3)).toEqual([500, 1500, 2500]);
});

test('an outage is logged once, loses nothing, and ends within three seconds of the store', async () => {
  const { clock, log, store, outbox, shipper, commit } = shipping();
  store.write = () => Promise.reject(new StagewatchError('unavailable', 'It is down.'));
  commit('a-v1');
  commit('b-v1');
  await clock.step(MINUTE);
  expect([shipper.trouble, outbox.backlog().batches]).toEqual(['It is down.', 2]);
  expect(log.lines).toEqual(['It is down. Lines are kept in the journal meanwhile.']);

  delete store.write;
  await clock.step(3 * SECOND);
  expect([shipper.trouble, await store.submissionKeys({})]).toEqual([null, ['a-v1', 'b-v1']]);
});

test('a refused record is kept, and holds up nothing', async () => {
  const { clock, store, outbox, commit } = shipping();
  store.write = async (batch) => batch.events.slice(0, 1).map(({ id }) => ({ id, reason: 'no', batch }));
  commit('a-v1');
  await clock.step();
  expect([outbox.refusedCount(), outbox.backlog().batches]).toEqual([1, 0]);
});

test("a stop ships what is left, and a new journal goes on from the store's copy of the checkpoint", async () => {
  const first = shipping();
  await first.clock.step();
  first.commit('a-v1');
  await first.stop();

  const second = shipping(first.store);
  await second.shipper.restore();
  expect(second.journal.checkpoint('log')).toBe('a-v1');
});

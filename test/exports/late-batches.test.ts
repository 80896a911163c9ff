import { describe, expect, test } from '@jest/globals';
import { History } from '../../src/core/read/history.js';
import { Batcher } from '../../src/core/read/batcher.js';
import { PodReader } from '../../src/core/read/pod-reader.js';
import { reconcile } from '../../src/core/timeline/reconcile.js';
import { Pushes } from '../../src/ingest/pushes.js';
import { reprocess } from '../../src/ingest/reprocess.js';
import { streamsInOtlp } from '../../src/ingest/sources/otlp/streams.js';
import {
  essence,
  essencesIn,
  otlpRequest,
  POD,
  rawLog,
  RECORDS,
  simulatedLines,
} from '../support/collectors.js';
import { EXPORTS } from '../support/exports.js';
import { engine } from '../support/read.js';
import { alertingWriter } from '../support/writer.js';

function receiver(writer = alertingWriter()) {
  const pushes = new Pushes(writer);
  const text = (body, key) => pushes.text('node-1', Buffer.from(body), key);
  return {
    log: writer.log,
    text,
    'a JSON array': (lines) => text(JSON.stringify(lines.map((line) => RECORDS.Vector(line)))),
    OTLP(lines, pod) {
      const body = Buffer.from(JSON.stringify(otlpRequest(lines, pod)));
      return pushes.records(streamsInOtlp(body, 'json'), body);
    },
    events: () => writer.store.eventsAfter('', 100_000),
    essences: (like) =>
      Promise.all(like.map(async ({ key }) => essence(reconcile(await writer.store.submissionRecord(key))))),
  };
}

// Several submissions at once, so that a missing batch gives lines to the wrong ones.
const lines = simulatedLines(3);
const expected = essencesIn(rawLog(lines));
const batches = Array.from({ length: Math.ceil(lines.length / 24) }, (_, at) =>
  lines.slice(24 * at, 24 * at + 24),
);
const owners = (events) => new Map(events.map(({ id, submission, stage }) => [id, `${submission} ${stage}`]));

test.each([
  ['OTLP', 'in swapped pairs', (at) => at ^ 1],
  ['a JSON array', 'every third five places late', (at) => (at % 3 === 0 ? at + 5.5 : at)],
])('batches of %s that come %s give what they give in order', async (route, _, turnOf) => {
  const [orderly, late] = [receiver(), receiver()];
  for (const batch of batches) await orderly[route](batch);
  for (const at of [...batches.keys()].sort((a, b) => turnOf(a) - turnOf(b))) await late[route](batches[at]);
  expect(await late.essences(expected)).toEqual(expected);
  expect([...owners(await late.events())]).toEqual(
    expect.arrayContaining([...owners(await orderly.events())]),
  );
});

test.each([
  ['first', [1, 3]],
  ['after another', [3, 1]],
])(
  'a batch from before a restart that comes %s gets a warning, and reading again puts it in its place',
  async (_, next) => {
    const writer = alertingWriter();
    const [before, after] = [receiver(writer), receiver(writer)];
    for (const at of [0, 2]) await before.OTLP(batches[at]);
    for (const batch of [...next.map((at) => batches[at]), ...batches.slice(4)]) await after.OTLP(batch);
    expect(writer.log.lines).toEqual([expect.stringContaining('too late')]);
    await reprocess(writer.store, engine, writer.clock);
    expect(await after.essences(expected)).toEqual(expected);
  },
);

test('lines from before all that a history still has are too late', () => {
  const [history, reader] = [new History(), new PodReader('s', {}, { ...engine, batcher: new Batcher() })];
  const at = (position) => [{ position, line: { text: 'x'.repeat(50_000), time: 1 } }];
  for (const position of ['2', '4', '6']) history.append(at(position), reader);
  history.shrinkTo(history.chars - 1);
  expect(['1', '3', '7'].map((position) => history.arrivalOf(at(position)))).toEqual([
    'too_late',
    'late',
    'in_order',
  ]);
});

describe("a collector's push", () => {
  const line = (second, text) => ({ stamp: `2026-03-02T10:00:0${second}.123456789Z`, text });
  const messages = async (to) => (await to.events()).map(({ message }) => message).sort();

  test('a record without a message costs only itself', async () => {
    const to = receiver();
    await to.text(JSON.stringify([{ cpu: 3 }, RECORDS['Fluent Bit'](line(1, 'a line')), { cpu: 4 }]));
    expect(await messages(to)).toEqual(['a line', '{"cpu":3}', '{"cpu":4}']);
  });

  test('a retry is stored once, behind long labels or in another batch', async () => {
    const to = receiver();
    const pod = { ...POD, labels: { long: 'x'.repeat(5000) } };
    const push = (...seconds) =>
      to.text(seconds.map((at) => JSON.stringify(RECORDS.Vector(line(at, `line ${at}`), pod))).join('\n'));
    const answers = [await push(1, 2), await push(1, 2), await push(2, 3)];
    expect(answers.map(({ duplicate }) => duplicate)).toEqual([false, true, false]);
    expect(await messages(to)).toEqual(['line 1', 'line 2', 'line 3']);
  });

  test("a line's parts are joined across pushes", async () => {
    const to = receiver();
    await to.text(JSON.stringify({ ...RECORDS['Fluent Bit'](line(1, 'one ')), _p: 'P' }));
    await to.text(JSON.stringify(RECORDS['Fluent Bit'](line(2, 'line'))));
    expect(await messages(to)).toEqual(['one line']);
  });

  test('a key that comes again with other pods is refused', async () => {
    const to = receiver();
    const push = (name) => to.text(JSON.stringify(RECORDS.Vector(line(1, 'a'), { ...POD, name })), 'key');
    await push('one');
    await expect(push('two')).rejects.toThrow('another body');
  });

  test('OTLP that names no writer gets one warning', async () => {
    const to = receiver();
    for (const second of [1, 2]) await to.OTLP([line(second, 'a line')], null);
    expect(to.log.lines).toEqual([expect.stringContaining('logs_body_key_attributes')]);
  });
});

test('a pushed export is read as its file is', async () => {
  const [to, some] = [receiver(), simulatedLines(1)];
  const like = essencesIn(rawLog(some));
  await to.text(EXPORTS['Kibana Discover'](some));
  expect(await to.essences(like)).toEqual(like);
});

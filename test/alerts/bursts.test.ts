import { expect, test } from '@jest/globals';
import { HOUR, MINUTE, SECOND } from '../../src/core/model/units.js';
import { reconcile } from '../../src/core/timeline/reconcile.js';
import { START } from '../support/read.js';
import { alertingWriter } from '../support/writer.js';

const LINE =
  "Failed to get response for submission acme_v1: ('http://acme-v1-predictor/predict', 'timed out')\n";

/** `count` lines from `from` on, or without times if that is null. */
const failures = (count, from, everyMs = 100) =>
  Array.from({ length: count }, (_, at) =>
    from === null ? LINE : `${new Date(from + at * everyMs).toISOString()} ${LINE}`,
  ).join('');

const states = ({ sent }) => sent.map(({ state }) => state);
const counts = async ({ store }) =>
  (await store.records('alert', {}, { limit: 99 }))
    .map(({ summary }) => parseInt(summary.replace(',', '')))
    .reverse();
const timelineIn = async ({ store }) => reconcile(await store.submissionRecord('acme-v1'));

test.each([
  ['without a pause', SECOND],
  ['with pauses in which its alert resolves', 10 * SECOND],
])('a burst that is read late, %s, is one alert with its true count', async (_, pauseMs) => {
  const writer = alertingWriter();
  for (let part = 0; part < 4; part++) {
    await writer.push(failures(400, START - HOUR + part * 40 * SECOND));
    await writer.clock.step(pauseMs);
  }
  await writer.clock.step(10 * SECOND);
  expect([states(writer), await counts(writer)]).toEqual([['firing', 'resolved'], [1600]]);
  const { submission, request_failures } = await timelineIn(writer);
  expect([submission.failed_requests, request_failures.length]).toEqual([1600, 1000]);
});

test.each([
  [SECOND, ['firing']],
  [10 * SECOND, ['firing', 'resolved', 'firing']],
])('a late burst that lasts until now is left firing, with reads %i ms apart', async (pauseMs, told) => {
  const writer = alertingWriter();
  for (const minutes of [60, 40, 20]) {
    await writer.push(failures(20, START - minutes * MINUTE, MINUTE));
    await writer.clock.step(pauseMs);
  }
  expect(states(writer)).toEqual(told);
});

test('bursts keep their own counts once their lines have left the timeline', async () => {
  const writer = alertingWriter();
  await writer.push(
    failures(30, START - 2 * HOUR) + failures(1100, START - HOUR) + failures(7, START - SECOND),
  );
  expect(await counts(writer)).toEqual([30, 1100, 7]);
});

test.each([
  ['with times', START - HOUR],
  ['without times', null],
])('lines %s count once when they are stored again, or come in a second copy', async (_, from) => {
  const writer = alertingWriter();
  const seen = [];
  const { apply } = writer.store.writer;
  writer.store.writer.apply = (batch) => (seen.push(batch), apply.call(writer.store.writer, batch));
  await writer.push(failures(1101, from));
  for (const batch of seen.splice(0)) await writer.store.write(batch);
  expect((await timelineIn(writer)).submission.failed_requests).toBe(1101);
  await writer.push(failures(1050, from), 'copy');
  expect((await timelineIn(writer)).submission.failed_requests).toBe(1101);
});

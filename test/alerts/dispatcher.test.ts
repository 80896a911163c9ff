import { expect, test } from '@jest/globals';
import { DeliveryError } from '../../src/alerting/notifiers/notifier.js';
import { Silences } from '../../src/alerting/silences.js';
import { DAY, HOUR, MINUTE, SECOND } from '../../src/core/model/units.js';
import { failingCheck } from '../support/scripts.js';
import { alertingWriter, memoryNotifier } from '../support/writer.js';

const failWith =
  (...args) =>
  () => {
    throw new DeliveryError('It failed.', ...args);
  };
const about = ({ taken }) => taken.map(({ submission }) => submission);

test('a notifier that is down gets its alerts later, in order, and holds up no other', async () => {
  const [down, up] = [memoryNotifier('down'), memoryNotifier('up')];
  down.fault = failWith(false);
  const writer = alertingWriter({ notifiers: [down, up] });
  for (const key of ['a-v1', 'b-v1']) await writer.push(failingCheck(key), key);
  await writer.clock.step(MINUTE);
  expect([about(down), about(up)]).toEqual([[], ['a-v1', 'b-v1']]);
  expect(down.tries).toBeLessThan(15);

  down.fault = () => {};
  await writer.clock.step(15 * SECOND);
  expect(about(down)).toEqual(['a-v1', 'b-v1']);
});

test("a receiver's Retry-After is obeyed", async () => {
  const hook = memoryNotifier();
  hook.fault = failWith(false, 40 * SECOND);
  const writer = alertingWriter({ notifiers: [hook] });
  await writer.push(failingCheck('a-v1'));
  await writer.clock.step(39 * SECOND);
  expect(hook.tries).toBe(1);
  await writer.clock.step(SECOND);
  expect(hook.tries).toBe(2);
});

test('a refused alert is tried five times in all, and then given up', async () => {
  const hook = memoryNotifier();
  hook.fault = failWith(true);
  const writer = alertingWriter({ notifiers: [hook] });
  await writer.push(failingCheck('a-v1'));
  for (let hour = 0; hour < 5; hour++) await writer.clock.jump(HOUR);
  expect([hook.tries, writer.alertJournal.undelivered()]).toEqual([5, 0]);
  expect(writer.log.lines.at(-1)).toContain('given up');
});

test('a silenced alert is sent when its silence runs out', async () => {
  const writer = alertingWriter();
  await new Silences(writer).add({ submission: 'a_v1', for: '30s' });
  await writer.push(failingCheck('a-v1'));
  await writer.clock.step(29 * SECOND);
  expect(writer.sent).toEqual([]);
  await writer.clock.step(4 * SECOND);
  expect(writer.sent).toHaveLength(1);
});

test("beyond the limit, a window's alerts go as one at its end", async () => {
  const writer = alertingWriter({ alert_flood_limit: 2 });
  for (let number = 0; number < 6; number++) await writer.push(failingCheck(`a-v${number}`), `s${number}`);
  await writer.clock.step(59 * SECOND);
  expect(writer.sent).toHaveLength(2);
  await writer.clock.step(2 * SECOND);
  expect(writer.sent.map(({ grouped }) => grouped?.length)).toEqual([undefined, undefined, 4]);
});

test('a notifier that tracks alerts is reminded every minute', async () => {
  const writer = alertingWriter({ notifiers: [memoryNotifier('alertmanager', true)] });
  await writer.clock.step(SECOND);
  await writer.push(failingCheck('a-v1'));
  await writer.clock.step(3 * MINUTE);
  expect(writer.sent.map(({ state }) => state)).toEqual(Array(4).fill('firing'));
});

test('notifications for a removed notifier are kept for a week', async () => {
  const hook = memoryNotifier();
  hook.fault = failWith(false);
  const writer = alertingWriter({ notifiers: [hook] });
  await writer.push(failingCheck('a-v1'));
  await writer.restart({ notifiers: [] });
  await writer.clock.jump(6 * DAY);
  expect(writer.alertJournal.undelivered()).toBe(1);
  await writer.clock.jump(2 * DAY);
  expect(writer.alertJournal.undelivered()).toBe(0);
});

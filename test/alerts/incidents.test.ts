import { expect, test } from '@jest/globals';
import { DAY, HOUR, SECOND } from '../../src/core/model/units.js';
import { logOfFleet, plant, quietFleet, slowed } from '../support/fleet.js';
import { START } from '../support/read.js';
import { alertingWriter } from '../support/writer.js';

/** Sixty usual deployments, thirty slow ones and ten usual ones, of which `feed` pushes some. */
function scene(settings, start = START - 2 * DAY) {
  const writer = alertingWriter(settings);
  const fleet = quietFleet(1, { count: 100, failures: 0, outliers: 0 });
  fleet.forEach((run, at) =>
    Object.assign(
      run,
      { size: 8, download: 20, quantize: 30, ready: 100 },
      {
        time: start + (at < 60 ? at * 0.5 * HOUR : 2 * DAY - (102 - at) * 420 * SECOND),
        staysUp: true,
      },
    ),
  );
  plant(fleet, { from: 60, count: 30, change: slowed(2.5) });
  return {
    writer,
    told: () => writer.sent.filter(({ rule }) => rule === 'incident'),
    async feed(from, to) {
      await writer.push(logOfFleet(fleet.slice(from, to)));
      await writer.clock.step(4 * SECOND);
    },
  };
}

test('an incident fires once while it grows, also across a restart, and resolves when runs are usual again', async () => {
  const { writer, told, feed } = scene();
  await feed(0, 62);
  expect(told()).toEqual([]);
  await feed(62, 80);
  expect(told()).toMatchObject([{ state: 'firing', summary: expect.stringContaining('2.5 times as long') }]);
  await writer.restart();
  await feed(80, 90);
  expect(told()).toHaveLength(1);
  await feed(90, 100);
  await writer.restart();
  await writer.clock.step(4 * SECOND);
  expect(told()).toMatchObject([
    { state: 'firing' },
    { id: told()[0].id, state: 'resolved', summary: expect.stringContaining('(30 runs)') },
  ]);
});

test('one that goes on after its alert has expired is told again', async () => {
  const { writer, told, feed } = scene(
    { alert_rules: { incident: { resolve_after_s: 5 } } },
    START - 1.8 * DAY,
  );
  await feed(0, 80);
  await writer.clock.step(10 * SECOND);
  expect(told().map(({ state }) => state)).toEqual(['firing', 'resolved']);
  await feed(80, 90);
  expect(told().map(({ state }) => state)).toEqual(['firing', 'resolved', 'firing']);
});

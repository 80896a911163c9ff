import { expect, test } from '@jest/globals';
import { timelineOf } from '../support/read.js';

const barsIn = (text) => timelineOf('acme-otter-v1', `submission_id: acme-otter_v1\n${text}`).progress;
const clock = (seconds) => new Date(seconds * 1000).toISOString().slice(11, 19).replace(/^00:/, '');
const frame = (label, done, total, seconds) =>
  `${label}: ${Math.floor((100 * done) / total)}%|█▏   | ${done}/${total} [${clock(seconds)}<00:01, 9.00it/s]`;
const frames = (points, separator = '\r') =>
  points.map(([seconds, done]) => frame('Load', done, 5000, seconds)).join(separator);
const steady = (from, to, offset = 0) =>
  Array.from({ length: to - from }, (_, index) => [from + index, (from + index - offset) * 100]);

test.each(['\r', '\n', '\r\n', ' ', ''])('frames separated by %j are one bar', (separator) => {
  expect(barsIn(frames(steady(0, 4), separator))).toMatchObject([
    { label: 'Load', frames: 4, done: 300, elapsed_s: 3, stalls: [] },
  ]);
});

test('a stall is measured across the frames that are redrawn during it', () => {
  const [bar] = barsIn(frames([...steady(0, 10), [19, 901], [24, 902], ...steady(25, 30, 15)]));
  expect(bar.stalls).toEqual([{ start_s: 9, duration_s: 15, done: 900 }]);
});

test.each([
  ['a pause of four seconds', [...steady(0, 10), [13, 901], ...steady(14, 20, 4)]],
  [
    'a bar that is slow throughout',
    [
      [0, 0],
      [7, 1],
      [15, 2],
      [21, 3],
    ],
  ],
])('%s is no stall', (_, points) => {
  expect(barsIn(frames(points))[0].stalls).toEqual([]);
});

test('a long bar keeps a short curve, with its ends and its stall', () => {
  const points = Array.from({ length: 4000 }, (_, done) => [done + (done > 2000 ? 60 : 0), done]);
  const [{ curve, stalls }] = barsIn(frames(points, '\n'));
  expect(curve.length).toBeLessThanOrEqual(48);
  expect(curve).toEqual(
    expect.arrayContaining([
      [0, 0],
      [2000, 2000],
      [2061, 2001],
      [4059, 3999],
    ]),
  );
  expect(stalls).toEqual([{ start_s: 2000, duration_s: 61, done: 2000 }]);
});

test('bars side by side, and a label that comes back, are kept apart', () => {
  const drawn = [
    ['a', 0, 0],
    ['b', 0, 0],
    ['a', 4, 1],
    ['b', 2, 1],
    ['b', 4, 2],
    ['a', 0, 0],
    ['a', 3, 1],
  ];
  const bars = barsIn(
    drawn.map(([label, done, seconds]) => `\r${frame(label, done, 4, seconds)}\x1b[A`).join('\n'),
  );
  expect(bars.map(({ label, done, frames: count }) => [label, done, count])).toEqual([
    ['a', 4, 2],
    ['b', 4, 3],
    ['a', 3, 2],
  ]);
});

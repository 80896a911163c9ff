import { expect, test } from '@jest/globals';
import { fisherTest } from '../../src/core/stats/fisher.js';
import { failing, incidentsIn, onNode, plant, quietFleet, slowed } from '../support/fleet.js';

const GPU_3 = { dimension: 'node', value: 'gpu-3' };

/** A stray outlier next to the trouble cannot be told from it. */
function expectRuns({ submissions }, keys) {
  expect(submissions).toEqual(expect.arrayContaining(keys));
  expect(submissions.length).toBeLessThanOrEqual(keys.length + 2);
}

test("Fisher's test gives the chances of the lady tasting tea", () => {
  const cups = (right) => ({ tested: { runs: 4, bad: right }, control: { runs: 4, bad: 4 - right } });
  expect(fisherTest([cups(4)])).toBeCloseTo(1 / 70, 12);
  expect(fisherTest([cups(3)])).toBeCloseTo(17 / 70, 12);
  expect(fisherTest([cups(4), cups(4)])).toBeCloseTo(1 / 4900, 12);
});

test('fifteen quiet days hold no incident', () => {
  expect(incidentsIn(quietFleet(1))).toEqual([]);
});

test('one slow step on one node is one incident, under that step', () => {
  const fleet = quietFleet(2);
  const keys = plant(fleet, {
    from: 700,
    count: 16,
    where: onNode('gpu-3'),
    change: slowed(4, ['download']),
  });
  const found = incidentsIn(fleet);
  expect(found).toMatchObject([{ kind: 'slower', stage: 'MKMLizer', step: 'download', shared: GPU_3 }]);
  expectRuns(found[0], keys);
  expect(found[0].summary).toMatch(
    /^From .+ to .+ UTC, download in MKMLizer took (3\.[6-9]|4\.[0-4]) times as long on gpu-3 \(16 runs\); other nodes were as usual\.$/,
  );
});

test('a slowdown of everything is one incident, which nothing sets apart', () => {
  const fleet = quietFleet(3);
  const keys = plant(fleet, { from: 1360, count: 40, change: slowed(2.5) });
  const found = incidentsIn(fleet);
  expect(found).toMatchObject([
    { kind: 'slower', step: 'process', shared: null, end: null, also: [{ step: 'ready' }] },
  ]);
  expectRuns(found[0], keys);
});

test('two troubles at the same time stay apart, and a failing one has its cause', () => {
  const fleet = quietFleet(4);
  const keys = plant(fleet, { from: 500, count: 13, where: onNode('gpu-3'), change: failing });
  const isOwn = ({ developer, fails }) => developer === 'umbra' && !fails;
  plant(fleet, { from: 500, count: 16, where: isOwn, change: slowed(3, ['ready']) });
  const found = incidentsIn(fleet).sort((a, b) => a.kind.localeCompare(b.kind));
  expect(found).toMatchObject([
    { kind: 'failing', stage: 'MKMLizer', shared: GPU_3, cause: 'gpu_fault', owner: 'platform' },
    { kind: 'slower', step: 'ready', shared: { dimension: 'developer', value: 'umbra' } },
  ]);
  expectRuns(found[0], keys);
});

test('a new version that is slow from its first run is named', () => {
  const fleet = quietFleet(5);
  const upgrade = (run) => slowed(2.5, ['quantize'])(Object.assign(run, { version: '0.13.0' }));
  plant(fleet, { from: 1300, count: 100, where: (_, at) => at % 3 === 0, change: upgrade });
  expect(incidentsIn(fleet)).toMatchObject([
    { step: 'quantize', shared: { dimension: 'mkmlizer_version', value: '0.13.0' }, end: null },
  ]);
});

test.each([
  ['a node fails while only large models run on it', 1084, { from: 808, count: 13, change: failing }],
  ['a slow node has no runs for six hours', 1071, { from: 327, count: 16, change: slowed(4, ['download']) }],
])('there is one incident where %s', (_, seed, trouble) => {
  const fleet = quietFleet(seed);
  const submissions = plant(fleet, { ...trouble, where: onNode('gpu-3') });
  expect(incidentsIn(fleet)).toMatchObject([{ shared: GPU_3, submissions }]);
});

import { describe, expect, test } from '@jest/globals';
import { decide } from '../../src/alerting/decide.js';
import { conditionsOf } from '../../src/alerting/rules/index.js';
import { DoubtTally } from '../../src/core/attribution/doubt.js';
import { StageHistory } from '../../src/core/stats/stage-history.js';
import { reconcileWithEvidence } from '../../src/core/timeline/reconcile.js';
import { emptyRecord, groupByKey, withObservations } from '../../src/core/timeline/submission-record.js';
import { asPodLog, simulate } from '../../src/simulator/pipeline.js';
import { DISTORTIONS, scoreAttribution } from '../support/attribution.js';
import { batchOf, outline, policy, START, timed, timelinesIn } from '../support/read.js';

// Threads that share one log. All of these lines are synthetic.

const deploying = (key, at) => `${at} Running pipeline stage MKMLDeployer
  ${at + 0.05} Creating inference service ${key}
  ${at + 0.1} Waiting for inference service ${key} to be ready`;
const deployed = (key, at) => `${deploying(key, at - 100)}
  ${at - 0.05} Inference service ${key} ready after 99.85s
  ${at} Pipeline stage MKMLDeployer completed in 100.00s`;
const checking = (key, at) => `${deployed(key, at)}\n${at + 0.05} Running pipeline stage StressChecker`;
const passing = (at) => `${at} Received healthy response to inference request in 25.0s
  ${at + 0.01} 1 requests
  ${at + 0.02} 0 failed requests
  ${at + 0.03} mean time: 25.0`;
const healthy = (at, latency) => `${at} Received healthy response to inference request in ${latency}s`;
const summary = (at, failures, mean, meanAt) =>
  `${at} 3 requests\n${at + 0.1} ${failures} failed requests\n${meanAt} mean time: ${mean}`;
const ended = (at, took) => `${at} Pipeline stage StressChecker completed in ${took}s`;
const failed = (id, at) => `${at} ${id} status is now failed due to DeploymentManager action`;
const NO_RESPONSE = 'Received no response to inference request from service';

const mixed = (...scripts) =>
  scripts
    .flatMap((script) => timed(script).split('\n'))
    .sort((a, b) => a.slice(0, 24).localeCompare(b.slice(0, 24)))
    .join('\n');
const read = (...scripts) => timelinesIn(batchOf(mixed(...scripts), START + 3600_000));
const lastStage = (timeline) => timeline.runs[0].stages.at(-1);

function conditionsIn(scripts) {
  return [...groupByKey(batchOf(mixed(...scripts)).observations)].flatMap(([key, observations]) => {
    const subject = {
      ...reconcileWithEvidence(withObservations(emptyRecord(key), observations)),
      now: START,
      past: [],
      dateOf: (time) => Date.parse(time),
      ageOf: () => 0,
      stageHistory: new StageHistory(),
      recentSubmissions: [],
    };
    return conditionsOf('submissions', subject, policy.rules).filter(
      ({ rule }) => rule === 'failed_requests',
    );
  });
}

describe('an error', () => {
  const both = [deploying('sick-v1', 0), deploying('well-v1', 60)];
  const cleanUp = (error, at) => `${at} clean up pipeline due to error=${error}`;

  test('goes to the failed status that follows it, not to the line before it, and ends the stage', () => {
    const timelines = read(...both, cleanUp('Quota()', 60.12), failed('sick_v1', 63));
    expect(lastStage(timelines.get('sick-v1'))).toMatchObject({
      reason: 'Quota()',
      end: '2026-03-02T10:01:00.120Z',
    });
    expect(outline(timelines.get('well-v1'))).toEqual(['deploy: MKMLDeployer running']);
  });

  test('that names a submission needs no status', () => {
    const timelines = read(...both, cleanUp("Api('cannot patch sick-v1')", 60.12));
    expect(['sick-v1', 'well-v1'].map((key) => lastStage(timelines.get(key)).outcome)).toEqual([
      'failed',
      'running',
    ]);
  });

  test('that two failures could claim is marked in both', () => {
    const timelines = read(
      ...both,
      cleanUp('A()', 70),
      cleanUp('B()', 70.5),
      failed('well_v1', 72),
      failed('sick_v1', 73),
    );
    expect([...timelines.values()].map(lastStage)).toMatchObject([
      { attribution: 'doubtful' },
      { attribution: 'doubtful' },
    ]);
  });

  test('that nobody claims is kept, and fails nobody', () => {
    const timelines = read(...both, cleanUp('Lost()', 70));
    const reasons = batchOf(mixed(...both, cleanUp('Lost()', 70)), START + 3600_000).observations.flatMap(
      ({ key, stages = [] }) => stages.flatMap(({ reason }) => (reason === null ? [] : [[key[0], reason]])),
    );
    expect(reasons).toEqual([['?', 'Lost()']]);
    expect(['sick-v1', 'well-v1'].map((key) => lastStage(timelines.get(key)).outcome)).toEqual([
      'running',
      'running',
    ]);
  });
});

test("an end line whose start was lost does not end another's hung stage", () => {
  const timelines = read(
    checking('hung-v1', 100),
    deployed('well-v1', 1900),
    '1910.25 Pipeline stage StressChecker completed in 10.20s',
  );
  expect(['hung-v1', 'well-v1'].flatMap((key) => outline(timelines.get(key)))).toEqual([
    'deploy: MKMLDeployer 100, StressChecker running',
    'deploy: MKMLDeployer 100, StressChecker 10.2',
  ]);
});

test("a stress line that comes after its check's end line does not move that end", () => {
  const batch = batchOf(
    mixed(
      deployed('other-v1', 90),
      checking('well-v1', 100),
      '125.1 Received healthy response to inference request in 25.0s',
      '125.2 Pipeline stage StressChecker completed in 25.15s',
      '125.3 1 requests',
    ),
  );
  const check = batch.observations.findLast(({ key }) => key === 'well-v1').stages.at(-1);
  expect(check).toMatchObject({ checks: [{ requests: 1 }], last_seen: '2026-03-02T10:02:05.200Z' });
});

test('a stage that waits for its service takes no stress line, whatever the stages are called', () => {
  const renamed = (script) => script.replaceAll('MKMLDeployer', 'Launch').replace('StressChecker', 'Smoke');
  const timelines = read(
    ...[checking('sick-v1', 100), deploying('well-v1', 100.3)].map(renamed),
    `120.4 ${NO_RESPONSE}`,
  );
  expect(timelines.get('sick-v1').stress_checks).toMatchObject([{ failed: 1 }]);
  expect(timelines.get('well-v1').stress_checks).toEqual([]);
});

test.each([-1, 0.02, 1])('a lone stage ends although its duration is %d s off', (off) => {
  const timelines = read(
    `${deploying('lone-v1', 0)}\n400 Pipeline stage MKMLDeployer completed in ${400 + off}s`,
  );
  expect(outline(timelines.get('lone-v1'))).toEqual([`deploy: MKMLDeployer ${400 + off}`]);
});

describe('a failed request that two checks could have made', () => {
  const undecided = [checking('sick-v1', 100), checking('well-v1', 100.6), `120.4 ${NO_RESPONSE}`];
  const narrowed = [
    ...undecided,
    passing(125.7),
    '125.75 Pipeline stage StressChecker completed in 25.10s',
    '125.8 well_v1 status is now deployed due to DeploymentManager action',
  ];

  test('blames neither, and tells of the one that is left once the other has passed', () => {
    const [[first], [later], now] = [conditionsIn(undecided), conditionsIn(narrowed), START + 130_000];
    const opened = decide(first, undefined, policy, now);
    expect(opened.notifications).toMatchObject([{ submission: null, candidates: ['sick-v1', 'well-v1'] }]);
    expect(decide(later, opened.record, policy, now).notifications).toMatchObject([
      { id: opened.record.id, submission: 'sick-v1', candidates: [] },
    ]);
  });

  test('does not blame a check outright whose own summary counts no failure', () => {
    const lines = [
      deploying('other-v1', 80),
      checking('well-v1', 100.6),
      `120.7 ${NO_RESPONSE}`,
      passing(125.7),
    ];
    expect(conditionsIn(lines)).toMatchObject([{ candidates: ['well-v1'] }]);
  });

  test('blames both once each has timed out, whichever line was whose', () => {
    const timeOuts = [120.7, 140.5, 140.8].map((at) => `${at} ${NO_RESPONSE}`);
    expect(conditionsIn([...undecided, ...timeOuts])).toMatchObject([
      { summary: expect.stringMatching(/^2 of 2 .* sick-v1/), candidates: [] },
      { summary: expect.stringMatching(/^2 of 2 .* well-v1/), candidates: [] },
    ]);
  });
});

test.each([
  ['short pauses', {}, 0.99],
  ['pauses of up to 2 s', { habits: { pause: (random) => random.between(0, 2000) } }, 0.9],
  ['whole seconds', { distortion: 'wholeSeconds' }, 0.94],
  ['lost lines', { distortion: 'lossy' }, 0.96],
  ['early failures', { habits: { failureTakes: (random) => random.between(0.1, 3) } }, 0.99],
  ['an outage', { habits: { outageShare: 0.5 } }, 0.99],
])('with 32 at once and %s, what is wrong is marked and no failure is missed', (_, condition, right) => {
  const score = scoreAttribution({ seed: 2, submissions: 60, atOnce: 32, ...condition });
  expect(score.right / score.stages).toBeGreaterThanOrEqual(right);
  expect(score.wrongWithoutDoubt / score.stages).toBeLessThanOrEqual(0.005);
  expect(score.failing).toBeGreaterThan(0);
  expect(score).toMatchObject({ missed: 0, wronglyBlamed: 0 });
});

test('a check does not take the early failures of one that ends beside it', () => {
  const log = mixed(
    [
      checking('well-v1', 200),
      healthy(201.35, 1.213),
      healthy(203.05, 1.607),
      healthy(204.85, 1.713),
      summary(204.95, 0, 1.511, 205.3),
      ended(205.65, 5.6),
    ].join('\n'),
    [
      checking('ill-v1', 202),
      `202.5 ${NO_RESPONSE}`,
      `203.3 ${NO_RESPONSE}`,
      healthy(204.7, 1.309),
      summary(204.8, 2, 1.309, 205.5),
      ended(205.6, 3.55),
    ].join('\n'),
  );
  const timelines = timelinesIn(batchOf(log));
  expect(['well-v1', 'ill-v1'].map((key) => timelines.get(key).stress_checks)).toMatchObject([
    [{ requests: 3, failed: 0, summary: 'matches' }],
    [{ requests: 3, failed: 2, summary: 'matches' }],
  ]);
});

test('a check does not take the healthy responses of one that began when they were asked for', () => {
  const timelines = read(
    `${checking('ill-v1', 200)}
    200.9 ${NO_RESPONSE}
    201.7 ${NO_RESPONSE}
    ${healthy(205.2, 3.409)}
    ${summary(205.3, 2, 3.409, 205.62)}
    ${ended(205.7, 5.65)}`,
    `${checking('well-v1', 200.5)}
    ${healthy(201.85, 1.213)}
    ${healthy(203.55, 1.607)}
    ${healthy(205.35, 1.713)}
    ${summary(205.42, 0, 1.511, 205.6)}
    ${ended(205.65, 5.1)}`,
  );
  expect(['well-v1', 'ill-v1'].map((key) => timelines.get(key).stress_checks)).toMatchObject([
    [{ failed: 0, summary: 'matches' }],
    [{ failed: 2, summary: 'matches' }],
  ]);
});

test('a check that has been silent for longer than a time-out is named, though its failure fits another', () => {
  const conditions = conditionsIn([
    checking('silent-v1', 100),
    checking('sick-v1', 127),
    `147.1 ${NO_RESPONSE}`,
  ]);
  expect(conditions).toMatchObject([{ candidates: ['sick-v1', 'silent-v1'] }]);
});

test.each([
  ['its summary counts other failures', `${summary(120.2, 2, 1, 120.4)}\n${ended(120.5, 20.45)}`],
  ['it was too short for a time-out', ended(120.2, 19.5)],
])('a check that ends beside another is not blamed outright if %s', (_, ending) => {
  const beside = `${checking('other-v1', 105)}\n${healthy(107.1, 2)}\n${ended(107.2, 2.15)}`;
  const conditions = conditionsIn([
    checking('odd-v1', 100),
    beside,
    `120.1 ${NO_RESPONSE}`,
    ending,
    '130 done',
  ]);
  expect(conditions).toMatchObject([{ candidates: ['odd-v1'] }]);
});

test('a failing check that may be any of several names all that were due for one', () => {
  const conditions = conditionsIn([
    `${checking('a-v1', 99.1)}\n${healthy(101.2, 2)}\n${ended(101.3, 2.15)}`,
    deployed('b-v1', 99.9),
    deployed('c-v1', 99.95),
    deployed('earlier-v1', 60),
    `100 Running pipeline stage StressChecker\n120.05 ${NO_RESPONSE}`,
  ]);
  expect(conditions).toMatchObject([{ candidates: ['a-v1', 'b-v1', 'c-v1'] }]);
});

test.each([
  [2, 'none', []],
  [200, 'wholeSeconds', [expect.stringMatching(/^\d+% .* too coarsely .*submission_id=/)]],
])(
  'with %d at once and distortion %s, doubt is reported only if there is much',
  (atOnce, distortion, texts) => {
    const { log } = simulate({ seed: 2, submissions: 30, atOnce, start: START });
    const tally = new DoubtTally();
    tally.add(batchOf(asPodLog(DISTORTIONS[distortion](log))).observations);
    expect(tally.doubts.map(({ text }) => text)).toEqual(texts);
  },
);

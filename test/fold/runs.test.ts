import { describe, expect, test } from '@jest/globals';
import { batchOf, outline, START, timed, timelineOf, timelinesIn, untimed } from '../support/read.js';

// The failure lines here are synthetic: no public log shows them.

const KEY = 'acme-otter-v1';
const JOB = `${KEY}-mkmlizer`;
const converting = `0 Running pipeline stage MKMLizer
  0.1 Starting job with name ${JOB}`;
const converted = `${converting}
  99.5 Job ${JOB} completed after 99.40s with status: succeeded
  100 Pipeline stage MKMLizer completed in 100.00s`;
const deployed = `${converted}
  100.1 Running pipeline stage StressChecker
  102.2 Received healthy response to inference request in 2.0s
  102.3 Pipeline stage StressChecker completed in 2.20s
  102.4 acme-otter_v1 status is now deployed due to DeploymentManager action`;
const codes = (timeline) => timeline.findings.map(({ code }) => code);
const replayed = (script) => timed(script.replace(/^ *([\d.]+) /gm, (_, seconds) => `${seconds / 1000} `));

describe.each([
  ['with times', timed],
  ['without times', untimed],
  ['replayed fast', replayed],
])('%s', (_, form) => {
  const read = (script) => timelineOf(KEY, form(script));

  test('a deployment adds up', () => {
    expect(read(deployed)).toMatchObject({
      time_to_deploy_s: 102.2,
      submission: { id: 'acme-otter_v1', status: 'deployed' },
    });
  });

  test('a stage that is still going is running, and has no duration', () => {
    expect(read(converting).runs).toMatchObject([
      { outcome: 'running', stages: [{ outcome: 'running', duration_s: null, end: null }] },
    ]);
  });

  test('a failed job fails its stage', () => {
    const timeline = read(`${converting}\n50 Job ${JOB} completed after 49.90s with status: failed`);
    expect([outline(timeline), timeline.time_to_deploy_s, codes(timeline)]).toEqual([
      ['deploy: MKMLizer failed'],
      null,
      ['stage_failed'],
    ]);
  });

  test('a failed job takes no work of a later attempt that starts at the service', () => {
    const timeline = read(`${converting}
      50 Job ${JOB} completed after 49.90s with status: failed
      110 Running pipeline stage MKMLDeployer
      110.1 Creating inference service ${KEY}
      139.9 Inference service ${KEY} ready after 29.8s
      140 Pipeline stage MKMLDeployer completed in 30.00s`);
    expect(timeline.runs.flatMap(({ stages }) => stages)).toMatchObject([
      { name: 'MKMLizer', steps: [{ name: 'job', outcome: 'failed' }] },
      { name: 'MKMLDeployer', duration_s: 30, steps: [{ name: 'ready' }] },
    ]);
  });

  test('a job that succeeds at its second try does not', () => {
    const timeline = read(`${converting}
      50 Job ${JOB} completed after 49.90s with status: failed
      50.1 %s, retrying in %s seconds...
      55 Starting job with name ${JOB}
      99 Job ${JOB} completed after 44.00s with status: succeeded
      100 Pipeline stage MKMLizer completed in 100.00s`);
    expect(timeline.runs[0].stages).toMatchObject([
      { outcome: 'succeeded', retries: 1, steps: [{ outcome: 'failed' }, { outcome: 'succeeded' }] },
    ]);
  });

  test('a second deployment does not hide the first', () => {
    const again = deployed.replace(/^ *([\d.]+) /gm, (_, seconds) => `${Number(seconds) + 600} `);
    const timeline = read(`${converting}
      50 clean up pipeline due to error=OSError('disk')
      50.1 Shutdown handler de-registered
      50.2 acme-otter_v1 status is now failed due to DeploymentManager action
      ${again}`);
    expect(outline(timeline)).toEqual(['deploy: MKMLizer failed', 'deploy: MKMLizer 100, StressChecker 2.2']);
    expect(timeline).toMatchObject({ time_to_deploy_s: 102.2, submission: { status: 'deployed' } });
  });

  test('a signal leaves a stage unfinished, and its end corrects that', () => {
    const signalled = `${converting}\n50 Received signal 15, running shutdown handler`;
    expect(read(signalled).runs[0].stages).toMatchObject([
      { outcome: 'unfinished', reason: expect.stringContaining('signal 15') },
    ]);
    expect(outline(read(`${signalled}\n100 Pipeline stage MKMLizer completed in 100.00s`))).toEqual([
      'deploy: MKMLizer 100',
    ]);
  });

  test('an exception and then the end of the run is a failure', () => {
    const timeline = read(`${converting}
      9 Traceback (most recent call last):
      9   File "run.py", line 3, in go
      9 KeyError: 'name'
      9.1 Shutdown handler de-registered`);
    expect(timeline.runs[0].stages).toMatchObject([{ outcome: 'failed', reason: "KeyError: 'name'" }]);
  });

  test('stages with new names stay in their run', () => {
    const renamed = deployed
      .replaceAll('MKMLizer', 'Fetch')
      .replaceAll('StressChecker', 'Smoke')
      .replaceAll('mkmlizer', 'vllmizer');
    expect(read(renamed)).toMatchObject({ time_to_deploy_s: 102.2, stress_checks: [{ requests: 1 }] });
  });

  test("an older job's name lacks the version", () => {
    const timelines = timelinesIn(batchOf(form(deployed.replaceAll(JOB, 'acme-otter-mkmlizer'))));
    expect([...timelines].map(([key, { time_to_deploy_s }]) => [key, time_to_deploy_s])).toEqual([
      [KEY, 102.2],
    ]);
  });

  test('a summary is checked against its requests, and the larger count of failures stands', () => {
    const timeline = read(
      deployed.replace(
        '102.3 Pipe',
        '102.2 2 requests\n102.2 1 failed requests\n102.2 mean time: 2.4\n102.3 Pipe',
      ),
    );
    expect(timeline.stress_checks).toMatchObject([
      { requests: 2, failed: 1, summary: 'differs', differences: [{}, {}, {}].map(() => expect.any(String)) },
    ]);
    expect(codes(timeline)).toEqual(expect.arrayContaining(['failed_requests', 'summary_differs']));
  });

  test('a check that is run again is a second check', () => {
    const timeline = read(
      deployed.replace(
        '102.2 Rec',
        '100.2 Received unhealthy response to inference request!\n100.2 %s, retrying in %s seconds...\n102.2 Rec',
      ),
    );
    expect(timeline.stress_checks).toMatchObject([
      { requests: 1, failed: 1 },
      { requests: 1, failed: 0 },
    ]);
  });

  test('a failed request outside any stage is not lost', () => {
    expect(
      read(`${converted}\n120 Received no response to inference request from service`).stress_checks,
    ).toMatchObject([{ failed: 1 }]);
  });
});

test('a stage that is silent past the time limit is unfinished', () => {
  const after = (hours) =>
    outline(timelinesIn(batchOf(timed(converting), START + hours * 3600_000)).get(KEY));
  expect([after(5), after(7)]).toEqual([['deploy: MKMLizer running'], ['deploy: MKMLizer unfinished']]);
});

test('a log that starts in the middle gives no time to deploy, rather than one that is too short', () => {
  const timeline = timelineOf(
    KEY,
    timed(`0 Inference service ${KEY} ready after 120.5s
    0.2 Pipeline stage MKMLDeployer completed in 121.00s
    0.3 acme-otter_v1 status is now deployed due to DeploymentManager action`),
  );
  expect([outline(timeline), timeline.time_to_deploy_s]).toEqual([['deploy: MKMLDeployer 121'], null]);
});

test('nor does one that starts between two stages', () => {
  expect(timelineOf(KEY, timed(deployed.slice(deployed.indexOf('100.1')))).time_to_deploy_s).toBeNull();
});

test('an end whose start came before the log does not take an open stage of the same name', () => {
  const timeline = timelineOf(
    KEY,
    timed(`${deployed}
    102.6 Running pipeline stage OfflineFamilyFriendlyScorer
    200 Pipeline stage OfflineFamilyFriendlyScorer completed in 3000.00s`),
  );
  expect(outline(timeline)[1]).toBe('score: OfflineFamilyFriendlyScorer running');
});

describe("a job's own pod", () => {
  const output = `30 Downloaded to shared memory in 25.000s
    60 Loading 0: 100%|██████████| 9/9 [00:05<00:00,  1.80it/s]`;
  const own = timed(output).replace(/^/gm, `[pod/${JOB}-x7k2p/main] `);
  const relayed = timed(
    converted.replace('99.5 Job', `${output.replace(/^ *\d+ /gm, `95 ${JOB}: `)}\n99.5 Job`),
  );

  test('alone, shows its work in a stage that is marked as implied', () => {
    expect(timelineOf(KEY, own).runs[0].stages).toMatchObject([
      { name: 'MKMLizer', implied: true, duration_s: null },
    ]);
  });

  test("with the pipeline's, counts each line once and takes the job's own times", () => {
    const timeline = timelineOf(KEY, own, relayed);
    expect(timeline.runs).toMatchObject([
      {
        stages: [
          {
            implied: false,
            duration_s: 100,
            steps: [
              { name: 'job', duration_s: 99.4 },
              { name: 'download', end: '2026-03-02T10:00:30.000Z' },
            ],
          },
        ],
      },
    ]);
    expect(timeline.progress).toMatchObject([{ frames: 1 }]);
  });

  test("does not move a running job's start to its own first line", () => {
    for (const logs of [
      [own, timed(converting)],
      [timed(converting), own],
    ])
      expect(timelineOf(KEY, ...logs).runs[0].stages[0].steps[0]).toMatchObject({
        name: 'job',
        start: '2026-03-02T10:00:00.100Z',
      });
  });
});

describe('many submissions in one log', () => {
  const second = (script, delay) =>
    script
      .replaceAll('otter', 'wren')
      .replace(/^ *([\d.]+) /gm, (_, seconds) => `${Number(seconds) + delay} `);
  const mixed = (...scripts) =>
    scripts
      .flatMap((script) => timed(script).split('\n'))
      .sort((a, b) => a.slice(0, 24).localeCompare(b.slice(0, 24)))
      .join('\n');
  const failing = deployed
    .replace(
      '102.2 Received healthy response to inference request in 2.0s',
      '120.2 Received no response to inference request from service',
    )
    .replace(/102\.3 Pipe[^]*/, '');

  test('a failed request goes to the submission that made it', () => {
    const timelines = timelinesIn(batchOf(mixed(failing, second(deployed, 17))));
    expect([...timelines].map(([key, { stress_checks }]) => [key, stress_checks[0].failed]).sort()).toEqual([
      [KEY, 1],
      ['acme-wren-v1', 0],
    ]);
  });

  test('threads that cross are set right by the next line that names one', () => {
    const late = deployed
      .replace('100.1 Run', '100.25 Run')
      .replace(
        '102.2 Received healthy response to inference request in 2.0s',
        '109.3 Received healthy response to inference request in 9.0s',
      )
      .replace(
        '102.3 Pipeline stage StressChecker completed in 2.20s',
        '109.35 Pipeline stage StressChecker completed in 9.10s',
      )
      .replace('102.4 acme', '109.4 acme');
    const batch = batchOf(mixed(late, second(deployed, 0.05)));
    const timelines = timelinesIn(batch);

    expect([timelines.get(KEY).time_to_deploy_s, timelines.get('acme-wren-v1').time_to_deploy_s]).toEqual([
      109.1, 102.2,
    ]);
    expect(
      batch.events.filter(({ kind }) => kind === 'stress_response').map(({ submission }) => submission),
    ).toEqual(['acme-wren-v1', KEY]);
  });

  test('a failed status claims the error just before it', () => {
    const crashing = `${converting}
      50 Traceback (most recent call last):
      50 ApiException: (409)
      50.1 clean up pipeline due to error=ApiException()
      50.2 acme-otter_v1 status is now failed due to DeploymentManager action`;
    const timelines = timelinesIn(
      batchOf(mixed(crashing.replace('50 Api', '50.001 Api'), second(converting, 5))),
    );
    expect(timelines.get(KEY).runs[0].stages).toMatchObject([
      { reason: 'ApiException()', errors: [{ text: '(409)' }] },
    ]);
    expect(outline(timelines.get('acme-wren-v1'))).toEqual(['deploy: MKMLizer running']);
  });

  test('a side run with a new name goes to the submission that was just deployed', () => {
    const log = mixed(`${deployed}\n102.6 Running pipeline stage SafetyEval`, second(converting, 50));
    expect(outline(timelineOf(KEY, log))[1]).toBe('other: SafetyEval running');
  });

  test('where nothing decides, the stage is marked as doubtful', () => {
    const scoring = `${deployed}\n130 Running pipeline stage OfflineFamilyFriendlyScorer`;
    const timelines = [...timelinesIn(batchOf(mixed(scoring, second(deployed, 5)))).values()];
    expect(
      timelines.flatMap(({ runs }) => runs).find(({ kind }) => kind === 'score').stages[0].attribution,
    ).toBe('doubtful');
    expect(timelines.flatMap(codes)).toContain('doubtful');
  });

  test.each([
    ['a logging prefix', (id, text) => `INFO [submission_id=${id}] ${text}`],
    ['a JSON field', (id, text) => JSON.stringify({ submission_id: id, message: text })],
  ])('an id in %s is used outright', (_, tagged) => {
    const lines = [
      ['a_v1', 'Running pipeline stage Wait'],
      ['b_v1', 'Running pipeline stage Wait'],
      ['a_v1', 'Pipeline stage Wait completed in 1.00s'],
      ['b_v1', 'Pipeline stage Wait completed in 2.00s'],
    ];
    const timelines = timelinesIn(batchOf(lines.map(([id, text]) => tagged(id, text)).join('\n')));
    expect([...timelines.values()].map((timeline) => [timeline.submission.id, ...outline(timeline)])).toEqual(
      [
        ['a_v1', 'other: Wait 1'],
        ['b_v1', 'other: Wait 2'],
      ],
    );
  });
});

test('without times, a deployment that follows a failure is running', () => {
  const failed = `${converting}\n 1 acme-otter_v1 status is now failed due to DeploymentManager action`;
  expect(outline(timelineOf(KEY, untimed(`${failed}\n${converting}`))).join()).toMatch(
    /MKMLizer failed.*MKMLizer running$/,
  );
});

test('equal failures in different pods are different requests, and a copy of one is not', () => {
  const line = timed('0 Failed to get response for submission acme-otter_v1: Read timed out.');
  const pods = ['api-0', 'api-1', 'api-2'].map((pod) => `[pod/${pod}/main] ${line}`);
  expect(timelineOf(KEY, ...pods, line).request_failures).toHaveLength(3);
});

test.each([
  [
    'failed',
    `60 Job ${JOB} completed after 59.9s with status: failed\n 60.1 clean up pipeline due to error=Boom()`,
  ],
  ['unfinished', ''],
])('a stage that is started over later leaves the first %s', (outcome, ending) => {
  const script = `${timed(`${converting}\n ${ending}`)}\n${timed(converted, START + 600_000)}`;
  expect(outline(timelineOf(KEY, script))).toEqual([`deploy: MKMLizer ${outcome}`, 'deploy: MKMLizer 100']);
});

import { describe, expect, test } from '@jest/globals';
import { ImportedAlerts } from '../../src/alerting/imported-alerts.js';
import { listAlerts } from '../../src/alerting/list-alerts.js';
import { reprocess } from '../../src/ingest/reprocess.js';
import { responseLine, summaryLines } from '../../src/probing/pipeline-words.js';
import { batchOfRun, finished, prepareProbe } from '../../src/probing/runs.js';
import { Queries } from '../../src/query/queries.js';
import { systemClock as clock } from '../../src/runtime/clock.js';
import { openDatabase } from '../../src/storage/sqlite/database.js';
import { SqliteStore } from '../../src/storage/sqlite/store.js';
import { batchOf, engine, policy } from '../support/read.js';
import { mock, probe } from './probing.js';
import { POLICY, simulate } from './simulated-server.js';

const KEY = 'acme-otter-v2';
let seed = 0;

function watched() {
  const store = new SqliteStore(openDatabase(':memory:'));
  const queries = new Queries(store, clock);
  const write = async (batch) => {
    await store.write(batch);
    const imported = new ImportedAlerts({ store, policy: { ...policy, webUrl: () => 'http://page' }, clock });
    for (const observation of batch.observations) imported.note(observation);
    await imported.record();
  };
  /** Gives the batch that would be stored, and the lines that would be printed. */
  const measure = async (request, server = {}, latency_s = 2) => {
    const asked = {
      kind: 'stress_check',
      url: 'http://127.0.0.1/generate',
      submission: 'acme-otter_v2',
      ...request,
    };
    const { plan, run, submission } = await prepareProbe(store, asked, POLICY, clock.now());
    const lines = [];
    const observer = { onSample: (sample) => lines.push(responseLine(sample)) };
    const { sent, ...result } = await simulate(plan, () => latency_s, {
      noise: 0.1,
      seed: ++seed,
      observer,
      ...server,
    });
    if (plan.kind === 'stress_check') lines.push(...summaryLines(result));
    return { result, sent, lines, batch: batchOfRun(finished(run, result), submission, clock.now()) };
  };
  const alerts = async () => (await listAlerts({ store, clock }, { limit: 100 })).items;
  return { store, write, measure, alerts, timeline: () => queries.timeline(KEY) };
}

function logOf(lines, time = Date.now()) {
  const opening = [
    `Inference service ${KEY} ready after 1.5s`,
    'Pipeline stage MKMLDeployer completed in 2.00s',
    'Running pipeline stage StressChecker',
  ];
  const all = [
    'Running pipeline stage MKMLDeployer',
    `Creating inference service ${KEY}`,
    ...opening,
    ...lines,
  ];
  return batchOf(all.map((line) => `${new Date(time).toISOString()} ${line}\n`).join(''));
}

describe.each([
  ['no', () => false, 0],
  ['some', (index) => index % 2 === 0, 1],
  ['only', () => true, 1],
])('a check with %s failures', (_, fails, alertCount) => {
  test('is read back from its lines with the same figures', async () => {
    const { measure, write, timeline } = watched();
    const { result, lines } = await measure({}, { fails });
    await write(logOf(lines));
    const { requests, failed, latencies_s, percentiles_s, mean_s } = result;
    expect((await timeline()).stress_checks).toMatchObject([
      { source: 'log', summary: 'matches', requests, failed, latencies_s, percentiles_s, mean_s },
    ]);
  });

  test.each(['log, result', 'result, log', 'part, result, log', 'result, part, log'])(
    'is there once, with at most one alert: %s',
    async (order) => {
      const { measure, write, timeline, alerts } = watched();
      const { batch, lines } = await measure({}, { fails });
      const now = Date.now();
      const batches = { result: batch, log: logOf(lines, now), part: logOf(lines.slice(0, 2), now) };
      for (const name of order.split(', ')) {
        await write(batches[name]);
        expect((await timeline()).stress_checks).toHaveLength(1);
        expect((await alerts()).map(({ state }) => state)).toEqual(Array(alertCount).fill('firing'));
      }
      expect((await timeline()).stress_checks[0].source).toBe('probe');
    },
  );

  test("is not taken for the pipeline's check of the day before", async () => {
    const { measure, write, timeline } = watched();
    await write(logOf((await measure({}, { fails })).lines, Date.now() - 86_400_000));
    await write((await measure({}, { fails })).batch);
    expect((await timeline()).stress_checks.map(({ source }) => source)).toEqual(['log', 'probe']);
  });
});

test('a result creates its submission, and outlasts reprocessing', async () => {
  const { store, measure, write, timeline } = watched();
  await write((await measure({ kind: 'profile', batches: [1], samples: 5 })).batch);
  expect((await timeline()).submission).toMatchObject({ id: 'acme-otter_v2', key: KEY });
  const { batch, lines } = await measure({ submission: `${KEY}-predictor` });
  await write(batch);
  await write(logOf(lines));
  const before = await timeline();
  await reprocess(store, engine, clock);
  expect(await timeline()).toEqual(before);
  expect([...before.stress_checks, ...before.profiles].map(({ source }) => source)).toEqual([
    'probe',
    'probe',
  ]);
});

test('a failed probe with no submission alerts by its URL, and is in no list of submissions', async () => {
  const { store, measure, write, alerts } = watched();
  await write((await measure({ submission: null, max_latency_s: 1 })).batch);
  expect(await alerts()).toMatchObject([
    {
      rule: 'failed_requests',
      submission: null,
      summary: expect.stringMatching(/127.0.0.1\/generate failed. p95 is/),
    },
  ]);
  expect(await store.submissionKeys({})).toEqual([]);
});

test.each([{}, { kind: 'profile', batches: [1], samples: 3, max_failures: 0 }])(
  'the alert of a probe with no submission links to it, and resolves when its URL passes: %j',
  async (request) => {
    const { write, measure, alerts } = watched();
    const unnamed = { ...request, submission: null };
    const { batch, result } = await measure(unnamed, { fails: () => true });
    await write(batch);
    await write((await measure({ ...unnamed, url: 'http://127.0.0.1:2/generate' })).batch);
    expect(await alerts()).toMatchObject([{ state: 'firing', url: `http://page/#/probes/${result.id}` }]);
    await write((await measure(unnamed)).batch);
    expect(await alerts()).toMatchObject([{ state: 'resolved' }]);
  },
);

test("a probe's median does not replace that of the pipeline's own check", async () => {
  const { write, measure, timeline } = watched();
  const { result, lines } = await measure({}, {}, 2);
  await write(logOf(lines, Date.now() - 86_400_000));
  await write((await measure({}, {}, 9)).batch);
  const { submission, stress_checks } = await timeline();
  expect([submission.stress_p50_s, stress_checks.length]).toEqual([result.percentiles_s.p50, 2]);
});

test('failures are counted by their status', async () => {
  const statuses = [429, 503, 503, 500, 503];
  const { url } = await mock((response, { index }) => response.writeHead(statuses[index]).end());
  const { failures, error } = await probe({ url });
  expect(failures.map(({ reason, count }) => [reason, count])).toEqual([
    ['status 503', 3],
    ['status 429', 1],
    ['status 500', 1],
  ]);
  expect(error).toBe('5 of 5 requests failed: 3 × status 503; 1 × status 429; 1 × status 500.');
});

test('a later check that passes resolves the alert', async () => {
  const { measure, write, alerts } = watched();
  await write((await measure({}, { fails: () => true })).batch);
  await write((await measure({})).batch);
  expect(await alerts()).toMatchObject([{ state: 'resolved', resolution: 'A later stress check passed.' }]);
});

test("a baseline is a profile's id or a submission, and a regression never becomes one", async () => {
  const { measure, write, alerts, timeline } = watched();
  const request = { kind: 'profile', batches: [1, 2], samples: 30 };
  await expect(measure({ ...request, baseline: KEY })).rejects.toThrow(`baseline: ${KEY} is neither`);
  const first = await measure(request);
  await write(first.batch);
  for (const baseline of [first.result.id, KEY, KEY]) {
    const { result, batch } = await measure({ kind: 'profile', samples: 30, baseline }, {}, 3);
    expect(result.regressions).toHaveLength(2);
    await write(batch);
  }
  expect((await alerts()).map(({ rule }) => rule)).toEqual(Array(3).fill('latency_regression'));
  expect((await timeline()).findings[0]).toMatchObject({ code: 'probe_failed' });
});

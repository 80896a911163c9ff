import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { rulesFor, savedObjectsFor } from '../../dashboards/index.js';
import { reconcile } from '../../src/core/timeline/reconcile.js';
import { hasEvidence } from '../../src/core/timeline/submission-record.js';
import { asPage, asPodLog, jobRecordOf, simulate } from '../../src/simulator/pipeline.js';
import { ElasticsearchStore } from '../../src/storage/elasticsearch/store.js';
import { draw } from '../kibana/drawing.js';
import { expectedPanels } from '../kibana/expected-panels.js';
import { replay, replayRule } from '../kibana/replay.js';
import { controlsOf, ofType, panelsOf, sourceOf } from '../kibana/saved-objects.js';
import { event, SSE, startMock } from '../probes/mock-server.js';
import { ask, eventually, serve, stagewatch, temporaryFolder } from '../support/processes.js';
import { timed } from '../support/read.js';
import { search, SEARCH_URL, uniqueName } from '../support/servers.js';

const site = { prefix: uniqueName(), space: 'default', webUrl: null };
const store = ['--elasticsearch', SEARCH_URL, '--index-prefix', site.prefix];
const objects = savedObjectsFor(site);
const MINUTE = 60_000;

const { lives, log } = simulate({
  seed: 3,
  submissions: 60,
  atOnce: 0.05,
  start: Date.now() - 20 * 1440 * MINUTE,
});
/** The others are known from their pods alone. */
const withHeaders = lives.filter((_, at) => at % 3 > 0);

const converting = (key) => `0 Running pipeline stage MKMLizer\n0.1 Starting job with name ${key}-mkmlizer\n`;
const converted = (key, seconds) =>
  `${converting(key)}${seconds} Pipeline stage MKMLizer completed in ${seconds}s\n`;
const timeouts = (id, times) =>
  Array.from(
    { length: times },
    (_, at) => `${at} Failed to get response for submission ${id}: Read timed out.\n`,
  ).join('');
const stressed = (key) => `${converted(key, 60)}
  60.1 Running pipeline stage StressChecker
  62.1 Received healthy response to inference request in 2.0s
  82.1 Received no response to inference request from service
  82.2 %s, retrying in %s seconds...
  102.2 Received no response to inference request from service
`;

/** What the rules should and should not find, each with how many minutes ago it began. */
const RECENT = [
  [stressed('failing-v1'), 10],
  [stressed('failed-long-ago-v1'), 120],
  [timeouts('flooded_v1', 6), 1],
  [timeouts('unlucky_v1', 4), 1],
  [timeouts('flooded-long-ago_v1', 6), 20],
  [converting('stuck-v1'), 40],
  [
    `${converting('broken-v1')}50 Job broken-v1-mkmlizer completed after 49.9s with status: failed\n51 broken_v1 status is now failed due to DeploymentManager action\n`,
    30,
  ],
  [converting('just-begun-v1'), 0.2],
  [converted('crawled-v1', 1200), 22],
  [converted('crawled-long-ago-v1', 1200), 90],
];

async function find(index, body) {
  const answer = await search('POST', `/${index}/_search`, body);
  if (answer.error) throw new Error(JSON.stringify(answer.error));
  return answer;
}

function sourcesOf(name) {
  const dashboard = objects.find(({ id }) => id === `${site.prefix}-${name}`);
  const period = { from: dashboard.attributes.timeFrom, to: dashboard.attributes.timeTo };
  const panels = panelsOf(dashboard).map((panel) => [panel.panelIndex, sourceOf(objects, dashboard, panel)]);
  return { dashboard, period, panels: new Map(panels.filter(([, source]) => source !== null)) };
}

/** `chosen` is what the controls are set to. */
async function shown(name, panel, chosen = {}) {
  const { dashboard, period, panels } = sourcesOf(name);
  const controlled = controlsOf(dashboard).map(([, { explicitInput }]) => explicitInput.fieldName);
  expect(controlled).toEqual(expect.arrayContaining(Object.keys(chosen)));
  const filters = Object.entries(chosen).map(([field, value]) => ({ match_phrase: { [field]: value } }));
  return replay(find, panels.get(panel), { period, filters });
}

function expectRows(panel, actual, { rows, isOrdered = false }) {
  const fits = (value, wanted) => {
    const { low, high } = typeof wanted === 'number' ? { low: wanted, high: wanted } : (wanted ?? {});
    return low === undefined ? value === wanted : value !== null && value > low - 1e-5 && value < high + 1e-5;
  };
  const missing = [...rows];
  const wrong = actual.filter((row) => {
    const at = missing.findIndex(
      (wanted) => wanted.length === row.length && row.every((value, column) => fits(value, wanted[column])),
    );
    return at < 0 || (isOrdered && at > 0) || !missing.splice(at, 1);
  });
  expect({ panel, wrong, missing }).toEqual({ panel, wrong: [], missing: [] });
}

/** Compares every panel but the drawn ones, and returns the names of those that were empty. */
async function expectDashboard(name, evidence, chosen) {
  const expected = expectedPanels(evidence)[name];
  const empty = [];
  for (const [panel, { kind }] of sourcesOf(name).panels) {
    if (kind === 'vega') continue;
    const rows = await shown(name, panel, chosen);
    expectRows(panel, rows, expected[panel]);
    if (!rows.flat().some(Boolean)) empty.push(panel);
  }
  return empty;
}

const EXPORTED = Object.entries({ GPU_UTIL: 87, FB_USED: 30_000, POWER_USAGE: 310, GPU_TEMP: 64 })
  .map(([name, value]) => `DCGM_FI_DEV_${name}{gpu="0",modelName="Test GPU"} ${value}\n`)
  .join('');

/** A check of which 2 requests fail, and a profile on another GPU than the submission's page names. */
async function probe(id) {
  const server = await startMock(async (response, { path, body, index }) => {
    if (path === '/metrics') return response.end(EXPORTED);
    if (!body.stream) return index < 2 && response.writeHead(500).end('{}');
    response.writeHead(200, SSE).write(event({ choices: [{ index: 0, text: 'Hel' }] }));
    await sleep(30);
    const usage = { prompt_tokens: 11, completion_tokens: 4 };
    response.end(
      event({ choices: [{ index: 0, text: 'lo', finish_reason: 'stop' }], usage }) + event('[DONE]'),
    );
  });
  const target = [server.url, '--submission', id, '--data-dir', temporaryFolder(), ...store];
  try {
    await stagewatch(['stress', ...target, '--requests', '6']);
    await ask([
      'profile',
      ...target,
      '--batches',
      '1,2',
      '--samples',
      '6',
      '--stream',
      '--gpu',
      server.origin,
    ]);
  } finally {
    server.close();
  }
}

const probed = withHeaders.find(({ failedRequests }) => failedRequests === 0).model;

let timelines, alerts, ruleAlerts;

beforeAll(async () => {
  const [history, live] = [temporaryFolder(), join(temporaryFolder(), 'logs')];
  writeFileSync(join(history, 'pipeline.log'), asPodLog(log));
  writeFileSync(join(history, 'jobs.jsonl'), lives.map((life) => `${jobRecordOf(life).text}\n`).join(''));
  for (const life of withHeaders)
    writeFileSync(join(history, `${life.model.key}.txt`), asPage(life, Date.now(), false));
  await ask(['ingest', history, ...store]);

  await probe(probed.id);

  mkdirSync(live);
  RECENT.forEach(([script, minutes], at) =>
    writeFileSync(join(live, `${at}.log`), timed(script, Date.now() - minutes * MINUTE)),
  );
  const service = await serve([live, '--data-dir', temporaryFolder(), ...store]);
  await eventually(async () => {
    const raised = (await service.all('alerts')).map(({ rule, submission }) => `${rule} ${submission}`);
    expect(raised).toEqual(
      expect.arrayContaining([
        'stage_slow stuck-v1',
        'failed_requests failing-v1',
        'failed_requests flooded-v1',
      ]),
    );
    for (const [script] of RECENT) await service.timeline(/[a-z-]+[-_]v1/.exec(script)[0]);
  });
  await service.stop();

  const reader = new ElasticsearchStore({ url: SEARCH_URL, indexPrefix: site.prefix });
  await reader.refresh();
  // At once, since their windows are moving on.
  ruleAlerts = await Promise.all(
    rulesFor(site, 'stackAlerts').map(async ({ id, body }) => [
      id.slice(site.prefix.length + 1),
      await replayRule(find, body),
    ]),
  );
  timelines = (await reader.submissionRecordsAfter('', 1000)).filter(hasEvidence).map(reconcile);
  await reader.close();
  alerts = await ask(['alerts', '--all', ...store]);
}, 300_000);

test('every data view has an index, which Kibana takes its fields from', async () => {
  for (const { attributes } of ofType(objects, 'index-pattern')) {
    const { fields } = await search('GET', `/${attributes.title}/_field_caps?fields=*`);
    expect(Object.keys(fields)).toEqual(
      expect.arrayContaining([
        attributes.timeFieldName,
        ...Object.keys(JSON.parse(attributes.fieldFormatMap)),
      ]),
    );
  }
});

test('each rule finds what is wrong now, and nothing that is over or small', () => {
  const slow = alerts.filter(({ rule, state }) => rule === 'stage_slow' && state === 'firing');
  expect(Object.fromEntries(ruleAlerts)).toEqual({
    'failed-checks': { 'failing-v1': 2, [probed.key]: 2 },
    'failed-traffic': { 'flooded-v1': 6 },
    'slow-deploy-stage': { 'stuck-v1': 1, 'crawled-v1': 1, 'failed-long-ago-v1': 1 },
    'unusual-stage': { 'stuck-v1': 1, ...Object.fromEntries(slow.map(({ submission }) => [submission, 1])) },
  });
});

describe.each(['stage-durations', 'failed-requests', 'profiles'])('the dashboard %s', (name) => {
  test("shows the timelines' numbers in every panel", async () => {
    expect(await expectDashboard(name, { timelines, alerts })).toEqual([]);
  });

  test.each(['13B', 'unknown'])('and those of the model size %s alone when that is chosen', async (size) => {
    const kept = timelines.filter(({ submission }) => (submission.model_size ?? 'unknown') === size);
    const keys = kept.map(({ submission }) => submission.key);
    const theirs = alerts.filter(({ submission }) =>
      submission === null ? size === 'unknown' : keys.includes(submission),
    );
    const empty = await expectDashboard(
      name,
      { timelines: kept, alerts: theirs },
      { 'submission.model_size': size },
    );
    // Pods alone give everything but profiles.
    if (size === 'unknown' && name !== 'profiles') expect(empty).toEqual([]);
  });
});

test('the table of stages agrees with `stagewatch stages`', async () => {
  const exact = await ask(['stages', ...store]);
  const rows = await shown('stage-durations', 'stages');
  expect(rows.map(([name, count, , , , ...rest]) => [name, count, ...rest])).toEqual(
    exact.map(({ name, count, failed, unfinished, running }) => [name, count, failed, unfinished, running]),
  );
  rows.forEach(([, , p50_s], at) =>
    expect(Math.abs(p50_s - exact[at].p50_s)).toBeLessThanOrEqual(0.05 * p50_s + 0.01),
  );
});

test('failed requests are those that the simulated pipeline really had', async () => {
  const rows = await shown('failed-requests', 'by-submission');
  const truth = lives.filter(({ failedRequests }) => failedRequests > 0);
  expect(truth).not.toEqual([]);
  expect(
    rows
      .filter(([key, , inChecks]) => key.startsWith('sim-') && inChecks > 0)
      .map(([key, , inChecks]) => [key, inChecks])
      .sort(),
  ).toEqual(truth.map(({ model, failedRequests }) => [model.key, failedRequests]).sort());
});

test('a probe is counted under the GPU that it measured', async () => {
  const some = expect.any(Number);
  expect(await shown('profiles', 'under-load', { 'submission.gpu': 'Test GPU' })).toEqual(
    [1, 2].map((batch) => ['Test GPU', batch, some, some, some, 87, 30_000, 310, 64]),
  );
});

test('choosing a stage keeps the runs and deployments that have it', async () => {
  const chosen = { 'stage.name': 'MKMLizer', 'run.kind': 'deploy' };
  expect(await shown('stage-durations', 'deployed', chosen)).toEqual(
    await shown('stage-durations', 'deployed'),
  );
  expect((await shown('stage-durations', 'stages', chosen)).map(([name]) => name)).toEqual(['MKMLizer']);
  expect(await shown('stage-durations', 'slowest-runs', chosen)).toHaveLength(5);
});

describe('one submission', () => {
  const CASES = {
    whole: ({ runs, progress, submission }) =>
      runs.length === 4 && progress[0].stalls.length > 0 && submission.model_size !== null,
    failed: ({ submission }) => submission.failed_stages.includes('MKMLizer'),
    running: ({ submission }) => submission.key === 'failing-v1',
  };
  const only = (timeline) => ({ 'submission.key': timeline.submission.key });

  test('has its own stages, steps, stalls and lines', async () => {
    const empties = [];
    for (const isCase of Object.values(CASES)) {
      const timeline = timelines.find(isCase);
      const events = await ask(['events', '--submission', timeline.submission.key, '--all', ...store]);
      empties.push(
        await expectDashboard('submission', { timelines: [timeline], alerts, events }, only(timeline)),
      );
    }
    expect(empties[0].filter((panel) => empties.every((empty) => empty.includes(panel)))).toEqual([]);
  });

  test('has a Gantt chart with a bar for each run, stage and step, in Vega-Lite 5 and 6', async () => {
    const { spec } = sourcesOf('submission').panels.get('gantt');
    const jobs = [];
    for (const [name, isCase] of Object.entries(CASES))
      jobs.push([name, spec, await shown('submission', 'gantt', only(timelines.find(isCase)))]);
    jobs.push(['all', spec, await shown('submission', 'gantt')]);
    jobs.push(['none', spec, await shown('submission', 'gantt', { 'submission.key': 'nobody-v1' })]);

    const drawn = draw(jobs);
    expect(drawn.map(({ major }) => major)).toEqual(jobs.flatMap(() => [5, 6]));
    for (const { name, shapes, texts, warnings } of drawn) {
      expect(texts.includes('Choose one submission above.')).toBe(name === 'all');
      expect(warnings).toEqual([]);
      const parts = (timelines.find(CASES[name] ?? (() => false))?.runs ?? []).flatMap((run) => {
        const until = (part, stage) => Date.parse(part.end ?? stage.last_seen);
        const inner = run.stages.flatMap((stage) =>
          [stage, ...stage.steps].map((part) => [
            part.name,
            part.outcome,
            Date.parse(part.start),
            until(part, stage),
          ]),
        );
        const [from, to] = [Date.parse(run.start), Math.max(...inner.map((part) => part[3]))];
        const share = (time) => expect.closeTo((time - from) / (to - from), 2);
        return [[run.kind, run.outcome, from, to], ...inner].map(([name, outcome, start, end]) => [
          name,
          outcome,
          share(start),
          share(end),
        ]);
      });
      const bars = shapes.sort((a, b) => a.y - b.y);
      expect(
        bars.map(({ datum, x, width }) => [
          datum.name,
          datum.outcome,
          x / bars[0].width,
          (x + width) / bars[0].width,
        ]),
      ).toEqual(parts);
    }
  });
});

test('the curves have a point for each GPU, model size and batch size, in Vega-Lite 5 and 6', async () => {
  const { spec } = sourcesOf('profiles').panels.get('curves');
  const { curves } = expectedPanels({ timelines, alerts }).profiles;
  expect(curves.rows.length).toBeGreaterThan(20);
  for (const { shapes, warnings } of draw([['curves', spec, await shown('profiles', 'curves')]])) {
    expect(warnings).toEqual([]);
    expectRows(
      'curves',
      shapes.map(({ datum }) => [datum.gpu, datum.size, datum.batch, datum.throughput, datum.latency]),
      curves,
    );
  }
});

test.each(['throughput', 'latency'])('the chart %s has its batch sizes on a numeric axis', async (panel) => {
  const { spec } = sourcesOf('profiles').panels.get(panel);
  for (const { shapes, warnings } of draw([[panel, spec, await shown('profiles', panel)]])) {
    expect(warnings).toEqual([]);
    const rows = shapes.map(({ datum }) => [datum.size, datum.batch, datum.figure]);
    expectRows(panel, rows, expectedPanels({ timelines, alerts }).profiles[panel]);
    const points = shapes
      .map(({ x, datum }) => ({ x, batch: datum.batch }))
      .sort((a, b) => a.batch - b.batch);
    const [first, last] = [points[0], points.at(-1)];
    const slope = (last.x - first.x) / (last.batch - first.batch);
    expect(slope).toBeGreaterThan(0);
    for (const { x, batch } of points) expect(x).toBeCloseTo(first.x + slope * (batch - first.batch));
  }
});

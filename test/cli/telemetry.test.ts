import { expect, test } from '@jest/globals';
import { example, logOf } from '../support/expected.js';
import { ask, eventually, serve, temporaryFolder } from '../support/processes.js';
import { startReceiver } from '../support/receiver.js';
import { converted, converting, failingCheck, stamped } from '../support/scripts.js';
import { exportingTo, metricsOf, spansIn } from '../support/telemetry.js';

const store = () => ['--data-dir', temporaryFolder()];
const ofRuns = (collector) =>
  spansIn(collector).filter(
    ({ attributes }) => 'cicd.pipeline.name' in attributes || 'stagewatch.step' in attributes,
  );
const msOf = (nanos) => Number(BigInt(nanos) / 1_000_000n);
const [INTERNAL, SERVER, ERROR] = [1, 2, 2];

test('each run is one trace with its real times, once, and with the same ids on a replay', async () => {
  const [collector, args] = [await startReceiver(), store()];
  const { id, text, path } = example('unfinished-profile');
  const first = await serve(args, { env: exportingTo(collector) });
  await first.push('page', text);
  const { runs } = await first.timeline(id);
  const roots = () => ofRuns(collector).filter(({ kind }) => kind === SERVER);
  const final = runs.filter(({ outcome }) => outcome !== 'running');
  await eventually(() =>
    expect(roots().map(({ name }) => name)).toEqual(final.map(({ kind }) => `RUN ${kind}`)),
  );

  const [root] = roots();
  const spans = ofRuns(collector);
  const childrenOf = ({ spanId }) => spans.filter(({ parentSpanId }) => parentSpanId === spanId);
  expect(root.attributes).toMatchObject({ 'cicd.pipeline.result': 'success', 'submission.id': id });
  expect(
    childrenOf(root).map((span) => [
      span.name,
      span.kind,
      span.traceId,
      msOf(span.startTimeUnixNano),
      msOf(span.endTimeUnixNano),
    ]),
  ).toEqual(
    runs[0].stages.map(({ name, start, end }) => [
      name,
      INTERNAL,
      root.traceId,
      Date.parse(start),
      Date.parse(end),
    ]),
  );
  const [job] = childrenOf(childrenOf(root)[0]);
  expect([job.name, childrenOf(childrenOf(job)[0]).map(({ name }) => name)]).toEqual([
    'job',
    ['download', 'quantize'],
  ]);
  const unfinished = spans.filter(
    ({ attributes }) =>
      attributes['stagewatch.outcome'] === 'unfinished' && 'cicd.pipeline.task.name' in attributes,
  );
  expect(unfinished.map(({ attributes }) => attributes['cicd.pipeline.task.run.result'])).toEqual([
    undefined,
  ]);

  await first.stop();
  const second = await serve(args, { env: exportingTo(collector) });
  await second.push('the log alone', logOf(text));
  await second.push(
    'failing',
    stamped(
      `${converted('bad-v1', 3, 'failed')}bad_v1 status is now failed due to DeploymentManager action`,
      Date.now(),
    ),
  );
  await eventually(() =>
    expect(roots().at(-1)).toMatchObject({
      status: { code: ERROR },
      attributes: { 'cicd.pipeline.result': 'failure' },
    }),
  );
  expect(roots()).toHaveLength(final.length + 1);

  const replayed = await startReceiver();
  await ask(['ingest', path, ...store()], { env: exportingTo(replayed) });
  const ids = (list) => list.map(({ traceId, spanId, parentSpanId }) => [traceId, spanId, parentSpanId]);
  expect(ids(ofRuns(replayed))).toEqual(ids(spans));
});

test("a push is a span of its caller's trace, with one span for its batch, and no secret is exported", async () => {
  const collector = await startReceiver();
  const service = await serve(['--alert-webhook', `${collector.url}/hook-secret`, ...store()], {
    env: exportingTo(collector),
  });
  const traceId = 'ab'.repeat(16);
  await service.push('pipeline', 'a line\n'.repeat(500), {
    traceparent: `00-${traceId}-${'cd'.repeat(8)}-01`,
  });
  await eventually(() =>
    expect(spansIn(collector).filter((span) => span.traceId === traceId)).toMatchObject([
      { name: 'commit to journal', attributes: { 'stagewatch.batch.events': 500 } },
      { name: 'POST /api/v1/logs', attributes: { 'http.response.status_code': 200 } },
    ]),
  );
  await service.stop();
  const sent = collector.requests.map(({ body }) => body).join();
  expect([sent.includes('stagewatch_lines_total'), sent.includes('hook-secret')]).toEqual([true, false]);
});

test('/metrics counts each stage once and names no submission, with a collector that never answers', async () => {
  const collector = await startReceiver();
  collector.answer = () => null;
  const service = await serve(store(), { env: exportingTo(collector) });
  await service.push(
    'a',
    `${converted('acme-v1', 42)}${failingCheck('acme-v1')}odd line\nFailed to get response for submission acme_v1: no\n`,
  );
  await service.push('copy', converted('acme-v1', 42));
  await service.push('b', converted('acme-v2', 100) + converting('acme-v3'));

  const series = (part, labels = '') =>
    `stagewatch_stage_duration_seconds_${part}{stage="MKMLizer",run="deploy"${labels}}`;
  await eventually(async () =>
    expect(await metricsOf(service)).toMatchObject({
      [series('count')]: 2,
      [series('sum')]: 142,
      [series('bucket', ',le="45"')]: 1,
      'stagewatch_failed_requests_total{source="stress_check"}': 1,
      'stagewatch_failed_requests_total{source="response"}': 1,
      'stagewatch_alerts_total{rule="failed_requests"}': 1,
      stagewatch_lines_total: 23,
      stagewatch_unknown_lines_total: 1,
      stagewatch_gaps_total: 0,
      stagewatch_backlog_bytes: 0,
      stagewatch_store_up: 1,
    }),
  );
  expect(Object.keys(await metricsOf(service)).join()).not.toContain('acme');
  expect(await service.stop()).toBe(0);
});

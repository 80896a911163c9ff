import { expect, test } from '@jest/globals';
import { ImportedAlerts } from '../../src/alerting/imported-alerts.js';
import { settingsSchema } from '../../src/app/settings/schema.js';
import { MINUTE } from '../../src/core/model/units.js';
import { createEngine } from '../../src/ingest/engine.js';
import { reprocess } from '../../src/ingest/reprocess.js';
import { failedWait, LINKED, OUT_OF_MEMORY, podLog, serverLog, traceback } from '../support/predictors.js';
import { alertingWriter, memoryNotifier } from '../support/writer.js';

const stored = async ({ store }) => (await store.records('alert', {}, { limit: 9 })).map(({ body }) => body);
const ECC = 'RuntimeError: CUDA error: uncorrectable ECC error encountered';

async function push(writer, ...logs) {
  for (const log of logs) {
    await writer.push(log, log.slice(5, 12));
    await writer.clock.step(1000);
  }
}

function routed() {
  const notifiers = [memoryNotifier('pager'), memoryNotifier('chat')];
  const by_owner = { submitter: { severity: 'info', notify: ['chat'] } };
  const writer = alertingWriter({
    notifiers,
    alert_rules: { stage_failed: { notify: ['pager'], by_owner } },
  });
  const told = () => notifiers.map(({ taken }) => taken.map(({ state, severity }) => `${state} ${severity}`));
  return { writer, told };
}

test("a submitter's failure says its cause, and pages nobody", async () => {
  const { writer, told } = routed();
  await push(writer, serverLog('acme-v1', traceback(OUT_OF_MEMORY)), failedWait('acme-v1'));
  expect(told()).toEqual([[], ['firing info']]);
  expect(await stored(writer)).toMatchObject([
    {
      summary: `MKMLDeployer failed for acme_v1: GPU out of memory. ${OUT_OF_MEMORY}`,
      labels: { cause: 'gpu_out_of_memory', owner: 'submitter' },
    },
  ]);
});

test('a cause that is learned later joins the alert and reaches its owner, and all who were told hear of the end', async () => {
  const { writer, told } = routed();
  await push(writer, failedWait('acme-v1'));
  expect(told()).toEqual([['firing critical'], []]);
  await push(writer, serverLog('acme-v1', traceback(OUT_OF_MEMORY)));
  expect(await stored(writer)).toMatchObject([
    { cause: 'gpu_out_of_memory', summary: expect.stringContaining(OUT_OF_MEMORY) },
  ]);
  await push(
    writer,
    podLog(
      'pipeline-5c8d7b6f4-m2n8p',
      'main',
      '700 acme_v1 status is now torndown due to DeploymentManager action',
    ),
  );
  expect(told()).toEqual([
    ['firing critical', 'resolved info'],
    ['firing info', 'resolved info'],
  ]);
});

test('the alerts of one failure go as one message, but not to a notifier that groups for itself', async () => {
  const notifiers = [memoryNotifier(), memoryNotifier('alertmanager', true)];
  const writer = alertingWriter({ notifiers });
  await push(
    writer,
    failedWait('acme-v1') +
      serverLog('acme-v1', [1, 2].map(() => `vLLM API server version 1\n${traceback(ECC)}`).join('\n')),
  );
  expect(writer.sent).toMatchObject([
    { rule: 'stage_failed', cause: 'gpu_fault', grouped: [{ rule: 'stage_failed' }, { rule: 'gpu_fault' }] },
  ]);
  expect(new Set(notifiers[1].taken.map(({ rule, grouped }) => grouped ?? rule))).toEqual(
    new Set(['stage_failed', 'gpu_fault']),
  );
  await writer.clock.step(MINUTE);
  expect(writer.sent).toHaveLength(1);
});

test('each rule of one failure still reaches the notifier that it is routed to', async () => {
  const notifiers = [memoryNotifier('deploys'), memoryNotifier('hardware')];
  const alert_rules = { stage_failed: { notify: ['deploys'] }, gpu_fault: { notify: ['hardware'] } };
  await push(
    alertingWriter({ notifiers, alert_rules }),
    failedWait('acme-v1') + serverLog('acme-v1', traceback(ECC)),
  );
  expect(notifiers.map(({ taken }) => taken.map(({ rule, grouped }) => grouped ?? rule))).toEqual([
    ['stage_failed'],
    ['gpu_fault'],
  ]);
});

test('reading history again gives a stored alert its cause, changes nothing else and tells nobody', async () => {
  const writer = alertingWriter();
  const { store, clock } = writer;
  const teardown = '700 acme_v1 status is now torndown due to DeploymentManager action';
  const pipeline = failedWait('acme-v1') + podLog('pipeline-5c8d7b6f4-m2n8p', 'main', teardown);
  await push(writer, serverLog('acme-v1', traceback('LicenceError: it has expired')), pipeline);
  const [before] = await stored(writer);
  expect(before).toMatchObject({ cause: 'unknown', state: 'resolved' });

  const causes = [
    { cause: 'licence', owner: 'platform', patterns: ['LicenceError'], examples: ['LicenceError'] },
  ];
  await reprocess(store, createEngine(settingsSchema.parse({ causes })), clock);
  const alerts = new ImportedAlerts(writer);
  expect([await alerts.explainStored(), await alerts.explainStored()]).toEqual([1, 0]);
  await clock.step(MINUTE);
  const summary = 'MKMLDeployer failed for acme_v1: licence. LicenceError: it has expired';
  expect(await stored(writer)).toEqual([{ ...before, cause: 'licence', owner: 'platform', summary }]);
  expect(writer.sent.map(({ cause }) => cause)).toEqual(['unknown', 'unknown']);
});

test('failed requests say what killed the server', async () => {
  const writer = alertingWriter();
  const pipeline = podLog(
    'pipeline-5c8d7b6f4-m2n8p',
    'main',
    `
    0 Running pipeline stage MKMLDeployer
    0.1 Creating inference service acme-v1
    10.1 Inference service acme-v1 ready after 10.0s
    10.2 Pipeline stage MKMLDeployer completed in 10.2s
    10.3 Running pipeline stage StressChecker
    30.3 Received no response to inference request from service`,
  );
  await push(
    writer,
    serverLog('acme-v1', 'Application startup complete.', 9),
    serverLog('acme-v1', traceback(OUT_OF_MEMORY)),
    pipeline,
  );
  expect(writer.sent).toMatchObject([
    {
      rule: 'failed_requests',
      cause: 'gpu_out_of_memory',
      summary: expect.stringContaining('Cause: GPU out of memory.'),
    },
  ]);
});

test.each(Object.entries(LINKED))(
  '%s is one submission and one alert, pushed in either order',
  async (_, { key, logs, cause }) => {
    for (const order of [logs, logs.toReversed()]) {
      const writer = alertingWriter();
      await push(writer, ...order);
      expect(await writer.store.submissionKeys({})).toEqual([key]);
      expect(await stored(writer)).toMatchObject([{ submission: key, cause }]);
      expect(
        new Set((await writer.store.events({}, { limit: 99 })).map(({ submission }) => submission)),
      ).toEqual(new Set([key]));
    }
  },
);

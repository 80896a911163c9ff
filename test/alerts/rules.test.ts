import { expect, test } from '@jest/globals';
import { DAY, SECOND } from '../../src/core/model/units.js';
import { START } from '../support/read.js';
import { converted, converting, passingCheck } from '../support/scripts.js';
import { alertingWriter } from '../support/writer.js';

const heard = ({ sent }, rule, state = 'firing') =>
  sent.filter((alert) => alert.rule === rule && alert.state === state);
const failures = (id, count) => `Failed to get response for submission ${id}: timed out\n`.repeat(count);

test('each burst of lines above the rate is one alert, of the submission that they name', async () => {
  const writer = alertingWriter({ alert_rules: { failed_requests: { quiet_s: 2 } } });
  await writer.push(converting('own-v1') + failures('few_v1', 4) + failures('many_v1', 5));
  expect(writer.sent).toMatchObject([
    { submission: 'many-v1', summary: expect.stringContaining('5 requests to many_v1') },
  ]);
  await writer.clock.step(7 * SECOND);
  expect(heard(writer, 'failed_requests', 'resolved')).toHaveLength(1);
  await writer.push(failures('many_v1', 4));
  expect(heard(writer, 'failed_requests')).toHaveLength(1);
  await writer.push(failures('many_v1', 1));
  expect(heard(writer, 'failed_requests')).toHaveLength(2);
});

test.each([
  [300, 0],
  [100, 1],
])(
  'lines without times count from their arrival: %d ms apart, they give %d alerts',
  async (apartMs, alerts) => {
    const writer = alertingWriter({ alert_rules: { failed_requests: { failures: 2, within_s: 0.2 } } });
    for (let at = 0; at < 3; at++) {
      await writer.push(failures('slow_v1', 1));
      await writer.clock.step(apartMs);
    }
    expect(writer.sent).toHaveLength(alerts);
  },
);

test('a failed job fires, with its line', async () => {
  const writer = alertingWriter();
  await writer.push(converted('job-v1', 9, 'failed'));
  expect(writer.sent).toMatchObject([
    {
      rule: 'stage_failed',
      submission: 'job-v1',
      lines: [{ text: expect.stringContaining('status: failed') }],
    },
  ]);
});

test('a storm of retries fires once', async () => {
  const writer = alertingWriter();
  await writer.push(
    converting('storm-v1') +
      'Retrying (%r) after connection broken by %r: %s\n' +
      '%s, retrying in %s seconds...\n'.repeat(12),
  );
  expect(writer.sent).toMatchObject([{ rule: 'retry_storm', submission: 'storm-v1' }]);
});

test.each([
  ['gpu-v1-mkmlizer: RuntimeError: CUDA error: uncorrectable ECC error encountered', 1],
  ['NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.', 1],
  ['gpu-v1-mkmlizer: RuntimeError: CUDA error: out of memory', 0],
  ['gpu-v1-mkmlizer: RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate', 0],
])('only a fault of the GPU itself fires gpu_fault: %s', async (line, alerts) => {
  const writer = alertingWriter();
  await writer.push(converting('gpu-v1'));
  await writer.push(`${line}\n`);
  expect(heard(writer, 'gpu_fault').map(({ submission }) => submission)).toEqual(
    Array(alerts).fill('gpu-v1'),
  );
});

test('a check that is far slower than the others fires', async () => {
  const writer = alertingWriter();
  for (let at = 0; at < 10; at++) await writer.push(passingCheck(`fast-v${at}`, 1.5), `fast ${at}`);
  await writer.clock.step(2 * SECOND);
  await writer.push(passingCheck('slow-v1', 4.5));
  expect(writer.sent).toMatchObject([{ rule: 'latency_regression', submission: 'slow-v1' }]);
});

test('a licence that runs out fires once for all jobs, and a renewed one resolves it', async () => {
  const writer = alertingWriter();
  const inDays = (days) => new Date(START + days * DAY).toISOString().slice(0, 10);
  const banner = (key, date) =>
    writer.push(`${converting(key)}${key}-mkmlizer: ║  Expiration: ${date} 23:59:59   ║\n`, key);
  for (const key of ['a-v1', 'b-v1']) await banner(key, inDays(5));
  expect(writer.sent).toMatchObject([{ summary: `The mkmlizer's licence expires on ${inDays(5)}.` }]);
  await banner('c-v1', inDays(300));
  expect(heard(writer, 'license_expiring', 'resolved')).toHaveLength(1);
});

test('a jump in unknown lines fires, and resolves once they have passed', async () => {
  const writer = alertingWriter({ alert_rules: { unknown_lines: { window_s: 10 } } });
  await writer.push('run pipeline stage %s\n'.repeat(200));
  await writer.clock.step(15 * SECOND);
  await writer.push('some new wording\n'.repeat(200));
  await writer.clock.step(2 * SECOND);
  expect(writer.sent).toMatchObject([
    {
      rule: 'unknown_lines',
      lines: expect.arrayContaining([expect.objectContaining({ text: 'some new wording' })]),
    },
  ]);
  await writer.clock.step(15 * SECOND);
  expect(heard(writer, 'unknown_lines', 'resolved')).toHaveLength(1);
});

test('a flood goes as one, with every alert in it', async () => {
  const writer = alertingWriter({ alert_flood_limit: 2, alert_flood_window_s: 5 });
  await writer.push(Array.from({ length: 9 }, (_, at) => failures(`flood_v${at}`, 5)).join(''));
  await writer.clock.step(6 * SECOND);
  expect(writer.sent[2].summary).toMatch(/^7 more failed_requests alerts fired, for flood-v/);
  expect(
    new Set(writer.sent.flatMap((alert) => alert.grouped ?? alert).map(({ submission }) => submission)).size,
  ).toBe(9);
});

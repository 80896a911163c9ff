import { gzipSync } from 'node:zlib';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { OTLPLogExporter as JsonExporter } from '@opentelemetry/exporter-logs-otlp-http';
import { OTLPLogExporter as ProtobufExporter } from '@opentelemetry/exporter-logs-otlp-proto';
import { logs, resources } from '@opentelemetry/sdk-node';
import protobuf from 'protobufjs';
import { submissionKey } from '../../src/core/model/names.js';
import { adapted, example, EXAMPLES, expectTimeline, logOf } from '../support/expected.js';
import { eventually, serve, temporaryFolder } from '../support/processes.js';
import { outline } from '../support/read.js';
import { converting } from '../support/scripts.js';

let service;
beforeAll(async () => {
  service = await serve(['--data-dir', temporaryFolder()]);
});
const messages = async (search) => (await service.all('events', { search })).map(({ message }) => message);

describe('log text', () => {
  test('each example can be queried as soon as it is acknowledged, plain or gzipped', async () => {
    for (const [at, { name, id, text, expected }] of EXAMPLES.entries()) {
      const pushed = await (at % 2 === 0
        ? service.push(name, text)
        : service.push(name, gzipSync(text), { 'content-encoding': 'gzip' }));
      expect(pushed).toMatchObject({
        status: 200,
        body: { submissions: expect.arrayContaining([submissionKey(id)]) },
      });
      expectTimeline(await service.timeline(id), expected);
    }
  });

  test('a page that is pushed line by line, through kills, is the same page', async () => {
    const args = ['--data-dir', temporaryFolder()];
    const { id, text, expected } = example('healthy');
    let own = await serve(args);
    for (const [at, line] of text.split('\n').entries()) {
      expect((await own.push('page', `${line}\n`)).status).toBe(200);
      if (at !== 60) continue;
      await own.stop('SIGKILL');
      own = await serve(args);
    }
    expectTimeline(await own.timeline(id), expected);
  });

  test('equal lines are separate lines, unless their key or their time shows a retry', async () => {
    await Promise.all([
      service.push('one', 'twin a\n'),
      service.push('one', 'twin a\n'),
      service.push('two', 'twin a'),
    ]);
    expect(await messages('twin a')).toHaveLength(3);

    const keyed = await Promise.all(
      [1, 1, 1, 2].map((key) => service.push('one', 'twin b\ntwin b\n', { 'idempotency-key': `k${key}` })),
    );
    expect(keyed.filter(({ body }) => body.duplicate)).toHaveLength(2);
    expect(await messages('twin b')).toHaveLength(4);
    expect((await service.push('one', 'other', { 'idempotency-key': 'k1' })).status).toBe(409);

    for (let tries = 0; tries < 2; tries++) await service.push('one', '2026-03-02T10:00:00.123456Z twin c\n');
    expect(await messages('twin c')).toHaveLength(1);
  });

  test('a large push that is cut by a kill goes on where it stopped', async () => {
    const args = ['--data-dir', temporaryFolder()];
    const lines = Array.from({ length: 30_000 }, (_, at) => `line ${at} ${'x'.repeat(80)}`);
    const push = (to) => to.push('big', lines.join('\n'), { 'idempotency-key': 'big' });
    const first = await serve(args);
    const cut = push(first).catch(() => null);
    while ((await first.get('/api/v1/events?limit=1')).body.items.length === 0);
    await Promise.all([first.stop('SIGKILL'), cut]);

    const second = await serve(args);
    expect((await push(second)).status).toBe(200);
    expect((await second.all('events')).map(({ message }) => message)).toEqual(lines);
  });

  test("a shipper's JSON array keeps each pod's identity", async () => {
    const kubernetes = {
      pod_name: 'shipped-v1-mkmlizer-abcde',
      namespace_name: 'models',
      container_name: 'main',
    };
    const records = [
      {
        log: 'Downloaded to shared memory in 12.5s\n',
        stream: 'stdout',
        time: '2026-03-02T10:00:00.5Z',
        kubernetes,
      },
    ];
    await service.push('fluent-bit', JSON.stringify(records), { 'content-type': 'application/json' });
    expect(await service.all('events', { submission: 'shipped_v1' })).toMatchObject([
      {
        kind: 'step',
        time: '2026-03-02T10:00:00.500Z',
        pod: { namespace: 'models', name: kubernetes.pod_name },
      },
    ]);
  });

  test("a quiet stream's stage does not run for ever", async () => {
    const own = await serve(['--data-dir', temporaryFolder()], {
      env: { STAGEWATCH_STAGE_TIME_LIMIT_S: '1' },
    });
    await own.push('quiet', converting('quiet-v1').replace(/^(?=.)/gm, `${new Date().toISOString()} `));
    await eventually(async () =>
      expect(outline(await own.timeline('quiet_v1'))).toEqual(['deploy: MKMLizer unfinished']),
    );
  });

  test.each([
    ['no stream', '', 'text', {}, 400, 'stream'],
    ['a picture', 'x', Buffer.from([0x89, 0, 1, 2, 3, 0, 0, 4]), {}, 400, 'not text'],
    ['broken gzip', 'x', gzipSync('some text').subarray(0, 15), {}, 400, 'gzip'],
    ['another compression', 'x', 'text', { 'content-encoding': 'br' }, 415, 'gzip'],
    ['a gzip bomb', 'x', gzipSync(Buffer.alloc(70e6, 'a')), {}, 413, '64 MiB'],
    ['too much', 'x', Buffer.alloc(17e6, 'a'), {}, 413, '16 MiB'],
  ])('%s is refused by name', async (_, stream, body, headers, status, words) => {
    expect(await service.push(stream, body, headers)).toMatchObject({
      status,
      body: { message: expect.stringContaining(words) },
    });
  });
});

describe('OTLP', () => {
  test.each([
    ['JSON', JsonExporter, 'none'],
    ['gzipped protobuf', ProtobufExporter, 'gzip'],
  ])("the SDK's exporter feeds a timeline in %s", async (_, Exporter, compression) => {
    const own = await serve(['--data-dir', temporaryFolder()]);
    const { id, text, expected } = example('healthy');
    const exporter = new Exporter({ url: `${own.url}/v1/logs`, compression });
    const provider = new logs.LoggerProvider({
      resource: resources.resourceFromAttributes({
        'k8s.namespace.name': 'models',
        'k8s.pod.name': 'pipeline-0',
        'k8s.container.name': 'main',
        'k8s.pod.label.submission-id': id,
        'k8s.pod.label.gpu': 'L40S',
      }),
      processors: [new logs.BatchLogRecordProcessor({ exporter, maxExportBatchSize: 20 })],
    });
    const lines = [...logOf(text).split('\n'), ...Array(45).fill('the same')];
    for (const [at, body] of lines.entries()) {
      provider.getLogger('test').emit({ body, severityText: 'INFO' });
      if (at % 19 === 0) await provider.forceFlush();
    }
    await provider.shutdown();

    const timeline = await own.timeline(id);
    expectTimeline(timeline, adapted(expected, { header: false, observed: true }));
    expect(timeline.submission.gpu).toBe('L40S');
    const same = await own.all('events', { search: 'the same' });
    expect(same.length).toBe(45);
    expect(same[0]).toMatchObject({
      level: 'info',
      pod: { namespace: 'models', name: 'pipeline-0', container: 'main' },
    });
  });

  const post = (body) =>
    service.send('POST', '/v1/logs', JSON.stringify(body), { 'content-type': 'application/json' });
  const request = (...records) => ({
    resourceLogs: [
      {
        scopeLogs: [
          {
            logRecords: records.map(([timeUnixNano, stringValue]) => ({
              timeUnixNano,
              body: { stringValue },
            })),
          },
        ],
      },
    ],
  });

  test('a retry is stored once, even in other batches', async () => {
    const [a, b, c] = [1, 2, 3].map((at) => [`177244560000000000${at}`, 'resent line']);
    for (const body of [request(a, b), request(a, b), request(b, c)])
      expect(await post(body)).toMatchObject({ status: 200, body: {} });
    expect(await messages('resent line')).toHaveLength(3);
  });

  test('equal lines within one instant are all kept', async () => {
    for (let at = 0; at < 3; at++) await post(request(['1772445600000000000', 'coarse twin']));
    await post(request(...Array(2500).fill(['1772445600000000001', 'exact twin'])));
    expect([(await messages('coarse twin')).length, (await messages('exact twin')).length]).toEqual([
      3, 2500,
    ]);
  });

  test.each([
    [{ resourceLogs: 'no' }, 'resourceLogs'],
    [{ resourceSpans: [] }, 'no resourceLogs'],
    [request(['soon', 'text']), 'timeUnixNano'],
  ])('%j is refused by name', async (body, words) => {
    expect(await post(body)).toMatchObject({
      status: 400,
      body: { message: expect.stringContaining(words) },
    });
  });

  test('a protobuf request is refused with a google.rpc.Status', async () => {
    const headers = { 'content-type': 'application/x-protobuf' };
    const Status = protobuf
      .parse('message Status { optional string message = 2; }')
      .root.lookupType('Status');
    for (const [body, words] of [
      [Buffer.from([0x0a, 0x7f, 1]), 'not OTLP'],
      [gzipSync(Buffer.alloc(17e6)), '16 MiB'],
    ]) {
      const response = await fetch(`${service.url}/v1/logs`, { method: 'POST', body, headers });
      expect(response.headers.get('content-type')).toBe(headers['content-type']);
      expect(Status.decode(Buffer.from(await response.arrayBuffer())).message).toContain(words);
    }
  });

  test('broken protobuf, and a type that is neither, are refused', async () => {
    const send = async (type) =>
      (await service.send('POST', '/v1/logs', Buffer.from([0x0a, 0x7f, 1]), { 'content-type': type })).status;
    expect([await send('application/x-protobuf'), await send('text/plain')]).toEqual([400, 415]);
  });
});

import { appendFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { eventually, serve, stagewatch, temporaryFolder } from '../support/processes.js';
import { startReceiver } from '../support/receiver.js';
import { hang, metrics, startMock } from './mock-server.js';
import { mock } from './probing.js';

const ALLOW = { STAGEWATCH_PROBE_ALLOW: 'http://127.0.0.1:*/v1' };

const post = (service, route, body) => service.send('POST', `/api/v1/${route}`, JSON.stringify(body));
const start = async (service, route, body) => (await post(service, route, body)).headers.get('location');
const reaches = (service, location, expected) =>
  eventually(async () => {
    const { body } = await service.get(location);
    expect(body).toMatchObject(expected);
    return body;
  });

describe('a service', () => {
  const folder = temporaryFolder();
  let service, receiver, exporter;
  let xid = 0;
  beforeAll(async () => {
    [receiver, exporter] = [
      await startReceiver(),
      await startMock((response) => response.end(metrics({ GPU_UTIL: 50, XID_ERRORS: xid }))),
    ];
    const env = { ...ALLOW, STAGEWATCH_PROBE_MAX_CONCURRENCY: '8', STAGEWATCH_PROBE_GPU: exporter.origin };
    service = await serve(['--data-dir', folder, '--alert-webhook', receiver.url], { env });
  });
  afterAll(() => exporter.close());

  test('queues a check, and puts its result on the timeline without its credentials', async () => {
    const server = await mock();
    const url = `${server.url.replace('//', '//otter:hunter22@')}?code=sesame`;
    const { status, headers, body } = await post(service, 'stress-checks', {
      url,
      submission: 'acme-otter_v2',
      requests: 7,
      headers: { 'x-key': 'swordfish' },
    });
    expect([status, headers.get('location')]).toEqual([202, `/api/v1/probes/${body.id}`]);
    const run = await reaches(service, headers.get('location'), { state: 'succeeded' });
    expect(run).toMatchObject({
      kind: 'stress_check',
      url: server.url,
      submission: 'acme-otter-v2',
      progress: { done: 7, total: 7 },
      result: { gpu: { utilization_percent: 50 } },
    });
    expect((await service.timeline('acme-otter-v2')).stress_checks).toEqual([run.result]);
    const written = readdirSync(folder).map((file) => readFileSync(join(folder, file), 'latin1'));
    expect(written.join() + service.output.stderr).not.toMatch(/hunter22|sesame|swordfish/);
  });

  test.each([
    ['a path that is not listed', ({ origin }) => ({ url: `${origin}/generate` }), 403, 'probe_allow'],
    ['a way out of the path', ({ origin }) => ({ url: `${origin}/v1/../generate` }), 403, 'probe_allow'],
    ['another Host', ({ url }) => ({ url, headers: { Host: 'other.test' } }), 403, 'Host'],
    ['too much concurrency', ({ url }) => ({ url, concurrency: 9 }), 400, 'concurrency: '],
    ['too many requests', ({ url }) => ({ url, requests: 20_001 }), 400, 'requests: '],
    ['a field that there is not', ({ url }) => ({ url, gpu: 'nvidia-smi' }), 400, 'gpu'],
  ])('refuses %s before any request', async (_, bodyFor, status, message) => {
    const server = await mock();
    expect(await post(service, 'stress-checks', bodyFor(server))).toMatchObject({
      status,
      body: { message: expect.stringContaining(message) },
    });
    expect(server.connections).toBe(0);
  });

  test("runs one probe at a time for a server, beside another's, and cancels them", async () => {
    const [slow, quick] = [await mock((response, { index }) => index === 3 && hang(response)), await mock()];
    const running = await start(service, 'profiles', {
      url: slow.url,
      batches: [1, 2],
      samples: 3,
      submission: 'acme-heron_v1',
    });
    await eventually(() => expect(slow.requests.length).toBeGreaterThan(3));
    const [dropped, waiting] = [
      await start(service, 'stress-checks', { url: slow.url }),
      await start(service, 'stress-checks', { url: slow.url }),
    ];
    await reaches(service, await start(service, 'stress-checks', { url: quick.url }), { state: 'succeeded' });
    await reaches(service, running, { state: 'running', result: { levels: [{ batch_size: 1 }] } });
    expect((await service.get(waiting)).body.state).toBe('queued');

    expect((await service.send('DELETE', dropped)).body).toMatchObject({ state: 'cancelled', result: null });
    expect((await service.send('DELETE', running)).body).toMatchObject({
      state: 'cancelled',
      result: { levels: [{ batch_size: 1 }] },
    });
    await reaches(service, waiting, { state: 'succeeded' });
    expect((await service.timeline('acme-heron_v1')).profiles).toMatchObject([{ state: 'cancelled' }]);
    expect((await service.send('DELETE', '/api/v1/probes/none')).status).toBe(404);
    const listed = await service.all('probes', { limit: '2' });
    expect(listed.slice(0, 4).map(({ state }) => state)).toEqual([
      'succeeded',
      'succeeded',
      'cancelled',
      'cancelled',
    ]);
  });

  test("notifies of a failed probe, a command's too, and of a new XID", async () => {
    const server = await mock((response) => ((xid = 79), response.writeHead(503).end()));
    await reaches(service, await start(service, 'stress-checks', { url: server.url }), { state: 'failed' });
    expect(
      (await stagewatch(['stress', server.url, '--submission', 'acme-lynx_v1', '--data-dir', folder])).code,
    ).toBe(1);
    await eventually(() => {
      expect(new Set(receiver.alerts('failed_requests').map(({ submission }) => submission))).toEqual(
        new Set([null, 'acme-lynx-v1']),
      );
      expect(receiver.alerts('gpu_fault')).toMatchObject([{ summary: expect.stringContaining('XID 79') }]);
    });
    expect((await service.get('/api/v1/status')).body.failed_requests.probe).toBe(5);
  });
});

test('a restart marks what was unfinished as interrupted, and nothing is allowed by default', async () => {
  const [store, server] = [['--data-dir', temporaryFolder()], await mock(hang)];
  const first = await serve(store, { env: ALLOW });
  const locations = [
    await start(first, 'stress-checks', { url: server.url }),
    await start(first, 'profiles', { url: server.url }),
  ];
  await eventually(() => expect(server.requests).toHaveLength(1));
  await first.stop('SIGKILL');

  const second = await serve(store);
  for (const location of locations) await reaches(second, location, { state: 'interrupted' });
  expect((await second.get('/api/v1/probes/allowed')).body).toMatchObject({ allowed: [] });
  expect((await post(second, 'stress-checks', { url: server.url })).status).toBe(403);
  expect(server.requests).toHaveLength(1);
  await second.stop();
});

test('a live log starts one check at the configured address, and a profile if that passes', async () => {
  const [folder, bystander] = [temporaryFolder(), await mock()];
  const server = await mock((response, { path }) => path.includes('broken') && response.writeHead(500).end());
  const deployed = (key, time) =>
    [
      'Running pipeline stage MKMLDeployer',
      `Creating inference service ${key}`,
      `See ${bystander.url}`,
      `Inference service ${key} ready after 0.01s`,
      'Pipeline stage MKMLDeployer completed in 0.02s',
    ]
      .map((line) => `${time === undefined ? '' : `${new Date(time).toISOString()} `}${line}\n`)
      .join('');
  const log = join(folder, 'pipeline.log');
  writeFileSync(log, deployed('acme-old-v1', Date.now() - 3_600_000));
  const args = [log, '--data-dir', join(folder, 'data')];
  const env = {
    ...ALLOW,
    STAGEWATCH_PROBE_AUTO_URL: `${server.origin}/v1/models/{submission}:predict`,
    STAGEWATCH_PROBE_AUTO_PROFILE: '{batches: [1], samples: 2}',
  };
  const outline = async (service) =>
    (await service.all('probes'))
      .map(({ submission, kind, state }) => `${submission} ${kind} ${state}`)
      .sort();

  const first = await serve(args, { env });
  appendFileSync(log, deployed('acme-otter-v2', Date.now()));
  await first.push('saved', deployed('acme-saved-v1'));
  const [waiting, ready] = deployed('acme-broken-v1').split(/(?=See )/);
  await first.push('untimed', waiting);
  await eventually(async () => expect((await first.all('probes')).length).toBe(2));
  await sleep(1500);
  await first.push('untimed', ready);
  const expected = [
    'acme-broken-v1 stress_check failed',
    'acme-otter-v2 profile succeeded',
    'acme-otter-v2 stress_check succeeded',
  ];
  await eventually(async () => expect(await outline(first)).toEqual(expected));
  await first.stop();

  const second = await serve(args, { env });
  await second.push('again', deployed('acme-otter-v2', Date.now()));
  await second.push('later', deployed('acme-zebra-broken-v1', Date.now()));
  await eventually(async () =>
    expect(await outline(second)).toEqual([...expected, 'acme-zebra-broken-v1 stress_check failed']),
  );
  expect([server.requests.length, bystander.connections]).toEqual([5 + 5 + 2 + 5, 0]);
  await second.stop();
});

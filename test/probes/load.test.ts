import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from '@jest/globals';
import { dialectOf } from '../../src/probing/protocols/protocols.js';
import { ReplyReader } from '../../src/probing/protocols/reply-reader.js';
import { foundNoServer } from '../../src/probing/results.js';
import { temporaryFolder } from '../support/processes.js';
import { event, hang, SSE } from './mock-server.js';
import { mock, probe, profile } from './probing.js';
import { planFor, simulate } from './simulated-server.js';

const text = (piece, index = 0) => event({ choices: [{ index, text: piece }] });
const usage = (completion_tokens) => event({ choices: [], usage: { prompt_tokens: 9, completion_tokens } });
const DONE = event('[DONE]');
const streams =
  (...events) =>
  (response) =>
    response.writeHead(200, SSE).end(events.join(''));
const answers =
  (status, body, headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
const classes = ({ failures }) => failures.map((failure) => [failure.class, failure.count]);

describe('faults that other load tools had', () => {
  test('at a fixed rate, latency runs from the scheduled time (vllm#54101)', async () => {
    const check = await simulate(planFor({ requests: 4, rate: 10, concurrency: 1 }), () => 1);
    expect(check.latencies_s).toEqual([1, 1.9, 2.8, 3.7]);
  });

  test('a late event loop flags the result (vllm#39963)', async () => {
    const { url } = await mock(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150));
    const check = await probe({ url, requests: 3 });
    expect(check.client_lag_s).toBeGreaterThan(0.01);
    expect(check.notes).toContainEqual(expect.stringContaining('too busy to measure well'));
  });

  test('195 requests are really in flight (vllm#7241)', async () => {
    let release;
    const full = new Promise((resolve) => (release = resolve));
    const server = await mock(() => (server.inFlight === 195 && release(), full));
    const check = await probe({ url: server.url, requests: 400, concurrency: 195, timeout_s: 100 });
    expect([check.failed, server.peak]).toEqual([0, 195]);
  });

  test('connections are reused, across levels too (vllm#21981)', async () => {
    const server = await mock(1);
    await profile({ url: server.url, batches: [1, 2, 4], samples: 30 });
    expect([server.requests.length, server.connections]).toEqual([90, 4]);
  });

  test.each(['\n', '\r\n'])(
    'a stream cut at every byte gives the same result, with %j (vllm#51172)',
    (newline) => {
      const stream = [': hello\n\n', text(''), text('é日本'), text('🦦', 1), usage(7), DONE].join('');
      const bytes = Buffer.from(stream.replaceAll('\n', newline));
      const read = (...chunks) => {
        let texts = 0;
        const reader = new ReplyReader(dialectOf(planFor({}).target), true, () => texts++);
        for (const chunk of chunks) reader.push(chunk);
        return { ...reader.end(), texts };
      };
      const whole = { failure: null, input_tokens: 9, output_tokens: 7, choices: 2, texts: 2 };
      for (let at = 0; at <= bytes.length; at++)
        expect(read(bytes.subarray(0, at), bytes.subarray(at))).toEqual(whole);
      expect(read(...[...bytes].map((byte) => Buffer.from([byte])))).toEqual(whole);
      for (let at = 0; at < bytes.indexOf('[DONE]') + 6; at++)
        expect(read(bytes.subarray(0, at)).failure?.class).toBe('cut');
    },
  );

  test.each([
    [
      'an error event before [DONE]',
      streams(text('a'), event({ error: { message: 'boom' } }), DONE),
      'error_in_reply',
    ],
    ['a named error event', streams(text('a'), 'event: error\ndata: boom\n\n', DONE), 'error_in_reply'],
    ['an error field', streams(text('a'), 'error: {"message":"boom"}\n\n', DONE), 'error_in_reply'],
    [
      'an aborted choice',
      streams(event({ choices: [{ text: '', finish_reason: 'abort' }] }), DONE),
      'error_in_reply',
    ],
    ['an error document', answers(200, { object: 'error', message: 'boom' }), 'error_in_reply'],
    ['no [DONE]', streams(text('a')), 'cut'],
    ['only [DONE]', streams(DONE), 'malformed'],
    ['a broken event', streams('data: {"choi\n\n', text('a'), DONE), 'malformed'],
  ])('%s fails the request (inference-perf#713, vllm#57519)', async (_, answer, kind) => {
    const check = await probe({ url: (await mock(answer)).url, stream: true, requests: 2 });
    expect(classes(check)).toEqual([[kind, 2]]);
    expect(check).toMatchObject({ state: 'failed', failed: 2, latencies_s: [] });
  });

  test('token counts come from usage, or are null (inference-perf#410)', async () => {
    const server = await mock(streams(text('three words here'), text('and more'), usage(5), DONE));
    expect(await probe({ url: server.url, stream: true })).toMatchObject({
      output_tokens: 5,
      output_tokens_source: 'reported',
      input_tokens: 9,
      input_tokens_source: 'reported',
    });
    server.answer = streams(text('three words here'), text('and more'), DONE);
    expect(await probe({ url: server.url, stream: true, input_tokens: 40 })).toMatchObject({
      failed: 0,
      output_tokens: null,
      tokens_per_s: null,
      tpot_p50_s: null,
      input_tokens: 40,
      input_tokens_source: 'estimated',
      notes: expect.arrayContaining([expect.stringContaining('no token counts')]),
    });
  });

  test('percentiles cover healthy requests, and are null with none (k6#1311)', async () => {
    const plan = planFor({ requests: 10 });
    const some = await simulate(plan, () => 2, { fails: (index) => index > 1 });
    expect(some).toMatchObject({ failed: 8, mean_s: 2, percentiles_s: { p5: 2, p50: 2 } });
    const none = await simulate(plan, () => 2, { fails: () => true });
    expect(none).toMatchObject({ failed: 10, mean_s: null, percentiles_s: { p5: null, p99: null } });
  });

  test('prompts differ from their first word, across levels and runs (vllm#54227)', async () => {
    const { url, requests } = await mock();
    const metadata = { formatter: { memory_template: 'System: {memory}\n' } };
    for (let run = 0; run < 2; run++)
      await profile({ url, batches: [1, 2], samples: 10, input_tokens: 100 }, { metadata });
    const prompts = requests.map(({ body }) => body.prompt.split(' '));
    expect(new Set(prompts.map(([first]) => first)).size).toBe(40);
    for (const words of prompts) expect(Math.abs(words.length - 95)).toBeLessThan(6);
  });

  test('the first text stops the first-token clock, not the role (vllm#15106)', async () => {
    const delta = (fields) => event({ choices: [{ index: 0, delta: fields }] });
    const { origin } = await mock(async (response) => {
      response.writeHead(200, SSE).write(delta({ role: 'assistant', content: '' }));
      await sleep(200);
      response.write(delta({ content: 'Hi' }));
      await sleep(100);
      response.end(delta({ content: ' there' }) + usage(11) + DONE);
    });
    const check = await probe({ url: `${origin}/v1/chat/completions`, stream: true, requests: 1 });
    expect(check.ttft_p50_s).toBeGreaterThan(0.19);
    expect(check.tpot_p50_s).toBeCloseTo((check.mean_s - check.ttft_p50_s) / 10, 5);
  });

  test.each([
    ['hangs', 'no whole reply within 1.5 s', false],
    ['dies', 'connection refused', true],
  ])(
    'a sweep whose endpoint %s ends with a reason, and keeps its levels (inference-perf#300)',
    async (fate, reason, isGone) => {
      const server = await mock((response, { index }) =>
        index < 40 ? null : fate === 'hangs' ? hang(response) : server.close(),
      );
      const result = await profile({ url: server.url, batches: [1, 8, 16, 32], samples: 40, timeout_s: 1.5 });
      expect(result).toMatchObject({ state: 'failed', error: expect.stringContaining(reason) });
      expect(result.levels).toMatchObject([
        { batch_size: 1, failed: 0 },
        { batch_size: 8, latency_mean: null, throughput: 0 },
      ]);
      expect(result.levels[1].requests).toBeLessThan(20);
      expect(foundNoServer(result)).toBe(isGone);
    },
  );
});

describe('failures', () => {
  test.each([
    ['timeout', hang, 'no whole reply within 1 s'],
    ['timeout', (response) => response.writeHead(200).write('{'), 'no whole reply within 1 s'],
    ['reset', (response) => response.socket.resetAndDestroy() && hang(response), 'reset'],
    ['status', answers(503, { error: 'Model is loading' }), 'status 503: Model is loading'],
    ['status', answers(307, '', { location: '/elsewhere' }), 'redirects are not followed'],
    ['error_in_reply', answers(200, { error: 'CUDA out of memory' }), 'CUDA out of memory'],
    ['malformed', answers(200, '<html>'), 'not JSON: <html>'],
    ['malformed', answers(200, ''), 'it is empty'],
    ['malformed', answers(200, { choices: [] }), 'no choices'],
    ['malformed', (response) => response.socket.end('SSH-2.0\r\n') && hang(response), 'not HTTP'],
    [
      'cut',
      (response) =>
        response.writeHead(200, { 'content-length': 99 }).write('{"cho', () => response.destroy()),
      'closed within',
    ],
    ['too_large', answers(200, '', { long: 'a'.repeat(1e5) }), 'headers'],
    ['too_large', answers(200, { choices: [{ text: 'a'.repeat(2e6) }] }), 'over 1 MB'],
  ])('%s is told apart (%#), and the next request is healthy', async (kind, answer, reason) => {
    const server = await mock((response, { index }) => index === 0 && answer(response));
    const check = await probe({ url: server.url, requests: 2, timeout_s: kind === 'timeout' ? 1 : 60 });
    expect(check).toMatchObject({
      failed: 1,
      failures: [{ class: kind, reason: expect.stringContaining(reason) }],
    });
    expect(server.requests.map(({ path }) => path)).toEqual(['/v1/completions', '/v1/completions']);
  });

  test('a reused connection that the server has closed costs a second try, and is counted apart', async () => {
    const used = new Set();
    const server = await mock((response) => {
      const { socket } = response;
      return used.has(socket) ? socket.destroy() && hang(response) : used.add(socket);
    });
    expect(await probe({ url: server.url })).toMatchObject({
      state: 'succeeded',
      requests: 5,
      resent: 4,
      notes: expect.arrayContaining([expect.stringContaining('4 requests were sent again')]),
    });
  });

  test.each([
    ['on the new connection too', [1, 2], (socket) => socket.destroy(), 1],
    ['after a part of the reply', [1], (socket) => socket.end('HTTP/1.1 20'), 0],
  ])('a reset %s is a failure', async (_, faulty, reset, resent) => {
    const server = await mock(
      (response, { index }) => faulty.includes(index) && reset(response.socket) && hang(response),
    );
    const check = await probe({ url: server.url });
    expect([classes(check), check.resent, server.requests.length]).toEqual([
      [['reset', 1]],
      resent,
      5 + resent,
    ]);
  });

  test.each([
    ['{"error":{"message":"out of memory"}}\n', 'error_in_reply'],
    ['{"error":"out of memory"}', 'error_in_reply'],
    ['Error: out of memory\n', 'error_in_reply'],
    ['Internal Server Error\n', 'malformed'],
    ['x-trace: 1\n: ping\n\n', undefined],
  ])('the line %j in a stream gives %s, wherever the stream is split', (line, kind) => {
    const { target } = planFor({ url: 'http://127.0.0.1/v2/models/otter/generate_stream' });
    const bytes = Buffer.from(event({ text_output: 'a' }) + line);
    for (let at = 0; at < bytes.length; at++) {
      const reader = new ReplyReader(dialectOf(target), true, () => undefined);
      for (const part of [bytes.subarray(0, at), bytes.subarray(at)]) reader.push(part);
      expect(reader.end().failure?.class).toBe(kind);
    }
  });

  test.each([
    ['/v1/models/otter:predict', { predictions: { error: 'out of memory' } }, 'error_in_reply'],
    ['/v1/completions', { choices: [{ text: '' }], error: 13 }, 'error_in_reply'],
    ['/v1/completions', { choices: [{ text: 42 }] }, 'malformed'],
    ['/v1/chat/completions', { choices: [{ message: null }] }, 'malformed'],
    ['/generate', { responses: [{ text: false }] }, 'malformed'],
  ])('%s that answers %j has failed', async (path, body, kind) => {
    const { origin } = await mock(answers(200, body));
    expect(classes(await probe({ url: origin + path, requests: 1 }))).toEqual([[kind, 1]]);
  });

  test.each([
    ['dies', 17, 'failed', 'connection refused'],
    ['breaks', 10, 'failed', 'status 503'],
    ['breaks', 19, 'succeeded', 'status 503'],
  ])('a profile whose endpoint %s at request %d of 20 has %s', async (fate, from, state, reason) => {
    const server = await mock((response, { index }) =>
      index < from ? null : fate === 'dies' ? server.close() : answers(503, '')(response),
    );
    const result = await profile({ url: server.url, batches: [1], samples: 20 });
    expect(result.state).toBe(state);
    expect(result.error ?? result.notes[0]).toContain(reason);
  });

  test('an empty text is healthy, as after a stop word', async () => {
    const { url } = await mock(answers(200, { choices: [{ text: '', finish_reason: 'stop' }], error: null }));
    expect(await probe({ url })).toMatchObject({ state: 'succeeded', requests: 5, failed: 0 });
  });

  test('credentials are sent, and kept out of the result even if the server echoes them', async () => {
    const server = await mock((response, { path, headers }) =>
      answers(401, `${path} ${headers.authorization} ${headers['x-team']} hunter22`)(response),
    );
    const url = `${server.url.replace('//', '//otter:hunter22@')}?code=sesame`;
    const check = await probe({ url, headers: { 'X-Team': 'swordfish' }, requests: 1 });
    expect(server.requests[0]).toMatchObject({
      path: '/v1/completions?code=sesame',
      headers: { authorization: `Basic ${btoa('otter:hunter22')}`, 'x-team': 'swordfish' },
    });
    expect(check).toMatchObject({ url: server.url, error: expect.stringContaining('status 401') });
    expect(JSON.stringify(check)).not.toMatch(
      new RegExp(`hunter22|sesame|swordfish|${btoa('otter:hunter22')}`),
    );
  });

  test('a private CA is trusted only when it is given', async () => {
    const [key, cert] = ['key', 'cert'].map((name) => join(temporaryFolder(), name));
    const subject = '-subj /CN=test -addext subjectAltName=IP:127.0.0.1';
    execFileSync(
      'openssl',
      [
        ...`req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes ${subject}`.split(' '),
        '-keyout',
        key,
        '-out',
        cert,
      ],
      { stdio: 'ignore' },
    );
    const { url } = await mock(0, { key: readFileSync(key), cert: readFileSync(cert) });
    expect((await probe({ url, requests: 1 })).failures).toMatchObject([
      { class: 'unreachable', reason: expect.stringContaining('certificate') },
    ]);
    expect((await probe({ url, requests: 1 }, { ca: readFileSync(cert, 'utf8') })).state).toBe('succeeded');
  });
});

describe('a stress check', () => {
  test('waits until a request is answered, warms up, and measures neither', async () => {
    const server = await mock((response, { index }) => index === 0 && answers(503, '')(response));
    expect(await probe({ url: server.url, wait_s: 60, warmup: 3 })).toMatchObject({
      state: 'succeeded',
      requests: 5,
    });
    expect([server.requests.length, server.peak]).toEqual([2 + 3 + 5, 1]);
  });

  test('that is never ready fails with the reason', async () => {
    const check = await simulate(planFor({ wait_s: 30 }), () => 1, { fails: () => true });
    expect(check).toMatchObject({
      error: '5 of 5 requests failed: status 503.',
      notes: expect.arrayContaining(['The endpoint was not ready within 30 s.']),
    });
  });

  test('lasts for its duration, with a rate or without', async () => {
    expect(await simulate(planFor({ duration_s: 10, concurrency: 3 }), () => 2)).toMatchObject({
      requests: 15,
      throughput: 1.5,
    });
    expect(await simulate(planFor({ duration_s: 10, rate: 7 }), () => 2)).toMatchObject({
      requests: 70,
      percentiles_s: { p99: 2 },
    });
  });

  test('at a Poisson rate has that mean rate, and queues as theory says', async () => {
    const check = await simulate(
      planFor({ requests: 20_000, rate: 0.5, poisson: true, concurrency: 1, input_tokens: 9 }),
      () => 1,
    );
    expect(Math.abs(check.throughput - 0.5)).toBeLessThan(0.025);
    // One server that is half busy, with a constant service time, makes arrivals wait for half of that time.
    expect(Math.abs(check.mean_s - 1.5)).toBeLessThan(0.12);
  });

  test.each([
    [{}, '2 of 10 requests failed: status 503.'],
    [{ max_failures: 1 }, '2 of 10 requests failed: status 503.'],
    [{ max_failures: '19%' }, '2 of 10 requests failed: status 503.'],
    [{ max_failures: 2 }, null],
    [{ max_failures: '20%', max_latency_s: 2 }, null],
    [{ max_failures: 2, max_latency_s: 1.9, percentile: 99 }, 'p99 is 2.00 s, over the limit of 1.9 s.'],
  ])('with the limits %j has the error %s', async (limits, error) => {
    const check = await simulate(planFor({ requests: 10, ...limits }), () => 2, {
      fails: (index) => index < 2,
    });
    expect(check).toMatchObject({ error, state: error === null ? 'succeeded' : 'failed' });
  });

  test('says how little five requests prove', async () => {
    const check = await simulate(planFor({}), () => 1);
    expect(check.failure_rate_at_most).toBeCloseTo(1 - 0.05 ** (1 / 5), 5);
    expect(check.notes[0]).toContain('below 45%');
  });

  test('gives up on an endpoint that is gone', async () => {
    const server = await mock();
    server.close();
    expect(await probe({ url: server.url, duration_s: 3600 })).toMatchObject({
      requests: 50,
      failures: [{ class: 'refused', count: 50 }],
    });
  });

  test('that is stopped counts no request that it cut short', async () => {
    const stopping = new AbortController();
    const { url } = await mock((response, { index }) => index === 2 && (stopping.abort(), hang(response)));
    expect(await probe({ url }, { stop: stopping.signal })).toMatchObject({
      state: 'cancelled',
      requests: 2,
      failed: 0,
    });
  });
});

test('the throughput of a server that keeps up is the rate', async () => {
  expect((await simulate(planFor({ rate: 2, duration_s: 2 }), () => 0.1)).throughput).toBe(2);
  const random = await simulate(planFor({ rate: 2, duration_s: 10, poisson: true }), () => 1e-6);
  expect(random.throughput).toBeCloseTo(random.requests / 10, 3);
});

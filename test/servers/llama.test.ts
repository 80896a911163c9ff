import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { startMock } from '../probes/mock-server.js';
import { tinyModel } from '../probes/tiny-model.js';
import { ask, eventually, serve, stagewatch, temporaryFolder } from '../support/processes.js';
import { search, SEARCH_URL, uniqueName } from '../support/servers.js';
import { launch } from '../support/service.js';

const TOOLS = process.env.STAGEWATCH_TOOLS ?? join(tmpdir(), 'stagewatch-tools');
const servers = [];
afterAll(() => Promise.all(servers.map((server) => server.end())));

/** Gives its address at once, while it is still starting. */
async function startLlama(writesLetters) {
  const model = join(temporaryFolder(), 'tiny.gguf');
  writeFileSync(model, tinyModel(writesLetters));
  const { origin, close } = await startMock();
  close();
  const flags = `--host 127.0.0.1 --port ${new URL(origin).port} -t 1 -np 8 -c 16384 --offline --no-ui -a tiny`;
  const options = { env: { ...process.env, OMP_NUM_THREADS: '1' }, stdio: 'ignore' };
  servers.push(launch(join(TOOLS, 'llama/bin/llama-server'), ['-m', model, ...flags.split(' ')], options));
  return origin;
}

describe('on a real llama-server', () => {
  const prefix = uniqueName();
  const store = ['--elasticsearch', SEARCH_URL, '--index-prefix', prefix, '--data-dir', temporaryFolder()];
  const patient = ['--wait', '60', '--timeout', '90', ...store];
  const starting = startLlama(true);

  test.each([
    ['/v1/completions', []],
    ['/v1/completions', ['--stream', '--best_of_n', '4']],
    ['/v1/chat/completions', ['--best_of_n', '2']],
    ['/v1/chat/completions', ['--stream', '--model', 'tiny']],
  ])('a stress check of %s %j passes', async (path, flags) => {
    const check = await ask(['stress', (await starting) + path, ...flags, ...patient]);
    const choices = flags.includes('--best_of_n') ? Number(flags.at(-1)) : 1;
    expect(check).toMatchObject({
      requests: 5,
      failed: 0,
      choices,
      input_tokens_source: 'reported',
      output_tokens_source: 'reported',
    });
    expect(check.ttft_p50_s === null).toBe(!flags.includes('--stream'));
  });

  test('a profile has replies of the length asked for, and reaches the timeline and the search server', async () => {
    const flags =
      '--stream --batches 1,4 --samples 12 --input_tokens 40 --output_tokens 24 --submission acme-tiny_v1';
    const profile = await ask([
      'profile',
      `${await starting}/v1/completions`,
      ...flags.split(' '),
      ...patient,
    ]);
    expect(profile.levels).toMatchObject(
      [1, 4].map((batch_size) => ({ batch_size, requests: 12, failed: 0, output_tokens: 24 })),
    );
    for (const {
      batch_size,
      throughput,
      latency_mean,
      ttft_p50_s,
      tpot_p50_s,
      latency_p50,
    } of profile.levels) {
      expect(throughput * latency_mean).toBeLessThanOrEqual(batch_size * 1.001);
      expect(Math.min(latency_p50 - ttft_p50_s, tpot_p50_s)).toBeGreaterThan(0);
    }
    expect((await ask(['timeline', 'acme-tiny-v1', ...store])).profiles).toEqual([profile]);
    const { hits } = await search('POST', `/${prefix}-levels/_search`, { sort: 'stagewatch.batch_size' });
    expect(hits.hits.map(({ _source }) => _source.stagewatch.throughput)).toEqual(
      profile.levels.map(({ throughput }) => throughput),
    );
  });

  test('a prompt that is too long fails with the words of the server', async () => {
    const { code, stderr } = await stagewatch([
      'stress',
      `${await starting}/v1/completions`,
      '--input-tokens',
      '9000',
      ...patient,
      '--wait',
      '0.01',
    ]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/status 400: .*context size/)]);
  });

  test('an error inside a 200 stream fails', async () => {
    const origin = await startLlama(false);
    await eventually(async () => expect((await fetch(`${origin}/health`)).status).toBe(200));
    const { code, stdout } = await stagewatch([
      'stress',
      `${origin}/v1/chat/completions`,
      '--stream',
      '--json',
      ...store,
    ]);
    expect([code, JSON.parse(stdout).failures[0].class]).toEqual([1, 'error_in_reply']);
  });

  test("the service's run is seen by a replica", async () => {
    const writer = await serve(store, { env: { STAGEWATCH_PROBE_ALLOW: await starting } });
    const replica = await serve([...store, '--read-only']);
    const request = { url: await starting, protocol: 'openai', submission: 'acme-tiny_v2', timeout_s: 90 };
    const { headers } = await writer.send('POST', '/api/v1/stress-checks', JSON.stringify(request));
    await eventually(async () => {
      const { body } = await replica.get(headers.get('location'));
      expect(body).toMatchObject({ state: 'succeeded', result: { requests: 5 } });
      expect((await replica.timeline('acme-tiny_v2')).stress_checks).toEqual([body.result]);
    });
    await Promise.all([writer.stop(), replica.stop()]);
  });
});

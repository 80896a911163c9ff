import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@jest/globals';
import { requestFrom } from '../../src/cli/probe-flags.js';
import { ask, BIN, stagewatch, temporaryFolder } from '../support/processes.js';
import { engine } from '../support/read.js';
import { hang } from './mock-server.js';
import { mock } from './probing.js';

const folder = temporaryFolder();
const store = ['--data-dir', folder];

test("stress sends five requests in turn with the stored parameters, and prints only the pipeline's lines", async () => {
  const { submissions } = await ask(['ingest', 'examples/healthy.txt', ...store]);
  const server = await mock(5);
  const { code, stdout, stderr } = await stagewatch([
    'stress',
    server.url,
    '--submission',
    submissions[0],
    ...store,
  ]);
  const { stress_checks, submission } = await ask(['timeline', submissions[0], ...store]);

  expect([code, server.requests.length, server.peak]).toEqual([0, 5, 1]);
  expect(server.requests[0].body).toMatchObject({
    n: submission.metadata.generation_params.best_of,
    stop: submission.metadata.generation_params.stopping_words,
  });
  const said = stdout
    .trimEnd()
    .split('\n')
    .map((line) => engine.grammar.parse(line).statement);
  expect(said.map(({ kind }) => kind)).toEqual([
    ...Array(5).fill('stress_response'),
    ...Array(15).fill('stress_summary'),
  ]);
  expect(stress_checks).toMatchObject([
    { source: 'log' },
    { source: 'probe', latencies_s: said.slice(0, 5).map(({ latency_s }) => latency_s) },
  ]);
  expect(stderr).toContain('below 45%');
});

test('a failed check exits with 1 and a dead endpoint with 3, and both are stored and alerted on', async () => {
  const server = await mock((response) => response.writeHead(500).end('\x1b[2Jboom'));
  const args = ['stress', server.url, '--submission', 'acme-new_v1', '--json', ...store];
  const failed = await stagewatch(args);
  server.close();
  const dead = await stagewatch(args);
  expect([failed.code, dead.code]).toEqual([1, 3]);
  expect(failed.stderr).toContain('5 of 5 requests failed: status 500: \\u001b[2Jboom.');
  expect(dead.stderr).toContain('connection refused');
  expect((await ask(['timeline', 'acme-new-v1', ...store])).stress_checks).toEqual(
    [failed, dead].map(({ stdout }) => JSON.parse(stdout)),
  );
  expect(await ask(['alerts', '--submission', 'acme-new-v1', ...store])).toMatchObject(
    Array(2).fill({ rule: 'failed_requests', state: 'firing' }),
  );
});

test("profile takes the pipeline's flags, and ends with a table, a plot and a summary", async () => {
  const server = await mock(() => sleep(server.inFlight * 20));
  const summary = join(folder, 'summary.json');
  const flags =
    '--best_of_n 8 --auto_batch 5 --batches 1,5,10 --samples 6 --input_tokens 1024 --output_tokens 32 --budget 0.1';
  const { code, stdout, stderr } = await stagewatch([
    'profile',
    server.url,
    ...flags.split(' '),
    '--summary',
    summary,
    ...store,
  ]);
  expect(code).toBe(0);
  expect(server.requests[0].body).toMatchObject({ n: 8, max_tokens: 32, ignore_eos: true });
  const profile = JSON.parse(readFileSync(summary, 'utf8'));
  expect(profile).toMatchObject({
    source: 'probe',
    budget_s: 0.1,
    parameters: { auto_batch: 5, input_tokens: 1024 },
  });
  expect(stdout).toMatch(new RegExp(`^batch +sent +failed +req/s[^]*\\n +1  █[^]*${profile.id}`));
  expect(stderr).toContain('Batch size 1: 6 requests');
});

test('Ctrl-C keeps the finished levels', async () => {
  const server = await mock((response, { index }) => index >= 4 && child.kill('SIGINT') && hang(response));
  const summary = join(folder, 'partial.json');
  const flags = [
    '--batches',
    '1,2',
    '--samples',
    '4',
    '--submission',
    'acme-halted_v1',
    '--summary',
    summary,
  ];
  const child = spawn(process.execPath, [BIN, 'profile', server.url, ...flags, ...store], {
    stdio: 'ignore',
  });
  expect(await once(child, 'close')).toEqual([130, null]);
  const { profiles } = await ask(['timeline', 'acme-halted_v1', ...store]);
  expect(profiles).toMatchObject([{ state: 'cancelled', levels: [{ batch_size: 1, failed: 0 }] }]);
  expect(JSON.parse(readFileSync(summary, 'utf8'))).toEqual(profiles[0]);
});

test.each([
  ['stress', ['--requests', 'x', '--timeout', '0'], /--timeout: .*; --requests: /],
  ['stress', ['--ca-file', 'package.json'], /package.json holds no PEM/],
  ['profile', ['--summary', join(folder, 'no', 'such')], /--summary: /],
  ['profile', ['--baseline', 'nobody'], /--baseline: nobody/],
])('%s %j is refused before any request', async (command, flags, message) => {
  const server = await mock();
  const { code, stderr } = await stagewatch([command, server.url, ...flags, ...store]);
  expect([code, server.connections]).toEqual([2, 0]);
  expect(stderr).toMatch(message);
});

test('flags become the request that a route would get', () => {
  const [url, prompts, template] = [
    'http://127.0.0.1/generate',
    join(folder, 'prompts'),
    join(folder, 'template'),
  ];
  writeFileSync(prompts, 'plain\r\n\n"two\\nlines"\n{"prompt":"in a field"}\n42\n');
  writeFileSync(template, '{"q": {{prompt}}}');
  const flags = {
    prompts,
    bodyTemplate: template,
    header: ['A: b: c'],
    maxFailures: '1%',
    maxLatency: '2.5',
    model: '7',
    duration: '9',
  };
  expect(requestFrom('stress_check', url, flags)).toEqual({
    kind: 'stress_check',
    url,
    prompts: ['plain', 'two\nlines', 'in a field', '42'],
    body_template: '{"q": {{prompt}}}',
    headers: { A: 'b: c' },
    max_failures: '1%',
    max_latency_s: 2.5,
    model: '7',
    duration_s: 9,
  });
  expect(() => requestFrom('profile', 'ftp://x', { batches: '1,,2' })).toThrow(/^URL: .*; --batches: /);
  expect(() => requestFrom('profile', url, { prompts: join(folder, 'none') })).toThrow(/^--prompts: /);
  expect(() => requestFrom('profile', url, { header: ['sesame'] })).toThrow(
    /^--header: expected "Name: value".$/,
  );
});

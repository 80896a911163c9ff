import { describe, expect, test } from '@jest/globals';
import { isAllowed, isUrlPattern } from '../../src/probing/allow-list.js';
import { stressRequest } from '../../src/probing/requests.js';
import { event, SSE } from './mock-server.js';
import { mock, probe, profile } from './probing.js';
import { planFor } from './simulated-server.js';

const metadata = {
  generation_params: {
    temperature: 0.7,
    top_k: 40,
    stopping_words: ['\n', '</s>'],
    max_input_tokens: 64,
    best_of: 4,
    max_output_tokens: 16,
  },
  formatter: {
    memory_template: '<sys>{memory}</sys>',
    prompt_template: '',
    bot_template: '{bot_name}: {message}\n',
    user_template: '{user_name}: {message}\n',
    response_template: '{bot_name}:',
  },
};
const prompt = expect.stringMatching(/^\w{12} <sys>[a-z ]+<\/sys>Bot: Hello\.\nUser: [a-z ]+\nBot:$/);
const shared = { max_tokens: 16, temperature: 0.7, top_k: 40, stop: ['\n', '</s>'] };
const parameters = { ...shared, n: 4 };
const scalars = { ...parameters, stop: '\n' };

test.each([
  ['/v1/models/otter:predict', 'kserve-v1', { instances: [prompt], parameters }, null],
  [
    '/v2/models/otter/infer',
    'kserve-v2',
    { inputs: [{ name: 'text_input', shape: [1], datatype: 'BYTES', data: [prompt] }], parameters: scalars },
    null,
  ],
  [
    '/v2/models/otter/versions/1/generate',
    'kserve-v2',
    { text_input: prompt, parameters: { ...scalars, stream: false } },
    null,
  ],
  ['/openai/v1/completions', 'openai', { prompt, ...parameters }, 64],
  [
    '/v1/chat/completions',
    'openai-chat',
    { messages: [{ role: 'user', content: expect.stringMatching(/^\w{12} [a-z ]+$/) }], ...parameters },
    64,
  ],
  ['/generate', 'flywheel', { text: prompt, ...shared, num_samples: 4, max_input_tokens: 64 }, 64],
])(
  "%s is %s, and gets the submission's parameters and formatter",
  async (path, protocol, body, output_tokens) => {
    const server = await mock();
    expect(await probe({ url: server.origin + path, requests: 1 }, { metadata })).toMatchObject({
      protocol,
      failed: 0,
      output_tokens,
    });
    expect(server.requests[0].body).toEqual(body);

    server.answer = (response) => response.end('{"detail":"something else"}');
    expect((await probe({ url: server.origin + path, requests: 1 })).failures).toMatchObject([
      { class: 'malformed' },
    ]);
  },
);

test('a profile drops the stop words and ignores the end of text, and flags win over the submission', async () => {
  const { url, requests } = await mock();
  await profile(
    { url, batches: [1], samples: 1, best_of_n: 2, output_tokens: 8, model: 'otter' },
    { metadata },
  );
  expect(requests[0].body).toEqual({
    model: 'otter',
    prompt,
    max_tokens: 8,
    n: 2,
    temperature: 0.7,
    top_k: 40,
    ignore_eos: true,
  });
});

test('a server that gives fewer choices than were asked for is pointed out', async () => {
  const { url } = await mock((response) => response.end('{"choices":[{"text":"a"}]}'));
  expect((await probe({ url, best_of_n: 8 })).notes).toContainEqual(
    expect.stringContaining('8 choices were asked for and 1 came back'),
  );
});

test('a template without the prompt is pointed out', async () => {
  const { url } = await mock();
  expect((await probe({ url, body_template: '{"prompt": "Hello"}' })).notes).toContainEqual(
    expect.stringContaining('all requests are alike'),
  );
});

test("Triton's refusal of a decoupled model moves a bare host on to /generate, and is explained to others", async () => {
  const error = "HTTP end point doesn't support models with decoupled transaction policy";
  const server = await mock(
    (response, { path }) => path.includes('/infer') && response.writeHead(400).end(JSON.stringify({ error })),
  );
  const bare = { url: `${server.origin}?a=1`, protocol: 'kserve-v2', model: 'otter' };
  expect(await probe({ ...bare, requests: 3, concurrency: 2 })).toMatchObject({
    failed: 0,
    url: `${server.origin}/v2/models/otter/generate`,
  });
  expect(server.requests.map(({ path }) => path.slice(17)).sort()).toEqual(
    ['generate', 'generate', 'generate', 'infer', 'infer'].map((route) => `${route}?a=1`),
  );
  expect(planFor({ ...bare, stream: true }).target.url).toContain('/otter/generate_stream');
  expect((await probe({ url: `${server.origin}/v2/models/otter/infer` })).error).toMatch(
    /5 of 5 .* at \/generate/,
  );
});

test('a server that refuses ignore_eos is profiled without it, and the result says which it was', async () => {
  const refusal = JSON.stringify({
    error: { message: 'Unrecognized request argument supplied: ignore_eos' },
  });
  const { url } = await mock(
    (response, { body }) => 'ignore_eos' in body && response.writeHead(400).end(refusal),
  );
  const request = { url, batches: [1], samples: 2 };
  expect(await profile(request)).toMatchObject({
    error: expect.stringContaining('--no-ignore-eos'),
    parameters: { ignore_eos: true },
  });
  expect(await profile({ ...request, ignore_eos: false })).toMatchObject({
    error: null,
    parameters: { ignore_eos: false },
  });
});

test("KServe V2's stream needs no end marker, but must end with an event", async () => {
  const events = event({ text_output: 'a' }) + event({ text_output: 'b' });
  const { origin } = await mock((response, { index }) =>
    response.writeHead(200, SSE).end(events.slice(0, [999, -6][index])),
  );
  const check = await probe({ url: `${origin}/v2/models/otter/generate_stream`, requests: 2 });
  expect(check).toMatchObject({ failed: 1, failures: [{ class: 'cut' }], ttft_p50_s: expect.any(Number) });
});

test('a template keeps types and quotes, and the reply is looked for at its path', async () => {
  const server = await mock((response, { index }) =>
    response.end(['{"out":[{"said":""}]}', '{"out":[]}'][index]),
  );
  const body_template =
    '{"in": ["<{{prompt}}>"], "most": {{ max_tokens }}, "stop": "{{stop}}", "p": {{top_p}}, "no": null}';
  const request = {
    url: `${server.origin}/ask`,
    body_template,
    reply_path: 'out[0].said',
    prompts: ['say "{{n}}" $&\n'],
    requests: 2,
  };
  const check = await probe(request, { metadata: { generation_params: metadata.generation_params } });
  expect(server.requests[0].body).toEqual({
    in: ['<say "{{n}}" $&\n>'],
    most: 16,
    stop: ['\n', '</s>'],
    no: null,
  });
  expect(check).toMatchObject({
    protocol: 'custom',
    failed: 1,
    failures: [{ reason: 'the reply has no out[0].said' }],
  });
  expect(check.notes).toContainEqual(expect.stringContaining('prefix cache'));
});

test.each([
  [{ protocol: 'openai' }, '/v1/completions'],
  [{ protocol: 'flywheel' }, '/generate'],
  [{ protocol: 'kserve-v1', model: 'otter' }, '/v1/models/otter:predict'],
])('a bare host with %j gets the path %s', (options, path) => {
  expect(planFor({ url: 'http://127.0.0.1:1', ...options }).target.url).toBe(`http://127.0.0.1:1${path}`);
});

describe('is refused by name:', () => {
  test.each([
    [{ url: 'localhost:8000' }, 'url', 'expected an address'],
    [{ body_template: '{"a": ' }, 'body_template', 'JSON'],
    [{ body_template: '{"a": "{{promt}}"}' }, 'body_template', '{{promt}}'],
    [{ headers: { 'Content-Length': '1' } }, 'headers', 'cannot be set'],
    [{ headers: { a: 'b\r\nc: d' } }, 'headers', 'printable'],
    [{ requests: 0 }, 'requests', 'from 1'],
    [{ max_failures: '101%' }, 'max_failures', 'a share'],
    [{ submission: '?x' }, 'submission', 'id'],
  ])('%j', (fields, field, why) => {
    const { error } = stressRequest.safeParse({ url: 'http://127.0.0.1/generate', ...fields });
    expect(error.issues).toMatchObject([{ path: [field], message: expect.stringContaining(why) }]);
  });

  test.each([
    [{ url: 'http://127.0.0.1/ask' }, /^protocol: the URL's path does not show it/],
    [{ url: 'http://127.0.0.1/generate', stream: true }, /^stream: flywheel does not/],
    [{ poisson: true }, /^poisson: it needs rate/],
    [{ requests: 90, warmup: 20 }, /^requests: /],
    [{ concurrency: 9 }, /^concurrency: /],
    [{ kind: 'profile', batches: [9], samples: 1 }, /^batches: /],
    [{ kind: 'profile', batches: [1, 2], samples: 51 }, /^samples: that makes 102/],
  ])('%j', (request, message) => {
    expect(() => planFor(request, { mostRequests: 100, mostConcurrency: 8 })).toThrow(message);
  });
});

test.each([
  ['http://*.models.test', 'http://otter.models.test/generate', true],
  ['http://*.models.test', 'http://OTTER.models.test:80/', true],
  ['http://*.models.test', 'https://otter.models.test/', false],
  ['http://*.models.test', 'http://otter.models.test:81/', false],
  ['http://*.models.test', 'http://a.b.models.test/', false],
  ['http://*.models.test', 'http://otter.models.test.other.test/', false],
  ['http://*.models.test', 'http://otter.models.test@other.test/', false],
  ['http://*.models.test', 'http://other.test/otter.models.test', false],
  ['http://*.models.test', 'http://otter.modelsxtest/', false],
  ['http://[::1]:*', 'http://[::1]:9/generate', true],
  ['http://a.test/v1/', 'http://a.test/v1/completions', true],
  ['http://a.test/v1', 'http://a.test/v1-admin', false],
  ['http://a.test/v1', 'http://a.test/v1/../admin', false],
  ['http://a.test/v1', 'http://a.test/v1/..%2Fadmin', false],
  ['http://a.test/v1/models/*:predict', 'http://a.test/v1/models/otter:predict', true],
  ['http://a.test/v1/models/*:predict', 'http://a.test/v1/models/otter/unload', false],
])('the pattern %s and %s: %s', (pattern, url, expected) => {
  expect([isUrlPattern(pattern), isAllowed(new URL(url), [pattern]), isAllowed(new URL(url), [])]).toEqual([
    true,
    expected,
    false,
  ]);
});

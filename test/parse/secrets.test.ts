import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test } from '@jest/globals';
import { loadSettings } from '../../src/app/settings/load.js';
import { LIMITS } from '../../src/core/model/limits.js';
import { maskSecrets, useOwnPatterns } from '../../src/core/parse/secrets.js';
import { Batcher } from '../../src/core/read/batcher.js';
import { DocumentReader } from '../../src/core/read/document-reader.js';
import { createEngine } from '../../src/ingest/engine.js';
import { eventually, serve, temporaryFolder } from '../support/processes.js';
import { batchOf, engine } from '../support/read.js';

// Each § stands for this, which no stored byte may hold.
const SECRET = 'Zq7xW2mK9vLp';
const filled = (text) => text.replaceAll('§', SECRET);

const SPELLINGS = [
  'token hf_§§§',
  'first\nhf_§§§',
  '/login?next=%2F%3Dhf_§§§',
  'key AIza§§§ ya29.§§§ GOCSPX-§§§',
  'git clone https://ghp_§§§@host.invalid/x github_pat_§§§ sk-proj-§§§',
  'cookie eyJ§.eyJ§.§',
  'Authorization: Bearer §',
  'AUTHORIZATION: BEARER §',
  "headers={'Authorization': 'Basic §=='}",
  'authorization: token §',
  "Failed to get response for submission a_v1: ('https://me:§@host.invalid/x', '')",
  'redis://:§@host.invalid:6379 postgres://me:a@§@host.invalid s3://id:ab/§@bucket',
  'curl -s -u me:§ http://host.invalid',
  'AWS_SECRET_ACCESS_KEY=§/§ AWS_SESSION_TOKEN=§ ok',
  'aws_secret_access_key     = §',
  'aws configure set aws_secret_access_key §',
  '{"SecretAccessKey": "§", "SessionToken": "§"}',
  'GET /o?X-Amz-Credential=§&X-Amz-Security-Token=§&X-Amz-Signature=§&x=1',
  'GET /o?X-Goog-Signature=§ /blob?sv=2024&sig=§%3D /v1?key=§ /v1?token=§',
  'DefaultEndpointsProtocol=https;AccountKey=§+§==;SharedAccessKey=§;Pwd=§',
  'AZURE_CLIENT_SECRET=ab8Q~§ AZURE_STORAGE_KEY=§ Ocp-Apim-Subscription-Key: §',
  '{"private_key": "-----BEGIN PRIVATE KEY-----\\n§§\\n§§\\n-----END PRIVATE KEY-----\\n"}',
  'X-API-KEY: § APIKEY=§ API key: §',
  'export HUGGING_FACE_HUB_TOKEN="§" GITLAB_TOKEN=§ DB_PASSWD=§ PassWord=§',
  'run --api-key § --password=§ --token § --hf-token §',
  "args=['--api-key', '§']",
  "formatter: {'api_key': '§', 'password': 'two words §', 'secret': b'§'}",
  "env: [{'name': 'WANDB_API_KEY', 'value': '§'}]",
  '{"password":"a,b&§"}',
  '║  Account ID: §-1234  ║',
  "licence: {'account_id': '§'} ACCOUNT_ID=§",
  '{"url": "https:\\/\\/me:§@host.invalid\\/x"}',
  'git clone https://§§@host.invalid/x',
  'developer_key=§ developerKey: § DATADOG_KEY=a!§ --sealing-key §',
  'DB_PASS=§ smtp.pass: § RABBIT_PASS=§ user=me pass=§ MYSQL_PW=§ AZURE_PAT=§',
  'SECRET_KEY_BASE=§ secretKeyBase: § --secret-key-base § PASSWORD_PROD=§ HF_TOKEN_2: § API_KEY_V2=§',
  'DB_PASS=a,§ RABBIT_PASS=ab;c§ PASSWORD=abcd&§ DJANGO_SECRET_KEY=a(b&&§',
  "non-default args: {'api_key': ['§', 'x§'], 'port': 8000} api_keys=[\"§\"]",
  'GET /go?to=https%3A%2F%2Fhooks.slack.com%2Fservices%2FT0%2FB0%2F§',
  'docker login -u me -p § host.invalid; sshpass -p§ ssh -p 22 host.invalid',
  '{"auths": {"host.invalid": {"auth": "§=="}}}',
  'Cookie: theme=dark; sid=§; csrf="§"',
  'set-cookie: a=§; Expires=Wed, 21 Oct 2026 07:28:00 GMT; Path=/, b=§',
  "headers={'Cookie': 'sid=§', 'Set-Cookie': ['a=§; Secure', 'b=§']} [(b'cookie', b'sid=§')]",
  "cookies={'sid': '§'} SESSION_COOKIE=§ curl --cookie 'sid=§'",
  'POST https://hooks.slack.com/services/T00AAAAAA/B00AAAAAA/§ https://hooks.slack.com/triggers/T0/1/§',
  'Max retries exceeded with url: /services/T00AAAAAA/B00AAAAAA/§',
  '{"hook": "https:\\/\\/hooks.slack.com\\/services\\/T0\\/B0\\/§"}',
  'https://chat.invalid/api/webhooks/123456789012/§ ALERT_WEBHOOK_URL=https://chat.invalid/hooks/§',
];

const WRAPPINGS = {
  'a line': (text) => text.replace('\n', ' '),
  "a JSON logger's message": (text) => JSON.stringify({ message: text }),
  "a JSON logger's other field": (text) => JSON.stringify({ message: 'hello', detail: text }),
  'JSON that no logger wrote': (text) => JSON.stringify({ detail: JSON.stringify({ text }) }),
  "a page's header": (text) => `submission_id: a_v1\nmodel_name: ${text.replace('\n', ' ')}`,
  'an API response': (text) => JSON.stringify({ submission_id: 'a_v1', note: text, logs: [text] }, null, 1),
  'split CRI records': (text) =>
    [
      ...text
        .replace('\n', ' ')
        .match(/.{1,9}/g)
        .map((part) => `P ${part}`),
      'F ',
    ]
      .map((record) => `2026-03-02T10:00:00Z stdout ${record}`)
      .join('\n'),
};

describe.each(Object.entries(WRAPPINGS))('in %s', (_, wrap) => {
  test('every spelling of a secret is masked', () => {
    const leaks = SPELLINGS.filter((text) => {
      const stored = JSON.stringify(batchOf(wrap(filled(text))));
      return stored.includes(SECRET) || !stored.includes('[masked]');
    });
    expect(leaks).toEqual([]);
  });
});

test("a variable's password may be a plain word", () => {
  expect(
    maskSecrets('KEYSTORE_PASS=changeit STRIPE_KEY=aBcDeFgHiJkL TEXT_KEY=content FIRST_PASS=0.25s'),
  ).toBe('KEYSTORE_PASS=[masked] STRIPE_KEY=[masked] TEXT_KEY=content FIRST_PASS=0.25s');
});

test('a password ends where the next name begins', () => {
  expect(maskSecrets('?password=a&b1&user=me Pwd=x;Password=a;b1;Port=1 (secret=abcd, next)')).toBe(
    '?password=[masked]&user=me Pwd=x;Password=[masked];Port=1 (secret=[masked], next)',
  );
});

test('masking twice changes nothing', () => {
  const once = SPELLINGS.map((text) => maskSecrets(filled(text)));
  expect(once.map(maskSecrets)).toEqual(once);
});

test.each([
  'Deleting key acme-otter-v2/config.json from bucket models',
  "generation_params: {'max_input_tokens': 1024, 'eos_token': 'end_of_turn_12345', 'api_key': None}",
  'time_to_first_token=0.0312345s, Unexpected token: something',
  'model_repo: acme/rlhf_ThisIsAVeryLongModelName2 on disk-0123456789012345678901234567890123456789',
  'http://host.invalid:8080/users/@me and {"url":"http://host.invalid:80","by":"a@b.invalid"}',
  'PWD=/code/scripts; missing bearer authentication',
  'max_input_tokens=1024 eos_token=</s> token_ids=[1, 2] token_budget=2048tokens',
  'Deleting key K from bucket B; object_key=a1b2c3d4/e5f6 weight_key=model.layers.0.weight text_key=content',
  'secret_name=hf-secret API_KEY_FILE=/run/key password_policy: strong',
  'forward_pass=0.123s, first pass: loss=0.3, bypass=a1b2c3d4e5',
  'acme-secret-sauce-mkmlizer: quantized model in 9.1s',
  'Failed to get response for submission acme-secret_v1: HTTPConnectionPool',
  'Downloading secret_sauce: 100%|██| 1/1; no cookie was set; GET /api/v1/services/predictor',
])('%s is left as it is', (text) => expect(maskSecrets(text)).toBe(text));

test("an API response's fields are masked by their names", () => {
  const response = {
    submission_id: 'a_v1',
    password: '§ "§"',
    env: [{ name: 'A_SECRET', value: '§' }],
    logs: [],
  };
  expect(batchOf(filled(JSON.stringify(response).replaceAll('\\"', "'"))).events[0].data).toMatchObject({
    password: '[masked]',
    env: [{ name: 'A_SECRET', value: '[masked]' }],
  });
});

describe('a private key over several lines', () => {
  const KEY = [
    '-----BEGIN RSA PRIVATE KEY-----',
    'MIIE§§§§§',
    '§§/+§§§ab',
    '§',
    '-----END RSA PRIVATE KEY-----',
  ];
  const [BETWEEN, AFTER] = ['Running pipeline stage MKMLizer', 'Abc'.repeat(20)];

  test.each([
    ['bare', (line) => line],
    ['in a variable', (line, at) => (at === 0 ? `SSH_PRIVATE_KEY="${line}` : line)],
    ['indented, with CRLF', (line) => `    ${line}\r`],
    ["behind a job's prefix", (line) => `2026-03-02T10:00:00Z acme-v1-mkmlizer: ${line}`],
    ['in logfmt', (line) => `level=info msg="${line}" caller=env.py`],
    ["in a JSON logger's records", (line) => JSON.stringify({ message: line, pid: 7 })],
  ])("is masked %s, across restarts, and another thread's line is not", (_, wrap) => {
    const batcher = new Batcher();
    let saved;
    for (const line of [...KEY.map(filled).map(wrap).toSpliced(3, 0, BETWEEN), AFTER]) {
      const reader = new DocumentReader({ ...engine, batcher }, saved && JSON.parse(saved));
      reader.push(line, false);
      reader.publish();
      expect((saved = JSON.stringify(reader.state))).not.toContain(SECRET);
    }
    new DocumentReader({ ...engine, batcher }, JSON.parse(saved)).end(0);
    const { events } = batcher.take();
    expect(JSON.stringify(events)).not.toContain(SECRET);
    expect(events.map(({ message }) => message)).toEqual(expect.arrayContaining([BETWEEN, AFTER]));
  });

  test('is masked in one message, encrypted or not, and what follows it is not', () => {
    const encrypted = KEY.toSpliced(1, 0, 'Proc-Type: 4,ENCRYPTED', 'DEK-Info: AES-128-CBC,00FF', '');
    for (const lines of [KEY, encrypted])
      expect(maskSecrets(filled([...lines, BETWEEN].join('\n')))).toBe(
        `${KEY[0]}[masked]${KEY[4]}\n${BETWEEN}`,
      );
  });
});

describe("a user's patterns", () => {
  afterEach(() => useOwnPatterns([]));

  test('mask each match, or its group `secret`', () => {
    createEngine(loadSettings({ mask_patterns: ['ACME-(\\d+)-x', '(?i)pin (?<secret>\\d+)'] }, {}));
    expect(maskSecrets('ACME-1-x, ACME-22-x and PIN 1234.')).toBe('[masked], [masked] and PIN [masked].');
  });

  test.each([
    ['hush(', 'expected a regular expression (Unterminated group)'],
    ['x*', 'expected a pattern that does not match empty text'],
  ])('%s is refused', (pattern, why) => {
    const STAGEWATCH_MASK_PATTERNS = JSON.stringify(['good', pattern]);
    expect(() => loadSettings({}, { STAGEWATCH_MASK_PATTERNS })).toThrow(
      `STAGEWATCH_MASK_PATTERNS[1]: ${why}.`,
    );
  });
});

test('a line that is too long is never cut inside a secret', () => {
  const secrets = filled(' password: §§ hf_§§§ ').repeat(200);
  for (let shift = 0; shift < 80; shift += 7) {
    const line = `${'x'.repeat(LIMITS.lineBytes - 6000 - shift)}${secrets}`;
    const records = line.match(/.{1,16384}/g).map((part) => `2026-03-02T10:00:00Z stdout P ${part}\n`);
    for (const text of [line, records.join('')]) {
      const messages = batchOf(text).events.map(({ message }) => message);
      expect(messages).toHaveLength(2);
      expect(messages.join('').replace(/^x+|password:|\[masked\]| /g, '')).toBe('');
    }
  }
});

test("a reader's saved state holds no secret, and the reader goes on from it", () => {
  const lines = filled(
    `{\n "submission_id": "a_v1",\n "password": 123456,\n "env": {\n  "name": "A_SECRET",\n  "value": "§"\n },\n "logs": [\n  "Bearer §"\n ]\n}\n` +
      '2026-03-02T10:00:00Z stdout P use hf_§§\n2026-03-02T10:00:00Z stdout F § now',
  ).split('\n');
  const batcher = new Batcher();
  let saved;
  for (const line of lines) {
    const reader = new DocumentReader({ ...engine, batcher }, saved && JSON.parse(saved));
    reader.push(line, false);
    reader.publish();
    saved = JSON.stringify(reader.state);
    expect(saved).not.toContain(SECRET);
  }
  expect(batcher.take().events).toMatchObject([
    { kind: 'header' },
    { message: 'Bearer [masked]' },
    { message: 'use [masked] now' },
  ]);
});

test("no secret is in any byte of a killed service's folder, or in its output", async () => {
  const [logs, data] = [temporaryFolder(), temporaryFolder()];
  for (const [at, wrap] of Object.values(WRAPPINGS).entries())
    writeFileSync(join(logs, `${at}.log`), `${SPELLINGS.map((text) => wrap(filled(text))).join('\n')}\n`);
  writeFileSync(join(logs, 'open.json'), filled('{\n "api_key": "§",\n'));
  writeFileSync(join(logs, 'z.log'), 'the last line\n');
  const service = await serve([logs, '--data-dir', data]);
  await eventually(async () =>
    expect(await service.all('events', { search: 'the last line' })).toHaveLength(1),
  );
  await service.stop('SIGKILL');

  const bytes = readdirSync(data)
    .map((file) => readFileSync(join(data, file), 'latin1'))
    .join('');
  expect(bytes.includes('[masked]')).toBe(true);
  expect((bytes + service.output.stderr).match(new RegExp(`.{0,60}${SECRET}`, 'g'))).toBeNull();
});

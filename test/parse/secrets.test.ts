import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { LIMITS } from '../../src/core/model/limits.js';
import { maskSecrets } from '../../src/core/parse/secrets.js';
import { Batcher } from '../../src/core/read/batcher.js';
import { DocumentReader } from '../../src/core/read/document-reader.js';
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

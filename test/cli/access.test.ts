import { request } from 'node:http';
import { describe, expect, test } from '@jest/globals';
import { checkAccess } from '../../src/app/access.js';
import { ask, eventually, serve, stagewatch, temporaryFolder } from '../support/processes.js';
import { startReceiver } from '../support/receiver.js';
import { failingCheck } from '../support/scripts.js';

const TOKENS = { STAGEWATCH_READ_TOKEN: 'reader-secret', STAGEWATCH_WRITE_TOKEN: 'writer-secret' };
const store = () => ['--data-dir', temporaryFolder()];
const bearer = (token) => ({ authorization: `Bearer ${token}` });

/** `fetch` will not send another Host. */
function statusOf(url, headers) {
  return new Promise((resolve, reject) =>
    request(url, { headers }, (response) => resolve(response.resume().statusCode))
      .on('error', reject)
      .end(),
  );
}

test('another address than loopback is refused without a token', async () => {
  expect(await stagewatch(['serve', '--host', '0.0.0.0', '--port', '0', ...store()])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--allow-unauthenticated'),
  });
});

test('reading and writing each need their own token', async () => {
  const service = await serve(store(), { env: TOKENS });
  const read = async (headers, path = '/api/v1/events') =>
    (await service.send('GET', path, undefined, headers)).status;
  const write = async (headers) => (await service.push('s', 'a line', headers)).status;
  const tries = [{}, bearer('wrong-secret'), bearer('reader-secret'), bearer('writer-secret')];

  expect(await Promise.all(tries.map((headers) => read(headers)))).toEqual([401, 401, 200, 403]);
  expect(await Promise.all(tries.map(write))).toEqual([401, 401, 403, 200]);
  expect(
    await Promise.all(
      ['/healthz', '/readyz', '/api/v1/status', '/%61pi/v1/events'].map((path) => read({}, path)),
    ),
  ).toEqual([200, 200, 401, 401]);
});

describe('with one token only', () => {
  test.each([
    ['127.0.0.1', 'write_token', 'GET', true],
    ['127.0.0.1', 'read_token', 'POST', false],
    ['0.0.0.0', 'write_token', 'GET', false],
    ['0.0.0.0', 'read_token', 'POST', false],
  ])('on %s with a %s, a %s without one passes: %s', (host, token, method, passes) => {
    const check = () =>
      checkAccess(
        { method, route: '/api/v1/logs', headers: { host: 'localhost' } },
        { host, [token]: 'some-secret' },
      );
    if (passes) expect(check).not.toThrow();
    else expect(check).toThrow('Nobody may');
  });
});

test('on loopback a foreign Host or Origin is refused', async () => {
  const { url } = await serve(store(), { env: { STAGEWATCH_PUBLIC_URL: 'https://watch.example.com' } });
  const { port } = new URL(url);
  const statuses = (list) => Promise.all(list.map((headers) => statusOf(`${url}/api/v1/events`, headers)));

  expect(
    await statuses([
      { host: `localhost:${port}` },
      { origin: url },
      { host: 'watch.example.com', origin: 'https://watch.example.com' },
    ]),
  ).toEqual([200, 200, 200]);
  expect(
    await statuses([
      { host: 'other.example' },
      { host: '127.0.0.1.example' },
      { origin: 'http://other.example' },
      { origin: 'null' },
      { origin: 'http://127.0.0.1:1' },
    ]),
  ).toEqual(Array(5).fill(403));
});

test('our own secrets are in no log line and no answer', async () => {
  const refusing = await startReceiver();
  refusing.answer = () => [401];
  const env = {
    STAGEWATCH_ELASTICSEARCH_API_KEY: 'key-secret',
    STAGEWATCH_ALERT_WEBHOOK_SECRET: 'sign-secret',
  };
  const args = [
    '--elasticsearch',
    refusing.url.replace('//', '//me:url-secret@'),
    '--alert-webhook',
    `${refusing.url}/path-secret`,
    ...store(),
  ];
  const service = await serve(args, { env });
  await service.push('s', failingCheck('a-v1'));
  await eventually(() =>
    expect(service.output.stderr).toMatch(
      /notifier webhook[^]*Cannot close|Cannot close[^]*notifier webhook/,
    ),
  );

  const answers = await Promise.all(['/readyz', '/api/v1/status', '/api/v1/alerts'].map(service.get));
  const commands = await Promise.all([
    stagewatch(['doctor', ...args.toSpliced(2, 2)], { env }),
    stagewatch(['alerts', 'test', ...args], { env }),
  ]);
  expect(JSON.stringify([service.output, answers, commands])).not.toContain('-secret');
});

test('a read-only replica answers, and takes nothing', async () => {
  const args = store();
  await ask(['ingest', 'examples', ...args]);
  const replica = await serve(['--read-only', ...args]);
  expect(await replica.all('submissions')).toEqual(await ask(['submissions', ...args]));
  expect((await replica.push('s', 'a line')).status).toBe(405);
  expect((await replica.send('POST', '/api/v1/silences', '{"for": "1h"}')).status).toBe(405);
  expect((await stagewatch(['serve', '--read-only', 'examples', ...args])).code).toBe(2);
});

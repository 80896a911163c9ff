import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { selfSigned } from '../support/certificate.js';
import { ask, stagewatch } from '../support/processes.js';
import { refusal, startKibana } from './mock-kibana.js';
import { parseNdjson } from './saved-objects.js';

const SHIPPED = readFileSync('dashboards/stagewatch.ndjson', 'utf8');
const RULE = 'stagewatch-failed-checks';

const install = (url, args = [], env = {}) =>
  stagewatch(['kibana', 'install', '--url', url, ...args], { env });
const receipts = (url, ...args) => ask(['kibana', 'install', '--url', url, ...args]);
const statesOf = (all) => [...new Set(all.map(({ state }) => state))];
const failure = (code, text) => ({ code, stderr: expect.stringContaining(text) });

test('installs the shipped files, and again without undoing what the owner did to a rule', async () => {
  const kibana = await startKibana();
  const { code, stdout, stderr } = await install(kibana.url);
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toContain('Installed 4 dashboards, 12 data views, 7 saved searches, 1 tag and 4 rules.');
  expect(stdout).toContain(`${kibana.url}/app/dashboards#/view/stagewatch-stage-durations`);
  expect(kibana.objects).toMatchObject(parseNdjson(SHIPPED));
  const shipped = JSON.parse(readFileSync(`dashboards/${RULE}.json`, 'utf8'));
  expect(kibana.rules.get(RULE)).toMatchObject(shipped);

  const action = {
    id: 'pager',
    group: 'query matched',
    params: { message: 'Look' },
    frequency: { summary: false, notify_when: 'onActiveAlert', throttle: null },
  };
  const artifacts = { dashboards: [{ id: 'ours' }], investigation_guide: { blob: 'Call us.' } };
  const owned = { enabled: false, tags: ['ours'], actions: [action], artifacts };
  Object.assign(kibana.rules.get(RULE), owned, {
    params: {},
    actions: [{ ...action, connector_type_id: '.slack' }],
  });
  expect(statesOf(await receipts(kibana.url))).toEqual(['updated']);
  expect(kibana.objects).toHaveLength(parseNdjson(SHIPPED).length);
  expect(kibana.rules.get(RULE)).toMatchObject({ ...shipped, ...owned });
});

test('spaces and prefixes live side by side, under a base path, and keep their ids', async () => {
  const kibana = await startKibana({ basePath: '/kibana', spaces: ['demo', 'ml'] });
  for (const [url, ...args] of [
    [`${kibana.url}/`],
    [kibana.url, '--index-prefix', 'stagewatch-demo'],
    [kibana.url, '--space', 'demo'],
    [`${kibana.url}/s/ml/app/home#/`],
  ]) {
    expect(statesOf(await receipts(url, ...args))).toEqual(['created']);
  }
  expect(kibana.objects.filter(({ id, origin }) => id !== origin)).toEqual([]);
  expect([...new Set(kibana.objects.map(({ space }) => space))]).toEqual(['default', 'demo', 'ml']);
  expect(kibana.rules.size).toBe(16);
});

test('`export` prints the same objects, for any prefix', async () => {
  expect((await stagewatch(['kibana', 'export'])).stdout).toBe(SHIPPED);
  const { stdout } = await stagewatch([
    'kibana',
    'export',
    '--index-prefix',
    'ml',
    '--public-url',
    'https://watch.invalid/',
  ]);
  expect(stdout).toContain('https://watch.invalid/#/submissions/{{value}}');
  expect(stdout).not.toContain('stagewatch-');
});

describe('what Kibana refuses', () => {
  test('is named, object by object and rule by rule, while the rest is installed', async () => {
    const kibana = await startKibana();
    kibana.errorFor = ({ id }) =>
      id === 'stagewatch-profiles' && { type: 'unknown', message: 'No \x1b[2Jroom' };
    kibana.interfere = ({ method, url }) =>
      method === 'POST' && url.endsWith(RULE) ? refusal(403, 'Unauthorized to create') : undefined;
    const { code, stdout, stderr } = await install(kibana.url);

    expect(code).toBe(1);
    expect(stdout).toMatch(/Installed 3 dashboards, .* and 3 rules/);
    expect(stderr.trim().split('\n')).toEqual([
      expect.stringMatching(
        /refused the dashboard "\[stagewatch\] Profiles" \(stagewatch-profiles\): unknown: No .*room/,
      ),
      expect.stringContaining(`(${RULE}): Unauthorized to create (403).`),
    ]);
    expect(stderr).not.toContain('\x1b');
  });

  test('may hold back the whole file, though its answer lists successes', async () => {
    const kibana = await startKibana();
    kibana.errorFor = ({ id }) =>
      id === 'stagewatch-profiles' && {
        type: 'missing_references',
        references: [{ type: 'search', id: 'gone' }],
      };
    const { code, stdout, stderr } = await install(kibana.url, ['--no-rules']);

    expect([code, stdout, kibana.objects, kibana.rules.size]).toEqual([1, 'Installed nothing.\n', [], 0]);
    expect(stderr).toMatch(/missing references: search gone\.\n.*holds back 3 dashboards/);
  });

  test('an id that another space has taken is a warning', async () => {
    const kibana = await startKibana();
    kibana.objects.push({
      type: 'dashboard',
      id: 'stagewatch-profiles',
      origin: 'stagewatch-profiles',
      space: 'other',
    });
    const { code, stdout, stderr } = await install(kibana.url);
    const { id } = kibana.objects.findLast(({ origin }) => origin === 'stagewatch-profiles');
    expect({ code, stderr }).toEqual(failure(0, `saved as ${id}`));
    expect(stdout).toContain(`#/view/${id}`);
  });

  test.each([
    [
      'an old version',
      refusal(422, 'Document belongs to a more recent version of Kibana'),
      'need Kibana 8.19 or 9',
    ],
    [
      'too few privileges',
      refusal(403, 'Unable to bulk_create dashboard'),
      'Unable to bulk_create dashboard (403)',
    ],
    ['a login page', [200, '<html>Sign in</html>'], 'not as Kibana does'],
    ['a redirect', [302, '', { location: '/login' }], 'base path'],
    ["another service's JSON", [200, { ok: true }], 'not as Kibana does'],
    ['a Kibana that is starting', [503, 'Kibana server is not ready yet'], 'Check that it is ready'],
  ])('%s stops it with the cause', async (_, answer, text) => {
    const kibana = await startKibana();
    kibana.interfere = () => answer;
    expect(await install(kibana.url)).toMatchObject({ ...failure(3, text), stdout: '' });
  });
});

test('bad usage and a missing space install nothing', async () => {
  const kibana = await startKibana();
  expect(await stagewatch(['kibana', 'install'])).toMatchObject(failure(2, '--url'));
  expect(await install('kibana:5601')).toMatchObject(failure(2, 'expected an address'));
  expect(await install(kibana.url, ['--space', 'My Space'])).toMatchObject(failure(2, "a space's id"));
  expect(await install(kibana.url, ['--space', 'nowhere'])).toMatchObject(failure(2, 'There is no space'));
  expect(await install(kibana.url, ['--kibana-ca-file', 'no.pem'])).toMatchObject(failure(2, 'no.pem'));
  expect(kibana.objects).toEqual([]);
  kibana.stop();
  expect(await install(kibana.url)).toMatchObject(failure(3, 'Cannot reach Kibana'));
});

test('TLS, an API key and a password, none of which is ever printed', async () => {
  const { tls, caFile } = selfSigned();
  const keyed = await startKibana({ tls, authorization: 'ApiKey c2VjcmV0' });
  const trusting = ['--kibana-ca-file', caFile];
  expect(await install(keyed.url)).toMatchObject(failure(3, '--kibana-ca-file'));
  expect(await install(keyed.url, trusting)).toMatchObject(failure(3, 'STAGEWATCH_KIBANA_API_KEY'));
  expect(await install(keyed.url, trusting, { STAGEWATCH_KIBANA_API_KEY: 'c2VjcmV0' })).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('The rules run on this API key'),
  });

  const { url } = await startKibana({ authorization: `Basic ${btoa('ana:secret@100%')}` });
  const runs = [
    await install(url, [], { STAGEWATCH_KIBANA_USERNAME: 'ana', STAGEWATCH_KIBANA_PASSWORD: 'secret@100%' }),
    await install(url.replace('//', '//ana:secret%40100%25@')),
    await install(url.replace('//', '//ana:secret%@')),
    await install(url, [], { STAGEWATCH_KIBANA_API_KEY: 'secret\nline' }),
  ];
  expect(runs.map(({ code }) => code)).toEqual([0, 0, 3, 2]);
  expect(JSON.stringify(runs)).not.toContain('secret');
});

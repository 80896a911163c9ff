import { isDeepStrictEqual } from 'node:util';
import { beforeAll, expect, test } from '@jest/globals';
import { DAY } from '../../src/core/model/units.js';
import { asPage, asPodLog, simulate } from '../../src/simulator/pipeline.js';
import { mock } from '../probes/probing.js';
import { logOfFleet, plant, quietFleet, slowed } from '../support/fleet.js';
import { ask, serve, temporaryFolder } from '../support/processes.js';
import { SEARCH_URL, uniqueName } from '../support/rig.js';

// Every query that /openapi.json lists is put to both stores, so a new route or filter is compared as soon as it exists.

const START = Date.parse('2026-02-20T00:00:00Z');
const { lives, log } = simulate({ seed: 11, submissions: 60, atOnce: 0.05, start: START });
const fleet = quietFleet(3, { count: 160, days: 8, start: START });
plant(fleet, { from: 120, count: 12, change: slowed(4, ['download']) });
plant(fleet, { from: 150, count: 2, change: (run) => (run.staysUp = true) });
/** These tell of one process, or never end. */
const NOT_OF_THE_STORE = ['/api/v1/status', '/api/v1/changes', '/api/v1/probes/allowed'];

let services, routes, values;

/** Their ids and times differ from run to run, so they are made once and copied. */
async function addProbesAndSilences(embedded, remote) {
  const [{ url }, { submissions }] = [
    await mock(),
    await ask(['ingest', 'examples/healthy.txt', ...embedded]),
  ];
  for (const options of [['--submission', submissions[0]], []]) {
    await ask(['stress', url, ...options, ...embedded]);
    await ask(['alerts', 'silence', '--for', '2h', '--rule', 'stage_failed', ...options, ...embedded]);
  }
  await ask([
    'profile',
    url,
    '--batches',
    '1,2',
    '--samples',
    '4',
    '--submission',
    submissions[0],
    ...embedded,
  ]);
  await ask(['migrate', ...embedded, ...remote]);
}

beforeAll(async () => {
  const stores = [
    ['--data-dir', temporaryFolder()],
    ['--elasticsearch', SEARCH_URL, '--index-prefix', uniqueName()],
  ];
  await addProbesAndSilences(...stores);
  for (const input of [
    asPodLog(log),
    logOfFleet(fleet),
    lives.map((life) => asPage(life, Infinity, false)).join(''),
  ])
    await Promise.all(stores.map((flags) => ask(['ingest', ...flags], { input })));
  await Promise.all(stores.map((flags) => ask(['ingest', 'examples', ...flags])));
  services = await Promise.all(stores.map((flags) => serve([...flags, '--read-only'])));
  const [service] = services;
  routes = Object.entries((await service.get('/openapi.json')).body.paths)
    .filter(([path, { get }]) => get && path.startsWith('/api/v1/') && !NOT_OF_THE_STORE.includes(path))
    .map(([path, { get }]) => ({
      path,
      parameters: (get.parameters ?? []).map((each) => ({ ...each, path })),
    }));

  const submissions = await service.all('submissions');
  const keys = ['failed', 'torndown', null].flatMap(
    (status) => submissions.find((each) => each.status === status)?.key ?? [],
  );
  const [event] = (await service.all('events', { submission: keys[0] })).slice(5);
  const groups = async (group_by) =>
    (await service.all('stages', { group_by })).map(({ group }) => group).slice(0, 2);
  const moments = [event.time, new Date(START + 5 * DAY).toISOString()];
  values = {
    ...Object.fromEntries(['id', 'submission', 'a'].map((name) => [name, keys])),
    b: keys.toReversed(),
    since: moments,
    until: moments,
    developer: (await groups('developer')).map((name) => name.toUpperCase()),
    model: ['B', '/', '*'],
    status: ['failed', 'TORNDOWN'],
    stage: ['MKMLizer', 'StressChecker', 'mkmlizer'],
    search: ['SIM', 'no response', '_v', '100%', '"*'],
    stream: [event.stream],
    start: [event.id],
    limit: ['7'],
    cursor: [],
    cause: ['gpu_fault', 'requests_failed'],
    steps: ['true'],
    silenced: ['true', 'false'],
    probe: (await service.all('probes')).map(({ id }) => id),
  };
  for (const name of ['model_size', 'gpu', 'mkmlizer_version', 'node'])
    values[name] = [...(await groups(name)), 'unknown'];
}, 300_000);

function valuesOf({ name, schema, path }) {
  const found = schema.enum ?? values[path === '/api/v1/probes/{id}' ? 'probe' : name];
  if (found === undefined) throw new Error(`Give this test some values of the parameter ${name}.`);
  return found;
}

/** Each value by itself, and each parameter with a period. */
function questionsOf({ path, parameters }) {
  const least = Object.fromEntries(
    parameters.filter(({ required }) => required).map((each) => [each.name, valuesOf(each)[0]]),
  );
  const period = parameters.some(({ name }) => name === 'since') ? [{ since: values.since[1] }] : [];
  const changes = parameters.flatMap((each) => [
    ...valuesOf(each).map((value) => ({ [each.name]: value })),
    ...valuesOf(each)
      .slice(0, 1)
      .flatMap((value) => period.map((since) => ({ ...since, [each.name]: value }))),
  ]);
  return [{}, ...changes].map((change) => {
    const { id, ...query } = { ...least, ...change };
    return [path.replace('{id}', id), query];
  });
}

/** The first three pages. Sums may be added up in another order, and links name the service. */
async function answerOf(service, path, query) {
  const pages = [];
  for (let cursor = {}; cursor && pages.length < 3;) {
    const response = await fetch(`${service.url}${path}?${new URLSearchParams({ ...query, ...cursor })}`);
    const text = (await response.text()).replaceAll(service.url, '');
    const body = JSON.parse(
      text.replace(/(?<=[:,[])\d+\.\d{6,}(?=[,}\]])/g, (number) => Number(number).toPrecision(10)),
    );
    pages.push({ status: response.status, body });
    cursor = body.next && { cursor: body.next };
  }
  return pages;
}

test('each list and each fleet query gives the same answer on both stores', async () => {
  const [answered, differences] = [new Set(), []];
  for (const route of routes)
    for (const [path, query] of questionsOf(route)) {
      const [embedded, remote] = await Promise.all(services.map((service) => answerOf(service, path, query)));
      if (!isDeepStrictEqual(remote, embedded)) differences.push({ path, query, remote, embedded });
      const [{ status, body }] = embedded;
      if (status === 200 && (body.items ?? body).length !== 0) answered.add(route.path);
    }
  // The first difference in full, and then where the others are.
  const asked = differences.map(({ path, query }) => `${path}?${new URLSearchParams(query)}`);
  expect({ asked, first: differences[0]?.remote }).toEqual({ asked: [], first: differences[0]?.embedded });
  expect(routes.map(({ path }) => path).filter((path) => !answered.has(path))).toEqual([]);
}, 300_000);

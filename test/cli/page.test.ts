import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { createParser } from 'eventsource-parser';
import { ask, eventually, serve, temporaryFolder } from '../support/processes.js';
import { converted, converting, failingCheck } from '../support/scripts.js';

// What the service gives the web page. test/browser has the page itself.

async function listenTo(service, query = '') {
  const response = await fetch(`${service.url}/api/v1/changes${query}`);
  const topics = [];
  const parser = createParser({ onEvent: ({ event, data }) => event === 'change' && topics.push(data) });
  const ended = response.body
    .pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (piece) => parser.feed(piece) }))
    .catch(() => {});
  const hears = async (...expected) => {
    await eventually(() => expect(topics).toEqual(expect.arrayContaining(expected)));
    return topics.splice(0);
  };
  return { hears, ended };
}

describe('with the examples in its store', () => {
  const store = ['--data-dir', temporaryFolder()];
  let service;
  beforeAll(async () => {
    await ask(['ingest', 'examples', ...store]);
    service = await serve(store);
  });

  test('the page and all that it names are served compressed, under a strict policy', async () => {
    const page = await fetch(service.url);
    expect(page.headers.get('content-security-policy')).toMatch(
      /^default-src 'none'; script-src 'self';.* trusted-types 'none'$/,
    );
    expect(page.headers.get('cache-control')).toBe('no-cache');
    const html = await page.text();
    const named = [...html.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, path]) => path);
    expect(named).toEqual(Array(3).fill(expect.stringMatching(/^assets\//)));
    for (const path of named) {
      const { status, headers } = await fetch(`${service.url}/${path}`);
      expect([status, headers.get('content-encoding')]).toEqual([200, 'gzip']);
    }
    expect(await text(await new Promise((resolve) => get(service.url, resolve)))).toBe(html);
    expect((await service.get('/assets/..%2Fmain.js')).status).toBe(404);
  });

  test("a comparison is the command's", async () => {
    const [a, b] = ['acme-otter-8b-4410-v2', 'globex-lynx-l2_v3'];
    expect((await service.get(`/api/v1/comparison?a=${a}&b=${b}`)).body).toEqual(
      await ask(['compare', a, b, ...store]),
    );
    expect((await service.get(`/api/v1/comparison?a=${a}&b=nobody_v1`)).status).toBe(404);
  });

  test('times to deploy leave out what never deployed', async () => {
    const times = (await service.all('submissions')).flatMap(
      ({ time_to_deploy_s }) => time_to_deploy_s ?? [],
    );
    const { deployed, submissions, p50_s } = (await service.get('/api/v1/deploy-times')).body;
    expect(deployed.map(({ time_to_deploy_s }) => time_to_deploy_s)).toEqual(times);
    expect(submissions).toBeGreaterThan(times.length);
    const middle = (times.sort((a, b) => a - b).length - 1) / 2;
    expect(p50_s).toBeCloseTo((times[Math.floor(middle)] + times[Math.ceil(middle)]) / 2);
  });

  test('unknown lines are grouped across pages of events', async () => {
    await service.push('odd', Array.from({ length: 2100 }, (_, at) => `warmed cache ${at}\n`).join(''));
    expect((await service.get('/api/v1/unknown-lines?limit=1')).body).toMatchObject({
      complete: true,
      templates: [{ template: 'warmed cache <*>', count: 2100 }],
    });
  });

  test('an upload is history, names all its submissions, and changes nothing when it is sent again', async () => {
    const log = Array.from({ length: 120 }, (_, at) => converted(`up-${at}-v1`, 5)).join('');
    const upload = async () => {
      const { body } = await service.send('POST', '/api/v1/uploads', log + failingCheck('up-119-v1'));
      return [body, await service.all('events', { search: 'up-' })];
    };
    const first = await upload();
    expect(first[0].submissions).toHaveLength(120);
    expect(await upload()).toEqual(first);
    expect(await service.all('alerts', { submission: 'up-119-v1' })).toMatchObject([{ historic: true }]);
  });

  test('silenced alerts are listed apart from the others', async () => {
    const firing = await service.all('alerts', { state: 'firing' });
    await service.send('POST', '/api/v1/silences', JSON.stringify({ submission: 'up-119-v1', for: '1h' }));
    const ids = async (silenced) =>
      (await service.all('alerts', { state: 'firing', silenced, limit: 1 })).map(({ id }) => id);
    const idsOf = (isOwn) =>
      firing.filter(({ submission }) => (submission === 'up-119-v1') === isOwn).map(({ id }) => id);
    expect([await ids('true'), await ids('false')]).toEqual([idsOf(true), idsOf(false)]);
    expect(idsOf(true)).toHaveLength(1);
  });

  test('a pushed stream keeps its own name, whichever pods its lines are of', async () => {
    await service.push('mixed', '[pod/acme-v1-mkmlizer-x7k2p/main] Downloaded to shared memory in 3.0s\n');
    expect((await service.get('/api/v1/status')).body.streams[0].name).toBe('mixed');
  });
});

test('a writer and a replica both tell of changes, and stop with their streams open', async () => {
  const store = ['--data-dir', temporaryFolder()];
  const writer = await serve(store);
  const replica = await serve([...store, '--read-only']);
  const streams = await Promise.all(
    [writer, replica].map((service) => listenTo(service, '?submission=mine_v1')),
  );
  const allHear = (...topics) => Promise.all(streams.map(({ hears }) => hears(...topics)));
  await allHear('submissions', 'alerts', 'timeline');

  await writer.push('other', converted('other-v1', 5) + failingCheck('other-v1'));
  expect((await allHear('submissions', 'alerts')).flat()).not.toContain('timeline');
  await writer.push('mine', converting('mine-v1'));
  await allHear('timeline');

  expect(await Promise.all([replica.stop(), writer.stop()])).toEqual([0, 0]);
  await Promise.all(streams.map(({ ended }) => ended));
});

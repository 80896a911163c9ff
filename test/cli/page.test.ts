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

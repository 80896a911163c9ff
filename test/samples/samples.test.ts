import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { submissionKey } from '../../src/core/model/names.js';
import { adapted, expectTimeline, goldenCases } from '../support/expected.js';
import { ask, eventually, serve, temporaryFolder } from '../support/processes.js';
import { timelineOf } from '../support/read.js';
import { namespace, SEARCH_URL, uniqueName } from '../support/servers.js';

// Real pages, which are other people's data and so lie outside the project.
if (!process.env.SAMPLES)
  throw new Error('Set SAMPLES to the folder that holds samples/ and data/progress/.');
const SAMPLES = goldenCases(join(process.env.SAMPLES, 'samples'));
const PAGES = SAMPLES.filter(({ isPage }) => isPage);
const inSearch = () => ['--elasticsearch', SEARCH_URL, '--index-prefix', uniqueName()];

test('every page has its expected values', () => {
  expect(PAGES.map(({ name }) => `${name}.txt`)).toEqual(
    readdirSync(join(process.env.SAMPLES, 'samples')).filter((file) => file.endsWith('.txt')),
  );
  expect(PAGES).not.toEqual([]);
});

describe.each([
  ['SQLite', ['--data-dir', temporaryFolder()]],
  ['the search server', inSearch()],
])('in %s', (_, store) => {
  test.each(SAMPLES)('$name', async ({ id, path, expected }) => {
    expect(await ask(['ingest', path, ...store])).toMatchObject({ unknown: 0, refused: [] });
    expectTimeline(await ask(['timeline', id, ...store]), expected);
  });

  test('of these submissions, only the one whose requests timed out has an alert for that', async () => {
    const keysOf = (samples) => samples.map(({ id }) => submissionKey(id));
    const alerted = (await ask(['alerts', '--rule', 'failed_requests', ...store])).map(
      ({ submission }) => submission,
    );
    expect(alerted.filter((key) => keysOf(SAMPLES).includes(key))).toEqual(
      keysOf(SAMPLES.filter(({ name }) => name === 'timeouts')),
    );
  });
});

test('printed by real pods', async () => {
  const pods = namespace();
  const service = await serve(['--namespace', pods.name, '--data-dir', temporaryFolder(), ...inSearch()]);
  for (const { name, text } of PAGES) pods.print(name, text);
  for (const { id, expected } of PAGES) {
    await eventually(async () =>
      expectTimeline(await service.timeline(id), adapted(expected, { observed: true })),
    );
  }
});

test.each(
  Object.entries({
    ascii: [['Loading', 7, 7, 9]],
    bytes: [['model.safetensors', 4.99e9, 4.99e9, 4]],
    crash: [['Loading', 2, 5, 4]],
    empty: [['Loading', 0, null, 2]],
    glued_log: [['Loading', 3, 3, 5]],
    leave_false: [['Loading 0', 3, 4, 4]],
    nested: [
      ['outer', 2, 2, 4],
      ['inner', 2, 2, 3],
      ['inner', 2, 2, 3],
    ],
    no_desc: [[null, 3, 3, 5]],
    no_total: [['Reading', 3, null, 5]],
    overflow: [['Loading', 4, 2, 6]],
    plain: [['Loading', 3, 3, 5]],
    rich_nontty: [['Working...', null, null, 1]],
    s_per_it: [['Shards', 2, 2, 4]],
    spaced_unit: [['Map (num_proc=4)', 300, 300, 4]],
    stall: [['Loading 0', 81, 1000, 11, 20]],
    truncated: [['A rather long description', 3, 3, 5]],
    write: [['Loading', 3, 3, 6]],
  }),
)('the captured bar %s', (name, bars) => {
  const captured = readFileSync(join(process.env.SAMPLES, 'data/progress', `${name}.log`), 'utf8');
  const { progress } = timelineOf('a-v1', `submission_id: a_v1\n${captured}`);
  expect(
    progress.map(({ label, done, total, frames, stalls }) => [
      label,
      done,
      total,
      frames,
      ...stalls.map(({ duration_s }) => duration_s),
    ]),
  ).toEqual(bars);
});

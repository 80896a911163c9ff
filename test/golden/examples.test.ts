import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from '@jest/globals';
import { builtInForms } from '../../grammars/index.js';
import { adapted, example, EXAMPLES, expectTimeline, logOf } from '../support/expected.js';
import { ask, temporaryFolder } from '../support/processes.js';
import { batchOf, engine, outline, START, timelineOf, timelinesIn } from '../support/read.js';

const keyOf = (id) => id.replaceAll('_', '-');
const PAGES = EXAMPLES.filter(({ isPage }) => isPage);
const texts = readdirSync('examples').map((file) => readFileSync(join('examples', file), 'utf8'));

test.each(EXAMPLES)('$name gives its timeline', ({ id, text, expected }) => {
  expectTimeline(timelineOf(keyOf(id), text), expected);
});

test.each(PAGES)('every line of $name is in exactly one event', ({ text }) => {
  const lines = (all) =>
    all
      .split('\n')
      .map((line) => line.trimEnd())
      .filter(Boolean);
  const masked = text.replace(/(?<=Account ID: )[\d-]+/, '[masked]');
  expect(batchOf(text).events.flatMap(({ message }) => lines(message))).toEqual(lines(masked));
});

test('the examples leave no line unknown, and use every form', () => {
  const events = texts.flatMap((text) => batchOf(text).events);
  const used = new Set(
    events.flatMap(({ message }) => message.split(/[\r\n]/)).map((line) => engine.grammar.formOf(line)?.name),
  );

  expect(events.filter(({ kind }) => kind === 'unknown')).toEqual([]);
  expect(builtInForms.map(({ name }) => name).filter((name) => !used.has(name))).toEqual([
    'traceback_border',
  ]);
});

test("failures on a page go to the submissions that they name, and another version's teardown to nobody", () => {
  const timelines = timelinesIn(batchOf(example('neighbours').text));

  expect(timelines.get('umbra-ibis-v4')).toMatchObject({
    submission: { id: 'umbra-ibis_v4' },
    runs: [],
    request_failures: [{ reason: '' }],
  });
  expect(timelines.get('globex-marten-3b-v1').request_failures).toMatchObject([
    { reason: 'read: connection reset by peer\n' },
  ]);
  expect(
    [...timelines].filter(([key]) => key.startsWith('?')).map(([, timeline]) => outline(timeline)),
  ).toEqual([['teardown: MKMLModelDeleter 2.17']]);
});

test('a shared pod and a job pod give each submission its own fate', () => {
  const timelines = timelinesIn(batchOf(readFileSync('examples/shared-pod.log', 'utf8')));

  expect(Object.fromEntries([...timelines].map(([key, timeline]) => [key, outline(timeline)]))).toEqual({
    'initech-ibis-30-v1': ['deploy: MKMLizer 88, MKMLDeployer 120, StressChecker 25.5'],
    'umbra-otter-70b-v2': ['deploy: MKMLizer failed'],
    'globex-heron-61-v4': ['deploy: MKMLizer 71, MKMLDeployer failed'],
  });
  const [converter] = timelines.get('umbra-otter-70b-v2').runs[0].stages;
  expect(converter.steps.map(({ name }) => name)).toEqual(['job', 'download']);
  expect(converter.errors).toMatchObject([
    { type: 'RuntimeError', root_cause: expect.stringContaining('CUDA out of memory') },
  ]);
});

describe('logs as people save them', () => {
  const stamp = (index) => new Date(START + index).toISOString();
  const halves = (line) => [line.slice(0, 9), line.slice(9)];
  const pod = 'pipeline-7d9f6c5b8-x2k4q';
  const WRAPPINGS = {
    'trailing spaces and CRLF': [false, (line) => `${line}  \r`],
    'colour codes': [false, (line) => `\x1b[32m${line}\x1b[0m`],
    "the platform's client": [false, (line) => `09:15:01:INFO:${line}`],
    'basic Python logging': [false, (line) => (line.startsWith('Loading') ? line : `INFO:root:${line}`)],
    'Python logging with times': [
      true,
      (line, at) =>
        `${stamp(at).replace('T', ' ').replace('.', ',').slice(0, -1)} - pipeline.run - INFO - ${line}`,
    ],
    'kubectl logs --timestamps': [true, (line, at) => `${stamp(at)} ${line}`],
    'kubectl logs --prefix': [false, (line) => `[pod/${pod}/main] ${line}`],
    'kubectl logs with both': [true, (line, at) => `[pod/${pod}/main] ${stamp(at)} ${line}`],
    stern: [false, (line) => `\x1b[31m${pod}\x1b[0m main ${line}`],
    'stern across namespaces, with times': [true, (line, at) => `models ${pod} main ${stamp(at)} ${line}`],
    'CRI, with partial records': [
      true,
      (line, at) =>
        halves(line)
          .map((half, last) => `${stamp(at)} stderr ${last ? 'F' : 'P'} ${half}`)
          .join(`\n${stamp(at)} stdout F \n`),
    ],
    'Docker JSON, with partial records': [
      true,
      (line, at) =>
        halves(`${line}\n`)
          .filter(Boolean)
          .map((log) => JSON.stringify({ log, stream: 'stdout', time: stamp(at) }))
          .join('\n'),
    ],
    'JSON lines': [
      true,
      (line, at) => JSON.stringify({ timestamp: stamp(at), levelname: 'INFO', message: line }),
    ],
  };

  describe.each(Object.entries(WRAPPINGS))('%s', (_, [observed, wrap]) => {
    test.each(PAGES)('$name', ({ id, text, expected }) => {
      const batch = batchOf(logOf(text).split('\n').map(wrap).join('\n'));
      expectTimeline(timelinesIn(batch).get(keyOf(id)), adapted(expected, { header: false, observed }));
    });
  });

  test('pages and API responses in one file', () => {
    const timelines = timelinesIn(batchOf(EXAMPLES.map(({ text }) => text).join('\n')));
    for (const { id, expected } of EXAMPLES) expectTimeline(timelines.get(keyOf(id)), expected);
  });

  test.each(['', '\ufeff'])('pages joined by cat, with %j between them', (between) => {
    const batch = batchOf([...PAGES, PAGES[1]].map(({ text }) => text).join(between));
    for (const { id, expected } of PAGES) expectTimeline(timelinesIn(batch).get(keyOf(id)), expected);
    expect(batch.events.filter(({ kind }) => kind === 'unknown')).toEqual([]);
  });

  test.each(['Running pipeline stage MKMLDeployer', 'Evaluating'])(
    "another submission's start before %j leaves the header",
    (line) => {
      const { id, text, expected } = example('healthy');
      const foreign = 'Running pipeline stage MKMLizer\nStarting job with name other-v1-mkmlizer\n';
      const { submission, profiles } = timelineOf(keyOf(id), text.replace(line, foreign + line));
      expect({ submission, profiles }).toMatchObject({
        submission: expected.submission,
        profiles: expected.profiles,
      });
    },
  );

  test('the logs of several pages in one file, without their headers', () => {
    const timelines = timelinesIn(batchOf(PAGES.map(({ text }) => logOf(text)).join('\n')));
    for (const { id, expected } of PAGES)
      expectTimeline(timelines.get(keyOf(id)), adapted(expected, { header: false }));
  });

  test('an API response with a comma left behind', () => {
    const { id, text, expected } = example('no-responses');
    expectTimeline(timelineOf(keyOf(id), text.replace(/\}(?=\s*\]\s*\}$)/, '},')), expected);
  });

  test('an API response on one line', () => {
    const { id, text, expected } = example('no-responses');
    expectTimeline(timelineOf(keyOf(id), JSON.stringify(JSON.parse(text))), expected);
  });

  const { text, path } = example('healthy');
  const utf16 = Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
  test.each([
    ['a BOM', Buffer.from(`\ufeff${text}`)],
    ['UTF-16', utf16],
    ['UTF-16 without a BOM', utf16.subarray(2)],
    ['big-endian UTF-16', Buffer.from(utf16).swap16()],
    ['CR alone at the ends of lines', Buffer.from(text.replaceAll('\n', '\r'))],
    ['gzip', gzipSync(text)],
    ['gzipped UTF-16', gzipSync(utf16)],
  ])('%s gives the very same events', async (_, bytes) => {
    const saved = join(temporaryFolder(), 'saved');
    writeFileSync(saved, bytes);
    expect(await ask(['parse', saved])).toEqual(await ask(['parse', path]));
  });
});

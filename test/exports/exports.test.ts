import { describe, expect, test } from '@jest/globals';
import { Batcher } from '../../src/core/read/batcher.js';
import { InOrder } from '../../src/core/unwrap/exports/order.js';
import { newUnpacking } from '../../src/core/unwrap/exports/unpacker.js';
import { LogReader, readLog } from '../../src/index.js';
import { readInputs } from '../../src/ingest/read-inputs.js';
import { essence, essencesIn, POD, rawLog, RECORDS, simulatedLines } from '../support/collectors.js';
import { EXPORTS } from '../support/exports.js';
import { OUT_OF_MEMORY, traceback } from '../support/predictors.js';
import { engine } from '../support/read.js';

const lines = simulatedLines(2, { atOnce: 0.5 }).filter(({ text }) => !text.includes('\r'));
const expected = essencesIn(rawLog(lines));

test.each(Object.keys(EXPORTS))("%s gives the raw log's timelines", (name) => {
  expect(expected.length).toBeGreaterThan(1);
  expect(essencesIn(EXPORTS[name](lines))).toEqual(expected);
});

test.each(['Kibana Discover', 'gcloud logging read', 'a saved page'])('%s may come in any chunks', (name) => {
  const [bytes, reader] = [Buffer.from(EXPORTS[name](lines)), new LogReader()];
  for (let at = 0; at < bytes.length; at += 997) reader.push(bytes.subarray(at, at + 997));
  reader.end();
  expect(reader.timelines().map(essence)).toEqual(expect.arrayContaining(expected));
});

test.each([
  [
    'no-break spaces',
    rawLog(lines).replace(/^.*(?:stage|status).*$/gm, (line) => line.replaceAll(' ', '\u00a0')),
  ],
  [
    'the names of threads',
    lines.map(({ stamp, text }, at) => `${stamp} [worker-${at % 3}] ${text}`).join('\n'),
  ],
  ['commas after records', lines.map((line) => `${JSON.stringify(RECORDS.Vector(line))},`).join('\n')],
  ['commas after last fields', EXPORTS.elasticdump(lines).replace(/\}$/gm, ',}')],
])('%s change nothing', (_, text) => {
  expect(essencesIn(text)).toEqual(expected);
});

test.each([
  ['3/12/2026, 1:15:02 PM', '3/13/2026, 1:15:02 PM'],
  ['12/03/2026 13:15:02', '13/03/2026 13:15:02'],
])('a day past the 12th shows how %s is meant', (...times) => {
  const rows = times.map((time) => `"${time}",Running pipeline stage MKMLizer\n`);
  expect(readLog(`time,message\n${rows.join('')}`).events.map(({ time }) => time)).toEqual([
    '2026-03-12T13:15:02.000Z',
    '2026-03-13T13:15:02.000Z',
  ]);
});

test.each([
  ['time,message\nMon Mar 02 2026 11:00:00 GMT+0100'],
  ['time,message\n2026-03-02 02:00:00.000 PST'],
  ['Time,tsNs,Line\n2026-03-02 11:00:00,1772445600000000000'],
])('%j is at 10:00 UTC', (start) => {
  expect(readLog(`${start},Running pipeline stage MKMLizer\n`).events).toMatchObject([
    { time: '2026-03-02T10:00:00.000Z' },
  ]);
});

const stamp = '2026-03-02T10:00:00.000Z';
test.each(
  Object.entries({
    "Grafana's labels": (text) => `labels,Time,Line\n"{""pod"": ""web-0""}",${stamp},${text}`,
    "ClickHouse's attributes": (text) =>
      `Timestamp,Body,ResourceAttributes\n${stamp},${text},{'k8s.pod.name':'web-0'}`,
    "Datadog's tags": (message) =>
      JSON.stringify({
        data: [{ attributes: { message, timestamp: stamp, tags: ['env:a', 'pod_name:web-0'] } }],
      }),
    grep: (text) => `/var/log/containers/web-0_ml_main-${'a'.repeat(64)}.log:${stamp} stderr F ${text}`,
    kubetail: (text) => `[web-0 main] ${stamp} ${text}`,
    "Fluent Bit's file": (log) =>
      `kube.a: [1772445600.0, ${JSON.stringify({ log, kubernetes: { pod_name: 'web-0' } })}]`,
  }),
)('the pod is read from %s', (_, write) => {
  const message = 'Running pipeline stage MKMLizer';
  expect(readLog(`${write(message)}\n`).events).toMatchObject([
    { message, time: stamp, pod: { name: 'web-0' } },
  ]);
});

const PREFIX = '2026-03-02T10:00:00+0000 node python3[7]: ';
test.each([
  ['journalctl', `\n${' '.repeat(PREFIX.length)}`],
  ['rsyslog', '#012'],
  ['a TSV', '\\n'],
])('a traceback keeps its lines where %s has joined them', (_, newline) => {
  const messages = [
    'Running pipeline stage MKMLizer',
    'Starting job with name acme-v1-mkmlizer',
    traceback(OUT_OF_MEMORY).replaceAll('\n', newline),
    'acme_v1 status is now failed',
  ];
  const { timelines } = readLog(messages.map((message) => `${PREFIX}${message}\n`).join(''));
  expect(timelines).toMatchObject([{ failure: { text: OUT_OF_MEMORY } }]);
});

test('bare messages that are newest first are reversed', () => {
  const texts = lines.map(({ text }) => text);
  expect(essencesIn(texts.toReversed().join('\n'))).toEqual(essencesIn(texts.join('\n')));
});

test("another program's logfmt keeps its fields", () => {
  const log = ['level=error msg="sync failed" err=EOF', 'level=info msg="sync done" files=3'];
  expect(readLog(log.join('\n')).events.map(({ message }) => message)).toEqual(log);
});

test('an export that is larger than a run of the sort is merged from its spilled runs', () => {
  let spills = 0;
  const sort = new InOrder(newUnpacking(engine.grammar, (bytes) => (spills++, [bytes])));
  const row = (at) => `${new Date(1.7e12 + (at >> 1)).toISOString()} line ${at} ${'x'.repeat(90_000)}\n`;
  const order = Array.from({ length: 100 }, (_, at) => at);
  for (const at of order.toReversed()) sort.push(Buffer.from(row(at)));
  const text = Buffer.concat([...sort.end()]).toString();
  expect([spills, text.match(/(?<=line )\d+/g).map(Number)]).toEqual([1, order]);
});

test.each(Object.keys(RECORDS))("%s's labels name the submission and give its metadata", (collector) => {
  const pod = { ...POD, labels: { 'submission-id': 'acme-otter_v2', gpu: 'L40S' } };
  const line = { stamp: '2026-03-02T10:00:00.000Z', text: 'Running pipeline stage MKMLizer', offset: 0 };
  const { timelines, events } = readLog(JSON.stringify(RECORDS[collector](line, pod)));
  expect(timelines).toMatchObject([{ submission: { key: 'acme-otter-v2', gpu: 'L40S' } }]);
  expect(events.map(({ original, pod }) => [original, pod.name])).toEqual([[undefined, POD.name]]);
});

test('of a great many pods of one submission, the first and the latest make its timeline', () => {
  const stamps = Array.from({ length: 210 }, (_, at) => new Date(1.7e12 + at * 60_000).toISOString());
  const records = stamps.map((stamp, at) => {
    const pod = { ...POD, name: `pipeline-${at}`, labels: { 'submission-id': 'acme_v1' } };
    return JSON.stringify(RECORDS.Vector({ stamp, text: 'Running pipeline stage MKMLizer' }, pod));
  });
  const { timelines, events } = readLog(records.join('\n'));
  expect(events).toHaveLength(210);
  expect(timelines[0].runs.map(({ start }) => start)).toEqual(stamps.toSpliced(100, 10));
});

test("a line that a collector has joined keeps the first part's mark, and takes in no other", () => {
  const [long, short] = ['x'.repeat(20_000), 'next'].map((text, at) => ({
    stamp: `2026-03-02T10:00:0${at}.000Z`,
    text,
  }));
  const logs = [
    [{ ...RECORDS['Fluent Bit'](long), _p: 'P' }, RECORDS['Fluent Bit'](short)],
    [{ ...RECORDS['the Collector'](short), logtag: 'P' }, RECORDS['the Collector'](short)],
  ];
  expect(logs.map((records) => readLog(JSON.stringify(records)).events.length)).toEqual([2, 2]);
});

describe('what an input says of itself', () => {
  async function report(text) {
    const said = { warnings: [], faults: [] };
    const input = { name: 'FILE', bytes: 1, read: () => [Buffer.from(text)] };
    const observer = {
      onWarning: (warning) => said.warnings.push(warning),
      onFault: ({ message }) => said.faults.push(message),
      onInput: (summary) => Object.assign(said, summary),
    };
    for await (const batch of readInputs([input], { ...engine, batcher: new Batcher() }, 1e9, observer))
      said.batch = batch;
    return said;
  }
  const table = EXPORTS['Kibana Discover'](lines);

  test('an export names its format, and warns of nothing', async () => {
    expect(await report(table)).toMatchObject({ format: 'CSV, newest first', warnings: [], faults: [] });
  });

  test.each([
    [
      "another program's log",
      'cache status is now warm due to traffic\nIndexing took 3.2s\n',
      /no submission/,
    ],
    [
      "another program's log in the pipeline's words",
      'Starting job with name backup\nJob backup completed after 3.2s with status: succeeded\napi_v2 status is now healthy\n',
      /no submission/,
    ],
    [
      'lines in an unknown wrapping',
      lines.map(({ text }) => `<e m="${text.slice(0, 90)}"/>`).join('\n'),
      /wrapping or a wording that is not known, such as "<e/,
    ],
    ['an ambiguous date', table.replace(/Mar 2, 2026 @/g, '03/02/2026'), /03\/02\/2026.*ISO 8601/],
    ['JSON that is cut short', EXPORTS['gcloud logging read'](lines).slice(0, 9000), /middle of its JSON/],
  ])('%s gets a warning', async (_, text, words) => {
    expect((await report(text)).warnings.join()).toMatch(words);
  });

  test.each([
    ['a cell', `time,message\n2026-03-02T10:00:00Z,"${'a\n'.repeat(200_001)}"\n`],
    ['a field', JSON.stringify([{ message: 'b' }, { message: 'a\n'.repeat(200_001) }])],
  ])('%s with too many lines is refused by name', async (_, text) => {
    expect((await report(text)).faults).toEqual([expect.stringContaining('"a" has over 200000 lines')]);
  });

  test.each([
    ['objects', `[${'[],'.repeat(1_000_001)}[]]`, /over 1000000 objects/],
    ['depth', '['.repeat(100) + ']'.repeat(100), /nested over 64 deep/],
  ])('a JSON record past the limit of %s is refused by name', async (_, extra, words) => {
    const { faults } = await report(`[{"message": "a"},\n{"message": "b", "extra": ${extra}}]`);
    expect(faults).toEqual([expect.stringMatching(words)]);
  });

  test.each([
    [3, 1],
    [100, 0],
    [200_000, 0],
  ])('YAML that nests %d deep gives %d submission', (depth, count) => {
    const record = `textPayload: Starting job with name acme-v1-mkmlizer\nextra: ${'['.repeat(depth)}${']'.repeat(depth)}\n`;
    expect(readLog(`---\n${record}---\n`).timelines).toHaveLength(count);
  });

  test('a quote that is never closed is refused by its row, and the rows before it are kept', async () => {
    const { faults, submissions } = await report(`${table}"Mar 2, 2026 @ 09:00:00.000","cut`);
    expect(faults).toEqual([expect.stringMatching(/FILE: the row after line \d+ .*never closed/)]);
    expect(submissions).toBe(expected.length);
  });
});

import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { LIMITS } from '../../src/core/model/limits.js';
import { isoTime } from '../../src/core/model/time.js';
import { Batcher } from '../../src/core/read/batcher.js';
import { DocumentReader } from '../../src/core/read/document-reader.js';
import { LineSplitter } from '../../src/core/unwrap/line-splitter.js';
import { batchOf, engine } from '../support/read.js';

const kindsIn = (text) => batchOf(text).events.map(({ kind }) => kind);

test('a line that is too long is cut between characters, at the same places whatever the chunks', () => {
  const text = '█'.repeat(LIMITS.lineBytes);
  const bytes = Buffer.from(`${text}\nnext`);
  const split = (size) => {
    const lines = [];
    const splitter = new LineSplitter((line, cut) => lines.push({ line, cut }));
    for (let at = 0; at < bytes.length; at += size) splitter.push(bytes.subarray(at, at + size));
    splitter.end();
    return lines;
  };
  const lines = split(bytes.length);

  expect(lines.map(({ cut }) => cut)).toEqual([true, true, true, false, false]);
  expect(lines.map(({ line }) => line).join('') === `${text}next`).toBe(true);
  expect(JSON.stringify(split(70_001)) === JSON.stringify(lines)).toBe(true);
});

test('a `key: value` line outside a header is unknown', () => {
  expect(kindsIn('loss: 0.3\nloss: 0.2')).toEqual(['unknown', 'unknown']);
});

test('JSON that is no API response is kept line by line', () => {
  expect(batchOf('{\n "a": 1\n}\n{\nRunning pipeline stage A').events.map(({ message }) => message)).toEqual([
    '{',
    ' "a": 1',
    '}',
    '{',
    'Running pipeline stage A',
  ]);
});

const POD = { pod_name: 'pipeline-0', container_name: 'main' };
const FLUENT_BIT = { log: 'Running pipeline stage A', kubernetes: { ...POD, namespace_name: 'models' } };

test.each([
  ['Fluent Bit, in epoch seconds', { ...FLUENT_BIT, date: 1772445600.25 }],
  ['Fluent Bit, in ISO 8601', { ...FLUENT_BIT, stream: 'stdout', date: '2026-03-02T10:00:00.250000Z' }],
  [
    'Vector',
    {
      message: FLUENT_BIT.log,
      stream: 'stdout',
      timestamp: '2026-03-02T10:00:00.250Z',
      kubernetes: { ...POD, pod_namespace: 'models' },
    },
  ],
])('a record of %s gives its time and its pod', (_, record) => {
  expect(batchOf(JSON.stringify(record)).events).toMatchObject([
    {
      kind: 'stage_start',
      time: '2026-03-02T10:00:00.250Z',
      pod: { namespace: 'models', name: 'pipeline-0', container: 'main' },
    },
  ]);
});

test('headers that name no submission do not pile up', () => {
  const batcher = new Batcher();
  const reader = new DocumentReader({ ...engine, batcher });
  for (let count = 0; count < 1000; count++) reader.push(`status: waiting ${count}`, false);
  expect(batcher.take().events.length).toBeGreaterThan(990);
});

const TRACEBACK = `Traceback (most recent call last):
  File "load.py", line 7, in <module>
    raise KeyError('w')
    ^^^^^^^^^^^^^^^^^^^
KeyError: 'w'

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "load.py", line 9, in <module>
convert.BadWeights: load failed
try another shard`;

test.each([
  '',
  '[rank0]: ',
  '(EngineCore pid=12) ERROR 05-03 00:18:17 [core.py:1136] ',
  'acme-otter-v1-mkmlizer: ',
])('a chained traceback with the prefix %j is one event', (prefix) => {
  const { events } = batchOf(`${TRACEBACK.replace(/^/gm, prefix)}\nRunning pipeline stage Next`);
  expect(events).toMatchObject([
    {
      kind: 'traceback',
      data: { type: 'convert.BadWeights', text: 'load failed', root_cause: "KeyError: 'w'" },
    },
    { kind: 'stage_start' },
  ]);
});

test('a traceback that is glued to a frame, with another after it, is found', () => {
  const frame = '\rLoading:  40%|████      | 2/5 [00:00<00:00, 49.27it/s]';
  expect(kindsIn(`${frame}${TRACEBACK}\n${frame}\n`)).toEqual(['progress', 'traceback', 'progress']);
});

test("an exception group's root cause is its first member", () => {
  const group = `  + Exception Group Traceback (most recent call last):
  |   File "run.py", line 6, in <module>
  | ExceptionGroup: shards (2 sub-exceptions)
  +-+---------------- 1 ----------------
    | OSError: disk full
    +---------------- 2 ----------------
    | ValueError: late
    +------------------------------------
after`;
  expect(batchOf(group).events).toMatchObject([
    { data: { type: 'ExceptionGroup', root_cause: 'OSError: disk full' } },
    { message: 'after' },
  ]);
});

test('times print as Date prints them', () => {
  fc.assert(
    fc.property(fc.integer({ min: -1e12, max: 4e12 }), (ms) => isoTime(ms) === new Date(ms).toISOString()),
    { seed: 1, numRuns: 2000 },
  );
});

test.each([
  [['pre-flight ok', 'nvidia-smi failed', '--foo bar']],
  [['health-check passed', 'health-check passed in 2 tries']],
  [['{"message":"","error":"boom"}']],
])('%j is kept whole', (lines) => {
  expect(batchOf(lines.join('\n')).events.map(({ message }) => message)).toEqual(lines);
});

test("a collector's records need no newline, and are joined only where they say so", () => {
  const record = (log, more) =>
    JSON.stringify({ log, stream: 'stdout', time: '2026-03-02T10:00:00Z', ...more });
  const lines = [
    record('One', { _p: 'F' }),
    record('Tw', { logtag: 'P' }),
    record('o', { logtag: 'F' }),
    record('Three', { date: 1 }),
    record('Four', { date: 2 }),
  ];
  expect(batchOf(lines.join('\n')).events.map(({ message }) => message)).toEqual([
    'One',
    'Two',
    'Three',
    'Four',
  ]);
});

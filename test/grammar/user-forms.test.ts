import { expect, test } from '@jest/globals';
import { createGrammar } from '../../grammars/index.js';
import { explain } from '../../grammars/kit/explain.js';

const form = (name, says, kind, example) => ({
  name,
  says,
  kind,
  fields: {},
  examples: [example],
  near_misses: [],
});

const grammar = createGrammar([
  form('began', 'task {stage} began for {submission_id}', 'stage_start', 'task A began for b'),
  form(
    'ended',
    'task {stage} ended for {submission_id} after {duration_s:seconds}',
    'stage_end',
    'task A ended for b after 1s',
  ),
  form('timed', 'task {stage} ended ms={duration_s:milliseconds}', 'stage_end', 'task A ended ms=1'),
  form(
    'noted',
    'task {stage} ended for {submission_id} with a note',
    'custom',
    'task A ended for b with a note',
  ),
]);

test.each([
  ['2m5s', 125],
  ['1h2m3.5s', 3723.5],
  ['1h0m0s', 3600],
  ['2m', 120],
  ['2m 3s', 123],
  ['1500ms', 1.5],
  ['250µs', 0.00025],
  ['1.5 hours', 5400],
  ['1 hour, 2 minutes and 3 seconds', 3723],
  ['1d2h', 93_600],
  ['0:02:05.500000', 125.5],
  ['PT1H2M5.5S', 3725.5],
  ['1e-05s', 0.00001],
])('%s is a duration', (text, duration_s) => {
  expect(grammar.parse(`task A ended for b after ${text}`).statement).toMatchObject({
    kind: 'stage_end',
    duration_s,
  });
});

test.each(['5', '5 shards', '2m5', '5mb', '3d', '12:30', 'PT'])('%s is no duration', (text) => {
  expect(grammar.parse(`task A ended for b after ${text}`).statement.kind).toBe('unknown');
});

test('forms that open alike each take their own lines, and a submission slot tags the line', () => {
  expect(
    ['task A began for build-7', 'task A ended ms=1250', 'INFO:root:task A ended for 42 with a note'].map(
      (line) => grammar.parse(line),
    ),
  ).toMatchObject([
    { statement: { kind: 'stage_start', stage: 'A' }, tag: 'build-7' },
    { statement: { kind: 'stage_end', duration_s: 1.25 }, tag: null },
    { statement: { kind: 'custom', form: 'noted' }, tag: '42' },
  ]);
});

test('a line that none of them takes is explained by the nearest', () => {
  expect(explain(grammar, 'task A ended for b after lunch').nearest).toMatchObject({
    form: 'user_ended',
    column: 26,
  });
});

test('a form may open as a built-in one does', () => {
  const own = createGrammar([
    form(
      'skip',
      'Pipeline stage {stage} completed in no time',
      'noise',
      'Pipeline stage A completed in no time',
    ),
  ]);
  expect(own.parse('Pipeline stage A completed in 2s').statement.kind).toBe('stage_end');
});

test.each([
  [[form('a', 'Got {n:number} of them', 'custom', 'Got one')], 'stops at column 5, expecting {n:number}'],
  [
    [form('a', 'Got {all:text}', 'custom', 'Got 1'), form('b', 'Got it', 'custom', 'Got it')],
    'user_a takes it first',
  ],
  [[form('a', 'INFO:root:Got it', 'custom', 'INFO:root:Got it')], "is read as a logger's prefix"],
])('a form that cannot work is refused with the reason', (forms, words) => {
  expect(() => createGrammar(forms)).toThrow(words);
});

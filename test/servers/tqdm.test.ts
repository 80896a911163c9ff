import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { engine, timelineOf } from '../support/read.js';

/** Debian's Python, which has Debian's tqdm. */
function python(program, input) {
  return execFileSync('/usr/bin/python3', ['-c', program], {
    input: JSON.stringify(input),
    encoding: 'utf8',
    maxBuffer: 1e8,
    env: { PYTHONIOENCODING: 'utf-8' },
  });
}

const meter = fc.record({
  n: fc.oneof(
    fc.nat(2000),
    fc.nat(9e8).map((n) => n * 1000),
    fc.nat(4000).map((n) => n / 4),
  ),
  total: fc.option(fc.oneof(fc.integer({ min: 1, max: 3000 }), fc.constant(9e11))),
  elapsed: fc.oneof(fc.nat(100), fc.nat(400_000)),
  prefix: fc.constantFrom(
    '',
    'Loading 0',
    'Map (num_proc=4)',
    'model-00001.safetensors',
    'Epoch 3/10',
    'a: b',
    '読み込み',
    'uploading weights',
  ),
  unit: fc.constantFrom('it', 'B', ' examples', 'shard'),
  unit_scale: fc.boolean(),
  ascii: fc.boolean(),
  ncols: fc.constantFrom(null, 0, 200),
  postfix: fc.constantFrom(null, 'loss=0.25, step=7', 'shape=[4, 8]'),
  colour: fc.constantFrom(null, 'green'),
});

test('whatever tqdm draws is read back', () => {
  const meters = fc.sample(meter, { seed: 5, numRuns: 3000 });
  const drawn = JSON.parse(
    python(
      'import json,sys; from tqdm import tqdm; print(json.dumps([tqdm.format_meter(**m) for m in json.load(sys.stdin)]))',
      meters,
    ),
  );

  for (const [at, { n, total, elapsed, prefix, unit_scale }] of meters.entries()) {
    const [bar, ...others] = timelineOf('a-v1', `submission_id: a_v1\n\r${drawn[at]}`).progress;
    const isAbout = (value, truth) => Math.abs(value - truth) <= (unit_scale ? truth * 0.005 + 0.005 : 0);
    const hasTotal = total !== null && n < total + 0.5;
    expect([
      drawn[at],
      others,
      bar?.label,
      bar?.elapsed_s,
      isAbout(bar?.done, n),
      hasTotal ? isAbout(bar?.total, total) : bar?.total === null,
    ]).toEqual([drawn[at], [], prefix || null, elapsed, true, true]);
  }
});

test('a frame that is cut at any width past its percentage is still a frame', () => {
  const program =
    'import json; from tqdm import tqdm; print(json.dumps([tqdm.format_meter(120, 291, 4, ncols=w, prefix="Loading") for w in range(14, 90)]))';
  for (const line of JSON.parse(python(program, null))) {
    const { frames } = engine.grammar.parse(line.trimEnd()).statement;
    const counts = line.includes('291 [') ? { done: 120, total: 291 } : { done: null, total: null };
    expect([line, frames]).toMatchObject([line, [{ label: 'Loading', percent: 41, ...counts }]]);
  }
});

test('nested bars, as tqdm really writes them, are each one record', () => {
  const program = `import json,sys; from tqdm import tqdm
for size in tqdm(json.load(sys.stdin), desc="outer", file=sys.stdout, mininterval=0):
    for _ in tqdm(range(size), desc="inner", file=sys.stdout, mininterval=0, miniters=1, leave=False): pass`;
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 4 }), { minLength: 1, maxLength: 5 }), (sizes) => {
      const bars = timelineOf('a-v1', `submission_id: a_v1\n${python(program, sizes)}`).progress;
      expect(bars.map(({ label, done }) => [label, done])).toEqual([
        ['outer', sizes.length],
        ...sizes.map((size) => ['inner', size]),
      ]);
    }),
    { seed: 5, numRuns: 20 },
  );
});

import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { settingsSchema } from '../../src/app/settings/schema.js';
import { Batcher } from '../../src/core/read/batcher.js';
import { DocumentReader } from '../../src/core/read/document-reader.js';
import { createEngine } from '../../src/ingest/engine.js';
import { batchOf, outline, timed, timelineOf, timelinesIn, untimed } from '../support/read.js';

const [log, yaml] = readFileSync('docs/your-pipeline.md', 'utf8').match(/(?<=```(?:text|yaml)\n)[^`]+/g);
const settings = parse(yaml);
const unnamedEnd = { name: 'over', says: '{stage} is over', kind: 'stage_end', examples: ['A is over'] };
const engine = createEngine(settingsSchema.parse({ ...settings, forms: [...settings.forms, unnamedEnd] }));

function read(text) {
  const batcher = new Batcher();
  const reader = new DocumentReader({ ...engine, batcher });
  for (const line of text.split('\n')) reader.push(line, false);
  reader.end(0);
  return timelinesIn(batcher.take());
}

test("the docs' example gives what they say", () => {
  const timelines = read(log);
  const deployed = timelines.get('acme-heron-v1');
  expect(outline(deployed)).toEqual(['deploy: Convert 125, Publish 30', 'teardown: Remove 4']);
  expect(deployed.time_to_deploy_s).toBe(155);
  expect(timelines.get('umbra-ibis-v2').failure).toMatchObject({
    stage: 'Convert',
    cause: 'gpu_out_of_memory',
  });
});

test('without times, an end that prints no duration leaves it unknown', () => {
  const timeline = read(log.replace(/^\S+ /gm, '')).get('acme-heron-v1');
  expect(outline(timeline)).toEqual(['deploy: Convert 125, Publish null', 'teardown: Remove null']);
  expect(timeline.time_to_deploy_s).toBeNull();
});

test.each(['llama3:8b', 'qwen/qwen2.5-7b'])('a crash of %s fails the stage that it names', (id) => {
  const timelines = read(
    timed(`0 task Convert began for ${id}
      1 task Publish began for ${id}
      20 task Convert crashed for ${id}: No space left on device`),
  );
  expect(timelines.get(id).failure).toMatchObject({ stage: 'Convert', cause: 'disk_full' });
});

test('an end that fits two stages leaves both in doubt', () => {
  const timelines = read(
    timed(`0 task Convert began for a_v1
      5 task Convert began for b_v1
      60 Convert is over
      70 Convert is over`),
  );
  expect(['a-v1', 'b-v1'].map((key) => timelines.get(key).runs[0].stages)).toMatchObject([
    [{ duration_s: 60, attribution: 'doubtful' }],
    [{ duration_s: 65, attribution: 'doubtful' }],
  ]);
});

test.each([
  ['with times', timed],
  ['without times', untimed],
])('a reworded end line ends its stage %s, and a line that only mentions it does not', (_, write) => {
  const script = `0 Running pipeline stage MKMLizer
    0.1 Starting job with name a-v1-mkmlizer
    30 Warmed the cache of MKMLizer in 2.0s
    59.9 Job a-v1-mkmlizer completed after 59.8s with status: succeeded
    60 Pipeline stage MKMLizer finished in 60.00s`;
  expect(outline(timelineOf('a-v1', write(script)))).toEqual(['deploy: MKMLizer 60']);
});

test('a status makes no submission of a word that nothing else has named', () => {
  const text = 'Creating inference service blend-a\nblend_a status is now failed\ncache status is now warm\n';
  const timelines = [...timelinesIn(batchOf(text)).values()];
  expect(timelines.map(({ submission }) => [submission.key, submission.status])).toEqual([
    ['blend-a', 'failed'],
  ]);
});

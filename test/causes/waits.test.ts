import { readFileSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { groupBy } from '../../src/core/model/collections.js';
import { originOfPod } from '../../src/core/model/pods.js';
import { Batcher } from '../../src/core/read/batcher.js';
import { PodReader } from '../../src/core/read/pod-reader.js';
import { factsOf } from '../../src/core/timeline/facts.js';
import { asPodLog, simulate } from '../../src/simulator/pipeline.js';
import { predictorOf as predictorIn } from '../../src/simulator/predictor.js';
import { spansOf } from '../../src/telemetry/run-spans.js';
import { WAIT_STEPS, wholeWait } from '../support/predictors.js';
import { batchOf, engine, START, timelinesIn } from '../support/read.js';

describe('a wait', () => {
  const timelines = timelinesIn(batchOf(readFileSync('examples/predictors.log', 'utf8')));
  test.each([
    [
      'northwind-lynx-8b-v3',
      [
        'ready/fetch_model 31.01',
        'ready/load_model 11.73412',
        'load_model/load_weights 10.52',
        'ready/init_engine 35.07',
        'init_engine/compile 23.61',
        'init_engine/capture_graphs 7',
      ],
    ],
    [
      'northwind-vole-13b-v1',
      ['ready/fetch_model 31.01', 'ready/load_weights 16.84', 'ready/capture_graphs 9.27'],
    ],
    ['northwind-marten-22b-v2', ['ready/fetch_model 31.01', 'ready/load_model 30.02']],
  ])('of %s has its steps, and no trouble', (key, steps) => {
    const { runs, findings } = timelines.get(key);
    expect(
      runs[0].stages[1].steps.slice(1).map((step) => `${step.parent}/${step.name} ${step.duration_s}`),
    ).toEqual(steps);
    expect(findings.filter(({ severity }) => severity !== 'info')).toEqual([]);
  });

  test('has its steps in the trace and in the facts', () => {
    const timeline = timelinesIn(wholeWait()).get('acme-v1');
    const { submission, runs } = timeline;
    const spans = spansOf({ traceId: 'a'.repeat(32), run: runs[0], submission, fromStage: 0 }, null);
    const ready = spans.find(({ name }) => name === 'ready');
    const inside = spans.filter(
      ({ parentId, start, end }) => parentId === ready.id && start >= ready.start && end <= ready.end,
    );
    expect(inside.map(({ name, start, end }) => [name, (end - start) / 1000])).toEqual(
      Object.entries(WAIT_STEPS),
    );
    expect(factsOf(timeline, 'step').slice(1)).toMatchObject(
      Object.entries(WAIT_STEPS).map(([name, duration_s]) => ({
        name,
        duration_s,
        details: { parent: 'ready', node: 'gpu-7' },
      })),
    );
  });

  test('is taken apart where the time went, and no part counts beside its whole', () => {
    expect(timelines.get('northwind-lynx-8b-v3').findings[0].text).toBe(
      'Deployed in 181 s: 35 s starting the engine, 32 s elsewhere in the wait for the service, 31 s fetching the model, ' +
        '31 s quantizing, 21 s downloading, 18 s elsewhere in MKMLizer and 12 s loading the model.',
    );
  });
});

test("the simulator's waits fail for many causes, and their steps fit inside the others", () => {
  const { lives } = simulate({ seed: 5, submissions: 100, atOnce: 0.01, start: START });
  const isStuck = ({ lines }) => lines.some(({ text }) => text.startsWith('Timeout'));
  // The time of submission seeds the choice of failure.
  const stuck = Array.from({ length: 16 }, (_, submittedAt) => ({ ...lives.find(isStuck), submittedAt }));
  const causes = [...stuck, lives[0]].map((life) => {
    const [batcher, { name, lines }] = [new Batcher(), predictorIn(life)];
    for (const [container, own] of groupBy(lines, (line) => line.container)) {
      const reader = new PodReader(`pod:${container}`, originOfPod({ name, container }), {
        ...engine,
        batcher,
      });
      own.forEach(({ notice, ...line }, index) =>
        notice ? reader.notice(notice, line.text, line.time, `${index}`) : reader.push(line, `${index}`),
      );
      reader.end(false);
    }
    const { failure, runs } = timelinesIn(batchOf(asPodLog(life.lines)), batcher.take()).get(life.model.key);
    const [wait, ...steps] = runs[0].stages[2].steps;
    expect(steps.filter(({ end }) => wait.end !== null && end > wait.end)).toEqual([]);
    return failure?.cause ?? steps.length;
  });
  expect(new Set(causes)).toEqual(
    new Set([
      'unschedulable',
      'image_pull',
      'model_not_found',
      'model_unsupported',
      'model_invalid',
      'context_too_long',
      8,
    ]),
  );
});

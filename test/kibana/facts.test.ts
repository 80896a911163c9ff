import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { FACT_KINDS } from '../../src/core/model/facts.js';
import { percentile } from '../../src/core/stats/percentiles.js';
import { factsOf } from '../../src/core/timeline/facts.js';
import { causeOf, MOST_REQUESTS_PER_CHECK } from '../../src/core/timeline/request-facts.js';
import { traceIdsOf } from '../../src/core/timeline/trace-ids.js';
import { factDocument } from '../../src/storage/elasticsearch/documents.js';
import { Indices } from '../../src/storage/elasticsearch/indices.js';
import { example, EXAMPLES } from '../support/expected.js';
import { batchOf, timelineOf, timelinesIn } from '../support/read.js';

const healthy = timelineOf('acme-otter-8b-4410-v2', example('healthy').text);
const documentsOf = (timeline, kind) =>
  factsOf(timeline, kind).map((fact) => factDocument(fact, timeline, '2026-03-01T00:00:00Z'));

test('every field of every fact is mapped, since an unmapped one is silently not indexed', () => {
  const indices = new Indices('p');
  const mappings = indices.fields;
  const unmapped = (document, properties, path = '') =>
    Object.entries(document).flatMap(([name, value]) => {
      const mapping = properties[name];
      if (mapping === undefined) return path + name;
      return mapping.properties && value !== null
        ? unmapped(value, mapping.properties, `${path}${name}.`)
        : [];
    });
  const texts = [...EXAMPLES.map(({ text }) => text), readFileSync('examples/shared-pod.log', 'utf8')];
  const timelines = [...timelinesIn(...texts.map((text) => batchOf(text))).values()];
  for (const kind of FACT_KINDS) {
    const documents = timelines.flatMap((timeline) => documentsOf(timeline, kind));
    expect(documents).not.toEqual([]);
    expect(documents.flatMap((each) => unmapped(each, mappings.get(indices.ofFact(kind))))).toEqual([]);
  }
});

test('a field has the same mapping in every kind of fact, since they share an index', () => {
  const indices = new Indices('p');
  const shared = new Map(indices.templates).get(indices.facts);
  for (const kind of FACT_KINDS) expect(shared).toMatchObject(indices.fields.get(indices.ofFact(kind)));
});

test("runs, stages and steps carry their run's trace id, and their place in the outline", () => {
  const [deploy, score] = traceIdsOf(healthy);
  const outline = ['run', 'stage', 'step']
    .flatMap((kind) => documentsOf(healthy, kind))
    .sort((a, b) => a.stagewatch.row - b.stagewatch.row)
    .map(({ stagewatch, trace }) => [stagewatch.name, stagewatch.depth, trace.id]);
  expect([...outline.slice(0, 7), outline.at(-1)]).toEqual([
    ['deploy', undefined, deploy],
    ['MKMLizer', undefined, deploy],
    ['job', 0, deploy],
    ['process', 1, deploy],
    ['download', 2, deploy],
    ['quantize', 2, deploy],
    ['MKMLTemplater', undefined, deploy],
    ['OfflineFamilyFriendlyScorer', undefined, score],
  ]);
});

test('a long check gives a bounded number of requests, with the same percentiles and extremes', () => {
  const latencies_s = Array.from({ length: 50_000 }, (_, at) => 1 + ((at * 7919) % 50_000) / 10_000);
  const facts = factsOf(
    { ...healthy, stress_checks: [{ ...healthy.stress_checks[0], requests: 50_000, latencies_s }] },
    'stress_request',
  );
  const kept = facts.map(({ duration_s }) => duration_s);

  expect(facts).toHaveLength(MOST_REQUESTS_PER_CHECK);
  expect(facts.reduce((sum, { details }) => sum + details.stands_for, 0)).toBe(50_000);
  for (const rank of [0, 50, 90, 99, 100])
    expect(percentile(kept, rank)).toBeCloseTo(percentile(latencies_s, rank), 3);
});

test.each([
  [null, 'no reason given'],
  ['', 'no reason given'],
  ['Read timed out. (read timeout=12)', 'timeout'],
  ['read tcp 127.0.0.1:40112->127.0.0.1:8080: read: connection reset by peer\n', 'connection lost'],
  ['dial tcp 127.0.0.1:8080: connect: connection refused', 'connection refused'],
  ['upstream connect error', 'unavailable'],
  ['CUDA out of memory', 'out of memory'],
  ['http://acme-timeout-v1.invalid/v1 said no', 'other'],
])('the cause of %j is %s', (reason, cause) => {
  expect(causeOf(reason)).toBe(cause);
});

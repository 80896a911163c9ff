// The part of queries.ts that runs beside the search server. Prints its figures as JSON.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { batchWith } from '../../src/core/model/observations.js';
import { percentile } from '../../src/core/stats/percentiles.js';
import { factsOf } from '../../src/core/timeline/facts.js';
import { reconcile } from '../../src/core/timeline/reconcile.js';
import { emptyRecord, withObservations } from '../../src/core/timeline/submission-record.js';
import { asPage, simulate } from '../../src/simulator/pipeline.js';
import { Random } from '../../src/simulator/random.js';
import { factDocument } from '../../src/storage/elasticsearch/documents.js';
import { ElasticsearchStore } from '../../src/storage/elasticsearch/store.js';
import { openDatabase } from '../../src/storage/sqlite/database.js';
import { SqliteStore } from '../../src/storage/sqlite/store.js';
import { toStored } from '../../src/storage/stored-names.js';
import { batchOf } from '../support/read.js';
import { startService } from '../support/service.js';
import { peakMegabytes } from './measuring.js';

const SIZES = [6500, 65_000];
const [PATTERNS, TIMELINES, STAGE_ROUNDS, FLEET_ROUNDS] = [250, 400, 5, 3];
const random = new Random(1);

const patterns = simulate({
  seed: 1,
  submissions: PATTERNS,
  atOnce: 2,
  start: Date.UTC(2025, 0, 1),
}).lives.map((life) => {
  const { observations } = batchOf(asPage(life, Infinity, true));
  const { key } = observations.find(({ type }) => type === 'header');
  return JSON.stringify(observations.filter((observation) => observation.key === key));
});

const dayOf = (number) =>
  new Date(Date.UTC(2025, 0, 1 + Math.floor(number / PATTERNS))).toISOString().slice(0, 10);

/** A simulated submission under another name, with durations of its own. Each round of the patterns is a day later. */
function observationsOf(number) {
  const observations = JSON.parse(patterns[number % PATTERNS].replaceAll(dayOf(0), dayOf(number)));
  for (const observation of observations) {
    observation.key = `bench-v${number}`;
    for (const stage of observation.stages ?? [])
      stage.duration_s &&= Number((stage.duration_s * random.between(0.8, 1.25)).toFixed(2));
  }
  return observations;
}

const folder = mkdtempSync(join(tmpdir(), 'stagewatch-bench-'));
const url = process.env.ELASTICSEARCH_URL;

function embedded() {
  const store = new SqliteStore(openDatabase(join(folder, 'stagewatch.db')));
  return {
    name: 'Embedded',
    store,
    args: [],
    add: (numbers) => store.write(batchWith({ observations: numbers.flatMap(observationsOf) })),
  };
}

/** Only the indices that these queries read are filled, which takes a quarter of the time. */
function remote() {
  const store = new ElasticsearchStore({ url, indexPrefix: 'bench' });
  const linesOf = (number) => {
    const record = withObservations(emptyRecord(`bench-v${number}`), observationsOf(number));
    const timeline = reconcile(record);
    const facts = (kind) =>
      factsOf(timeline, kind).map((fact) => [
        `${kind}s`,
        fact.id,
        factDocument(fact, timeline, new Date().toISOString()),
      ]);
    return [
      ['dossiers', record.key, { key: record.key, dossier: toStored(record) }],
      ...facts('submission'),
      ...facts('stage'),
    ]
      .map(
        ([index, _id, document]) =>
          `${JSON.stringify({ index: { _index: `bench-${index}`, _id } })}\n${JSON.stringify(document)}\n`,
      )
      .join('');
  };
  const add = async (numbers) => {
    const options = {
      method: 'POST',
      headers: { 'content-type': 'application/x-ndjson' },
      body: numbers.map(linesOf).join(''),
    };
    if ((await (await fetch(`${url}/_bulk?filter_path=errors`, options)).json()).errors !== false)
      throw new Error('The server refused a document.');
  };
  return { name: 'OpenSearch', store, args: ['--elasticsearch', url, '--index-prefix', 'bench'], add };
}

async function msOf(address) {
  const began = performance.now();
  const response = await fetch(address);
  await response.arrayBuffer();
  if (!response.ok) throw new Error(`${address} answered ${response.status}.`);
  return performance.now() - began;
}

async function measure(args, size) {
  const service = await startService(['--read-only', '--data-dir', folder, ...args]);
  const series = async (count, pathOf) => {
    const times = [];
    for (let at = 0; at < count; at++) times.push(await msOf(service.url + pathOf(at)));
    return times;
  };
  try {
    const timelines = await series(
      TIMELINES,
      () => `/api/v1/submissions/bench-v${Math.floor(random.between(0, size))}/timeline`,
    );
    // Each asks for another period that holds everything, so that no cache answers.
    const stages = await series(STAGE_ROUNDS, (at) => `/api/v1/stages?since=${2001 + at}-01-01`);
    const incidents = await series(FLEET_ROUNDS, () => '/api/v1/incidents');
    const report = await series(
      FLEET_ROUNDS,
      () => `/api/v1/report?since=${dayOf(size - 7 * PATTERNS)}&until=${dayOf(size)}`,
    );
    const peer = await series(TIMELINES, () => '/healthz');
    return {
      first: timelines[0],
      timeline: percentile(timelines, 95),
      stages: percentile(stages, 50),
      incidents: percentile(incidents, 50),
      report: percentile(report, 50),
      peer: percentile(peer, 95),
      peak: peakMegabytes(service.child),
    };
  } finally {
    await service.child.end();
  }
}

const rows = [];
try {
  for (const { name, store, args, add } of [embedded(), ...(url ? [remote()] : [])]) {
    await store.prepare();
    let filled = 0;
    for (const size of SIZES) {
      for (; filled < size; filled += 500) await add(Array.from({ length: 500 }, (_, at) => filled + at));
      await store.refresh();
      rows.push({ store: name, size, ...(await measure(args, size)) });
    }
    await store.close();
  }
} finally {
  rmSync(folder, { recursive: true });
}
console.log(JSON.stringify(rows));

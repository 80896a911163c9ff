import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { markdownTable } from '../../scripts/markdown.js';
import { CORPUS_BYTES, firstBytes, simulatedPod, somePages, USUAL_PAGES } from './corpora.js';
import { besideServers, inFolder, megabytes, ratio, seconds, timedCommand, written } from './measuring.js';

const SHIPPED_PAGES = 2000;
const ROWS_PER_COMMIT = 10_000;

/** Seconds that it takes to insert a store's events, ready made, into an empty table with the same indexes. */
function bareInserts(store, copy) {
  const [from, to] = [new Sqlite(store), new Sqlite(copy)];
  to.pragma('journal_mode = WAL');
  to.pragma('synchronous = FULL');
  const schema = from.prepare("SELECT sql FROM sqlite_schema WHERE tbl_name = 'events' AND sql IS NOT NULL");
  to.exec(schema.pluck().all().join(';'));
  const select = from.prepare(`SELECT * FROM events ORDER BY rowid LIMIT ${ROWS_PER_COMMIT} OFFSET ?`).raw();
  const insert = to.prepare(`INSERT INTO events VALUES (${select.columns().map(() => '?')})`);
  const insertAll = to.transaction((rows) => rows.forEach((row) => insert.run(...row)));
  let ms = 0;
  for (let done = 0, rows; (rows = select.all(done)).length > 0; done += rows.length) {
    const began = performance.now();
    insertAll(rows);
    ms += performance.now() - began;
  }
  for (const database of [from, to]) database.close();
  return ms / 1000;
}

function measured(folder, pieces) {
  const [corpus, data] = [written(join(folder, 'corpus.log'), pieces), join(folder, 'data')];
  const parse = timedCommand('parse', corpus);
  const ingest = timedCommand('ingest', corpus, '--data-dir', data);
  const store = join(data, 'stagewatch.db');
  const [size, stored] = [corpus, store].map((path) => statSync(path).size / 1e6);
  const inserts = bareInserts(store, join(data, 'bare.db'));
  rmSync(data, { recursive: true });
  return { size, stored, parse, ingest, inserts };
}

function embeddedTables(folder) {
  const corpora = [
    [process.env.SAMPLES ? 'Real pages' : 'Simulated pages', (share) => somePages(USUAL_PAGES * share)],
    ['A simulated pod', (share) => firstBytes(simulatedPod(), CORPUS_BYTES * share)],
  ].map(([name, piecesOf]) => [name, measured(folder, piecesOf(0.1)), measured(folder, piecesOf(1))]);
  return {
    speed: markdownTable([
      ['Corpus', 'Size', '`ingest`', '`parse`', 'Bare inserts', 'Ratio to their sum', 'Store'],
      ...corpora.map(([name, , { size, stored, parse, ingest, inserts }]) => [
        name,
        megabytes(size),
        ...[ingest.wall, parse.wall, inserts].map(seconds),
        ratio(ingest.wall, parse.wall + inserts),
        megabytes(stored),
      ]),
    ]),
    growth: markdownTable([
      ['Corpus', 'Command', 'Sizes', 'Times', 'Ratio', 'Peak memory', 'Ratio'],
      ...corpora.flatMap(([name, tenth, whole]) =>
        ['parse', 'ingest'].map((command) => {
          const [small, large] = [tenth[command], whole[command]];
          return [
            name,
            `\`${command}\``,
            `${megabytes(tenth.size)}, ${megabytes(whole.size)}`,
            `${seconds(small.wall)}, ${seconds(large.wall)}`,
            ratio(large.wall, small.wall),
            `${megabytes(small.megabytes)}, ${megabytes(large.megabytes)}`,
            ratio(large.megabytes, small.megabytes),
          ];
        }),
      ),
    ]),
  };
}

function shippersTable() {
  const { peer, own } = besideServers('with-opensearch', 'ingest-load.ts', String(SHIPPED_PAGES));
  return markdownTable([
    ['Shipper', 'Time', 'Ratio', 'Documents', 'Indices'],
    ...[
      ['rsyslog', peer],
      ['`ingest`', own],
    ].map(([name, { wall, documents, bytes }]) => [
      name,
      seconds(wall),
      ratio(wall, peer.wall),
      documents.toLocaleString('en'),
      megabytes(bytes / 1e6),
    ]),
  ]);
}

export async function ingestSection() {
  const { speed, growth } = await inFolder(embeddedTables);
  return `## Ingesting

### Into the embedded store

Whole processes, one run each. The bare inserts are the same events, ready made, into the same table and indexes, with a commit every ${ROWS_PER_COMMIT.toLocaleString('en')}.
\`ingest\` also reconciles and stores each submission's timeline. One thread reads while another writes.

${speed}

The aim is a ratio of 1.3. The reading thread sets the pace, with two thirds of the work: it reads every page, where \`parse\` shares them
between two threads, and it also draws up each run's sightings and each event's row.

### Into OpenSearch

${SHIPPED_PAGES.toLocaleString('en')} pages, until all can be searched, after each shipper has warmed the server with a quarter as many. The server shares the same cores.
The peer is rsyslog with mmnormalize and \`test/rigs/rsyslog.conf\`, which stores a document for each line. \`ingest\` stores events, timelines and the dashboards' facts.
Sizes are taken after a merge to one segment.

${shippersTable()}

The aim is a ratio below 1. Two thirds of the processor's time is the server's, where a document of ours costs about twice what one of rsyslog's does: it has
more fields, and its id is looked up so that a second import changes nothing. On a new store, eleven indices are also refreshed every second.

### Ten times the corpus

${growth}

The aims are 11 times the time, and 1.2 times the memory. Memory rises over the first 20 MB or so, as each thread's heap grows to its working size, and is level
from there on. A tenth of these corpora ends before that.
`;
}

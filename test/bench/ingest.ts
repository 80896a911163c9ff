import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { markdownTable } from '../../scripts/markdown.js';
import { CORPUS_BYTES, firstBytes, simulatedPod, somePages, USUAL_PAGES } from './corpora.js';
import {
  besideServers,
  inFolder,
  megabytes,
  ratio,
  seconds,
  takingTurns,
  timedCommand,
  written,
} from './measuring.js';

const SHIPPED_PAGES = 2000;
const ROUNDS = 3;
const ROWS_PER_COMMIT = 10_000;

/** Seconds that it takes to insert a store's events, ready made, into an empty table with the same indexes. */
function bareInserts(store, copy) {
  const [from, to] = [new Sqlite(store), new Sqlite(copy)];
  to.pragma('journal_mode = WAL');
  to.pragma('synchronous = FULL');
  to.pragma('wal_autocheckpoint = 10000');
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

function timedIngest(corpus, data) {
  rmSync(data, { recursive: true, force: true });
  return timedCommand('ingest', corpus, '--data-dir', data);
}

function embeddedTable(folder) {
  const corpora = [
    [process.env.SAMPLES ? 'Real pages' : 'Simulated pages', somePages(USUAL_PAGES)],
    ['A simulated pod', firstBytes(simulatedPod(), CORPUS_BYTES)],
  ];
  const rows = corpora.map(([name, pieces]) => {
    const [corpus, data] = [written(join(folder, 'corpus.log'), pieces), join(folder, 'data')];
    const store = join(data, 'stagewatch.db');
    const [ingest, parse, inserts] = takingTurns(ROUNDS, [
      () => timedIngest(corpus, data),
      () => timedCommand('parse', corpus),
      () => ({ wall: bareInserts(store, join(data, 'bare.db')) }),
    ]).map(({ wall }) => wall);
    return [
      name,
      megabytes(statSync(corpus).size / 1e6),
      ...[ingest, parse, inserts].map(seconds),
      ratio(ingest, parse + inserts),
      megabytes(statSync(store).size / 1e6),
    ];
  });
  return markdownTable([
    ['Corpus', 'Size', '`ingest`', '`parse`', 'Bare inserts', 'Ratio to their sum', 'Store'],
    ...rows,
  ]);
}

function growthTable(folder) {
  const [usual, tenfold] = [1, 10].map((times) => {
    const corpus = written(join(folder, 'corpus.log'), somePages(USUAL_PAGES * times));
    const [parse, ingest] = takingTurns(times === 1 ? ROUNDS : 1, [
      () => timedCommand('parse', corpus),
      () => timedIngest(corpus, join(folder, 'data')),
    ]);
    return { size: statSync(corpus).size / 1e6, parse, ingest };
  });
  const rows = ['parse', 'ingest'].map((command) => {
    const [small, large] = [usual[command], tenfold[command]];
    return [
      `\`${command}\``,
      `${megabytes(usual.size)}, ${megabytes(tenfold.size)}`,
      `${seconds(small.wall)}, ${seconds(large.wall)}`,
      ratio(large.wall, small.wall),
      `${megabytes(small.megabytes)}, ${megabytes(large.megabytes)}`,
      ratio(large.megabytes, small.megabytes),
    ];
  });
  return markdownTable([['Command', 'Pages', 'Times', 'Ratio', 'Peak memory', 'Ratio'], ...rows]);
}

function shippersTable() {
  const { peer, own } = besideServers(
    'with-opensearch',
    'ingest-load.ts',
    String(SHIPPED_PAGES),
    String(ROUNDS),
  );
  return markdownTable([
    ['Shipper', 'Time', 'Ratio', 'Its CPU', "The server's CPU", 'Documents', 'Indices'],
    ...[
      ['rsyslog', peer],
      ['`ingest`', own],
    ].map(([name, { wall, cpu, serverCpu, documents, bytes }]) => [
      name,
      seconds(wall),
      ratio(wall, peer.wall),
      seconds(cpu),
      seconds(serverCpu),
      documents.toLocaleString('en'),
      megabytes(bytes / 1e6),
    ]),
  ]);
}

export async function ingestSection() {
  return `## Ingesting

### Into the embedded store

Whole processes, taking turns; the median of ${ROUNDS} rounds. The bare inserts are the same events, ready made, into the same table and indexes, with a commit every ${ROWS_PER_COMMIT.toLocaleString('en')}.
\`ingest\` also reconciles and stores each submission's timeline. One thread reads while another writes.

${await inFolder(embeddedTable)}

The aim is a ratio of at most 1.3.

### Into OpenSearch

${SHIPPED_PAGES.toLocaleString('en')} pages, into new indices, until all can be searched; the median of ${ROUNDS} rounds in turn, after each shipper has warmed the server with a quarter as many. The server shares the same cores.
The peer is rsyslog with mmnormalize and \`test/rigs/rsyslog.conf\`, which stores a document for each line. \`ingest\` stores events, timelines and the dashboards' facts.
Sizes are taken after a merge to one segment.

${shippersTable()}

The aim is a ratio below 1, and \`ingest\` misses it. A shipper and the server keep both cores nearly full, so the sum of their CPU times decides. The server spends less on our documents,
but \`ingest\` itself spends more than rsyslog: it also masks secrets, folds runs, and makes timelines and facts.
`;
}

export async function growthSection() {
  return `## Ten times the corpus

Whole processes on the embedded store: the median of ${ROUNDS} runs, and one run of the larger. The aims are at most 11 times the time, and 1.2 times the memory.

${await inFolder(growthTable)}

As the indexes grow, a commit touches more of their pages: \`ingest\` writes 3.5 bytes for each that it stores at first, and 5 to 6 from then on.
`;
}

// Usage: with-opensearch run-ts.js sizing.ts. Prints the disk that a line and a submission take in each store.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { markdownTable } from '../../scripts/markdown.js';
import { asPodLog, simulate } from '../../src/simulator/pipeline.js';
import { search, SEARCH_URL, uniqueName } from '../support/rig.js';
import { inFolder, timedCommand, written } from './measuring.js';

const SUBMISSIONS = 1000;

function inEmbeddedStore(corpus, folder) {
  timedCommand('ingest', corpus, '--data-dir', folder);
  const database = new Sqlite(join(folder, 'stagewatch.db'), { readonly: true });
  const ofEvents = `SELECT sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name) WHERE tbl_name = 'events'`;
  const events = database.prepare(ofEvents).pluck().get();
  database.close();
  return [events, statSync(database.name).size - events];
}

/** Segments as they are after an import, with no forced merge. */
async function inSearchServer(corpus) {
  const prefix = uniqueName();
  timedCommand('ingest', corpus, '--elasticsearch', SEARCH_URL, '--index-prefix', prefix);
  const segments = await search('GET', `/_cat/segments/${prefix}-*?format=json&bytes=b`);
  const bytesOf = (isOfEvents) =>
    segments
      .filter(({ index }) => index.includes('-events-') === isOfEvents)
      .reduce((sum, { size }) => sum + Number(size), 0);
  const indices = await search('GET', `/_cat/indices/${prefix}-*?format=json`);
  await search('DELETE', `/${indices.map(({ index }) => index).join()}`);
  return [bytesOf(true), bytesOf(false)];
}

/** What counts against `journal_limit_mb` while the server is down, and the journal's file. */
async function inJournal(corpus, folder) {
  const down = createServer((_, response) => response.writeHead(503).end()).listen(0, '127.0.0.1');
  await once(down, 'listening');
  const flags = [
    '--elasticsearch',
    `http://127.0.0.1:${down.address().port}`,
    '--data-dir',
    folder,
    '--port',
    '0',
  ];
  const service = spawn(process.execPath, ['bin/stagewatch.js', 'serve', corpus, ...flags]);
  const exit = once(service, 'exit');
  let [said, status] = ['', null];
  let before;
  service.stderr.on('data', (text) => (said += text));
  do {
    await sleep(10_000);
    const answer = await fetch(`${/Listening on (http:\/\/[\d.:]+\d)/.exec(said)[1]}/api/v1/status`);
    [before, status] = [status, await answer.json()];
  } while (status.lines !== before?.lines);
  service.kill();
  await exit;
  down.close();
  return [status.journal.backlog_bytes, statSync(join(folder, 'journal-stagewatch.db')).size];
}

await inFolder(async (folder) => {
  const { log } = simulate({ seed: 1, submissions: SUBMISSIONS, atOnce: 2, start: Date.UTC(2025, 0, 1) });
  const corpus = written(join(folder, 'pod.log'), [asPodLog(log)]);
  const lines = readFileSync(corpus, 'utf8').split('\n').length - 1;
  const perLine = (bytes) => `${(bytes / lines).toFixed(0)} bytes`;
  const row = (name, [events, rest]) => [
    name,
    perLine(events),
    `${(rest / SUBMISSIONS / 1000).toFixed(0)} kB`,
  ];
  const [backlog, file] = await inJournal(corpus, join(folder, 'journal'));
  console.log(`${SUBMISSIONS} submissions, ${lines} lines of ${perLine(statSync(corpus).size)}.\n`);
  console.log(
    markdownTable([
      ['Where', 'For each line', 'And for each submission'],
      row('The embedded store', inEmbeddedStore(corpus, join(folder, 'embedded'))),
      row('OpenSearch, one copy', await inSearchServer(corpus)),
      ['The backlog, in an outage', perLine(backlog), ''],
      ["The journal's file, in an outage", perLine(file), ''],
    ]),
  );
});

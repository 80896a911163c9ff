// Usage: with-opensearch run-ts.js ingest-load.ts PAGES ROUNDS. Prints what rsyslog and `ingest` each take to ship them, as JSON.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { somePages } from './corpora.js';
import { cpuSeconds, inFolder, RULEBASE, timedCommand, written } from './measuring.js';

const SERVER = process.env.ELASTICSEARCH_URL;
const TIMEOUT_MS = 300_000;

async function ask(method, path) {
  // A kept connection would be dropped while this process waits for `ingest`.
  const response = await fetch(`${SERVER}/${path}`, { method, headers: { connection: 'close' } });
  if (!response.ok)
    throw new Error(`${method} ${path} answered ${response.status}: ${await response.text()}`);
  return response.json();
}

async function statsOf(prefix) {
  return (await ask('GET', `${prefix}-*/_stats/indexing,docs`))._all.primaries;
}

/** rsyslog follows its file for ever, so it is done when the server has every line. */
async function rsyslog(corpus, prefix, folder) {
  const lines = readFileSync(corpus, 'utf8').split('\n').filter(Boolean).length;
  const [work, errors] = [join(folder, prefix), join(folder, `${prefix}.errors`)];
  mkdirSync(work);
  const began = performance.now();
  const daemon = spawn('/usr/sbin/rsyslogd', ['-n', '-iNONE', '-f', resolve('test/rigs/rsyslog.conf')], {
    env: {
      CORPUS: corpus,
      RULEBASE: resolve(RULEBASE),
      PORT: new URL(SERVER).port,
      INDEX: `${prefix}-lines`,
      WORK_FOLDER: work,
      ERROR_FILE: errors,
    },
    stdio: 'ignore',
  });
  const exit = once(daemon, 'exit');
  try {
    while (((await statsOf(prefix)).indexing?.index_total ?? 0) < lines) {
      if (existsSync(errors))
        throw new Error(`rsyslog was refused: ${readFileSync(errors, 'utf8').slice(-500)}`);
      if (daemon.exitCode !== null || performance.now() - began > TIMEOUT_MS)
        throw new Error('rsyslog did not ship every line.');
      await sleep(200);
    }
    await ask('POST', `${prefix}-*/_refresh`);
    return { wall: (performance.now() - began) / 1000, cpu: cpuSeconds(daemon) };
  } finally {
    daemon.kill();
    await exit;
  }
}

function ingest(corpus, prefix) {
  return timedCommand('ingest', corpus, '--elasticsearch', SERVER, '--index-prefix', prefix);
}

async function shipped(ship, corpus, prefix, folder) {
  const server = { pid: process.env.OPENSEARCH_PID };
  const before = cpuSeconds(server);
  const { wall, cpu } = await ship(corpus, prefix, folder);
  const serverCpu = cpuSeconds(server) - before;
  for (const step of ['_forcemerge?max_num_segments=1', '_flush', '_refresh'])
    await ask('POST', `${prefix}-*/${step}`);
  // The size in the statistics lags behind a merge.
  const segments = await ask('GET', `_cat/segments/${prefix}-*?format=json&bytes=b`);
  const bytes = segments.reduce((sum, { size }) => sum + Number(size), 0);
  return { wall, cpu, serverCpu, documents: (await statsOf(prefix)).docs.count, bytes };
}

await inFolder(async (folder) => {
  const [pages, rounds] = process.argv.slice(2).map(Number);
  const warmUp = written(join(folder, 'warm-up.log'), somePages(pages / 4));
  const corpus = written(join(folder, 'corpus.log'), somePages(pages));
  await shipped(rsyslog, warmUp, 'warmpeer', folder);
  await shipped(ingest, warmUp, 'warmown', folder);
  const [peer, own] = [[], []];
  for (let round = 0; round < rounds; round++) {
    peer.push(await shipped(rsyslog, corpus, `peer${round}`, folder));
    own.push(await shipped(ingest, corpus, `own${round}`, folder));
  }
  const middle = (runs) => runs.sort((a, b) => a.wall - b.wall)[rounds >> 1];
  console.log(JSON.stringify({ peer: middle(peer), own: middle(own) }));
});

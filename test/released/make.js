// Usage: test/rigs/with-opensearch node test/released/make.js CHECKOUT FOLDER
// Freezes what a built checkout of a release stores into FOLDER. Without ELASTICSEARCH_URL it freezes only SQLite.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import Sqlite from 'better-sqlite3';
import { freezeDatabase, freezeIndices } from './freezing.js';
import {
  environmentAt,
  FOLLOWED,
  halvesOf,
  holdingsOf,
  REOPENED_AT,
  STOPPED_AT,
  writeLog,
} from './scenario.js';

const [checkout, frozen] = process.argv.slice(2);
const bin = join(checkout, 'bin/stagewatch.js');
const example = (name) => join(checkout, 'examples', name);
const PREFIX = 'test-frozen';

function cutAfter(text, words) {
  const lines = text.split(/(?<=\n)/);
  const at = lines.findIndex((line) => line.includes(words)) + 1;
  return [lines.slice(0, at), lines.slice(at)];
}

// Three submissions at once, with times and no tags.
const shared = readFileSync(example('shared-pod.log'), 'utf8')
  .replace(/^\[pod\/(?!pipeline).*\n/gm, '')
  .replace(/^\[.*?\] /gm, '');
const logs = {
  'checking.log': cutAfter(shared, '06:03:30.4'),
  // The third of these has begun a stage, and no line has named it yet.
  'converting.log': cutAfter(shared.replace(/[-_]v\d/g, '$&0').replace('00.000', '00.001'), '06:00:09.1'),
  pushed: cutAfter(readFileSync(example('healthy.txt'), 'utf8').split('Resubmit model\n\n')[1], 'quantizing'),
};
mkdirSync(frozen, { recursive: true });
writeFileSync(join(frozen, 'logs.json'), `${JSON.stringify(logs, null, 2)}\n`);

const failing = (key) =>
  `Running pipeline stage MKMLizer\nStarting job with name ${key}-mkmlizer\nJob ${key}-mkmlizer completed after 9.0s with status: failed\n`;

async function until(isSo) {
  for (let tries = 0; !(await isSo()); await sleep(100)) if (++tries > 600) throw new Error(`Never: ${isSo}`);
}

async function freeze(name, searchUrl) {
  const folder = mkdtempSync(join(tmpdir(), 'stagewatch-'));
  const journal = join(folder, searchUrl ? `journal-${PREFIX}.db` : 'stagewatch.db');
  const count = (rows) => {
    const database = new Sqlite(journal);
    const found = database.prepare(`SELECT count(*) FROM ${rows}`).pluck().get();
    database.close();
    return found;
  };

  // One server stands for the webhook, a model and a search server that is down.
  let [heard, isHookUp] = [[], true];
  const server = createServer(async (request, response) => {
    if (request.url === '/v1/completions') return response.end('{"choices":[{"text":"Hello"}]}');
    if (request.url !== '/hook' || !isHookUp) return response.writeHead(503).end();
    heard.push(await json(request));
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const mock = `http://127.0.0.1:${server.address().port}`;

  let env = { ...process.env, ...environmentAt(STOPPED_AT) };
  const store = (url) => [
    '--data-dir',
    folder,
    ...(searchUrl ? ['--elasticsearch', url, '--index-prefix', PREFIX] : []),
  ];
  const run = (...args) =>
    promisify(execFile)(process.execPath, [bin, ...args, ...store(searchUrl)], { env });
  const serve = async (storeUrl) => {
    const paths = FOLLOWED.map((log) => join(folder, log));
    const args = [
      bin,
      'serve',
      '--port',
      '0',
      '--alert-webhook',
      `${mock}/hook`,
      ...store(storeUrl),
      ...paths,
    ];
    const child = spawn(process.execPath, args, { env });
    process.on('exit', () => child.kill('SIGKILL'));
    let log = '';
    child.stderr.on('data', (text) => (log += text));
    await until(() => log.includes('Listening on'));
    const api = `${/Listening on (http:[/\d.:]+\d)/.exec(log)[1]}/api/v1`;
    return {
      get: async (route) => (await fetch(`${api}/${route}`)).json(),
      push: (stream, body) => fetch(`${api}/logs?stream=${stream}`, { method: 'POST', body }),
      stop: () => child.kill() && once(child, 'close'),
    };
  };

  await run('ingest', example('unfinished-profile.txt'), example('no-responses.json'));
  await run('stress', `${mock}/v1/completions`, '--model', 'otter', '--submission', 'probed_v1');
  await run('alerts', 'silence', '--submission', 'silenced-v1', '--for', '1d');
  for (const log of FOLLOWED) writeLog(join(folder, log), halvesOf(frozen, log)[0], STOPPED_AT);

  let service = await serve(searchUrl);
  await service.push('pipeline', halvesOf(frozen, 'pushed')[0]);
  await service.push('silenced', failing('silenced-v1'));
  await service.push('delivered', failing('delivered-v1'));
  await until(() => heard.length >= 2 && count('deliveries') === 1 && count('outbox') === 0);
  isHookUp = false;
  await service.push('undelivered', failing('undelivered-v1'));
  await until(() => count('deliveries') === 2 && count('outbox') === 0);
  await service.stop();

  service = await serve(mock);
  await service.push('unshipped', failing('unshipped-v1'));
  await until(() => count('deliveries') === 3);
  await service.stop();
  freezeDatabase(journal, join(frozen, `${name}.sql`), folder);
  if (searchUrl) await freezeIndices(searchUrl, PREFIX, join(frozen, `${name}.ndjson`), folder);

  // The release now carries on itself, which shows what a later version must come to.
  const sent = () => heard.map(({ state, rule, submission }) => `${state} ${rule} ${submission}`).sort();
  const sentBefore = sent();
  [heard, isHookUp, env] = [[], true, { ...process.env, ...environmentAt(REOPENED_AT) }];
  for (const log of FOLLOWED) writeLog(join(folder, log), halvesOf(frozen, log).join(''), REOPENED_AT);
  service = await serve(searchUrl);
  await service.push('pipeline', halvesOf(frozen, 'pushed')[1]);
  await sleep(6000);
  await until(() => count('outbox') + count('reviews') === 0 && count('deliveries') === 1);
  const holdings = await holdingsOf(
    async (route) => (await service.get(route === 'silences' ? route : `${route}?limit=1000`)).items,
    (key) => service.get(`submissions/${key}/timeline`),
  );
  await service.stop();
  const expected = { sentBefore, sentAfter: sent(), holdings };
  writeFileSync(join(frozen, `${name}.expected.json`), `${JSON.stringify(expected, null, 2)}\n`);
  server.close();
  rmSync(folder, { recursive: true });
}

await freeze('sqlite');
if (process.env.ELASTICSEARCH_URL) await freeze('elasticsearch', process.env.ELASTICSEARCH_URL);

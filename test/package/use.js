// Run by ./check in a folder where the package is installed.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { readLog } from 'stagewatch';

const [BIN, HOME, ID] = ['node_modules/.bin/stagewatch', 'node_modules/stagewatch', 'acme-otter-8b_4410_v2'];
const run = async (...args) => (await promisify(execFile)(BIN, args)).stdout;

const held = readdirSync(HOME).filter((name) => name !== 'node_modules');
assert.deepEqual(held.sort(), [
  'LICENSE',
  'README.md',
  'bin',
  'dashboards',
  'dist',
  'examples',
  'lib',
  'package.json',
]);

await run('ingest', `${HOME}/examples`);
const stored = JSON.parse(await run('timeline', ID, '--json'));
const [read] = readLog(readFileSync(`${HOME}/examples/healthy.txt`)).timelines;
assert.ok(stored.time_to_deploy_s > 0);
assert.deepEqual(read.runs, stored.runs);

// Stands in for Kibana, and for an inference service.
const imported = [];
const mock = createServer(async (request, response) => {
  const objects =
    (await text(request)).match(/^\{.*"attributes".*\}/gm)?.map((line) => JSON.parse(line)) ?? [];
  imported.push(...objects);
  response.setHeader('content-type', 'application/json');
  response.end(
    JSON.stringify({
      success: true,
      successCount: objects.length,
      successResults: objects,
      choices: [{ text: 'hello' }],
    }),
  );
});
await once(mock.listen(0, '127.0.0.1'), 'listening');
const mockUrl = `http://127.0.0.1:${mock.address().port}`;
await run('kibana', 'install', '--url', mockUrl);
assert.equal(imported.filter(({ type }) => type === 'dashboard').length, 4);
assert.match(await run('stress', `${mockUrl}/v1/completions`), /0 failed requests/);
mock.close();

const service = spawn(BIN, ['serve', '--port', '0']);
try {
  let [log, url] = ['', undefined];
  for await (const chunk of service.stderr.iterator({ destroyOnReturn: false }))
    if ((url = /Listening on (http:[\d/.:]*\d)/.exec((log += chunk))?.[1])) break;
  assert.ok(url, log);
  const page = await (await fetch(url)).text();
  const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], url));
  assert.deepEqual([script.status, (await script.text()).length > 10_000], [200, true]);
  assert.deepEqual(
    (await (await fetch(`${url}/api/v1/submissions/${ID}/timeline`)).json()).runs,
    stored.runs,
  );
  assert.equal(
    (
      await fetch(`${url}/v1/logs`, {
        method: 'POST',
        body: '{}',
        headers: { 'content-type': 'application/json' },
      })
    ).status,
    200,
  );
} finally {
  service.kill();
}

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll } from '@jest/globals';

export const BIN = resolve('bin/stagewatch.js');

const folders = [];
const children = new Set();

afterAll(() => {
  for (const child of children) child.kill('SIGKILL');
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});

export function temporaryFolder() {
  folders.push(mkdtempSync(join(tmpdir(), 'stagewatch-test-')));
  return folders.at(-1);
}

function start(args, env, uid) {
  const inherited = Object.entries(process.env).filter(([name]) => !/^STAGEWATCH_|_COLOR$/.test(name));
  const child = spawn(process.execPath, [BIN, ...args], {
    env: { ...Object.fromEntries(inherited), ...env },
    uid,
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  child.stdin.on('error', () => {});
  children.add(child);
  const exited = once(child, 'close').then(([code]) => {
    children.delete(child);
    return code;
  });
  return { child, output, exited };
}

/** Runs the built command to its end. */
export async function stagewatch(args, { input = '', env = {}, uid } = {}) {
  const { child, output, exited } = start(args, env, uid);
  child.stdin.end(input);
  const code = await exited;
  return { code, ...output };
}

/** The JSON that a command prints, which must succeed. */
export async function ask(args, options) {
  const { code, stdout, stderr } = await stagewatch([...args, '--json'], options);
  if (code !== 0) throw new Error(`stagewatch ${args.join(' ')} exited with ${code}: ${stderr}`);
  const isLines = args[0] === 'events' || args[0] === 'parse';
  return isLines
    ? stdout
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line))
    : JSON.parse(stdout);
}

/** Starts the service on a free port. */
export async function serve(args, { env = {}, command = 'serve', uid } = {}) {
  const { child, output, exited } = start([command, '--port', '0', ...args], env, uid);
  const url = await eventually(() => {
    const found = /Listening on (http:\/\/[\d.]+:\d+)/.exec(output.stderr)?.[1];
    if (found === undefined) throw new Error(`The service has not started: ${output.stderr}`);
    return found;
  });
  const get = async (path) => {
    const response = await fetch(url + path);
    return { status: response.status, body: await response.json() };
  };
  const found = async (path) => {
    const { status, body } = await get(path);
    if (status !== 200) throw new Error(`${path} answered ${status}: ${body.message}\n${output.stderr}`);
    return body;
  };
  return {
    url,
    child,
    output,
    get,
    async send(method, path, body, headers = {}) {
      const response = await fetch(url + path, { method, body, headers });
      return {
        status: response.status,
        headers: response.headers,
        body: await response.json().catch(() => null),
      };
    },
    push(stream, body, headers) {
      return this.send('POST', `/api/v1/logs?${new URLSearchParams({ stream })}`, body, headers);
    },
    timeline: (id) => found(`/api/v1/submissions/${id}/timeline`),
    async all(route, parameters = {}) {
      const items = [];
      for (let cursor = {}; cursor !== null;) {
        const page = await found(
          `/api/v1/${route}?${new URLSearchParams({ limit: '1000', ...parameters, ...cursor })}`,
        );
        items.push(...page.items);
        cursor = page.next === null ? null : { cursor: page.next };
      }
      return items;
    },
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return exited;
    },
  };
}

/** Tries until `check` no longer throws. */
export async function eventually(check, timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; ; await sleep(100)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

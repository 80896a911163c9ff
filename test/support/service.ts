import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

// The service for scripts, which run without Jest.

const running = new Set();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

/** Starts a process that does not outlive the script. */
export function launch(command, args, options) {
  const child = spawn(command, args, options);
  running.add(child);
  const exited = once(child, 'close').then(() => running.delete(child));
  return Object.assign(child, { end: () => child.kill('SIGKILL') && exited });
}

/** Resolves once it listens. */
export async function startService(args, env = {}) {
  const child = launch(process.execPath, ['bin/stagewatch.js', 'serve', '--port', '0', ...args], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  const url = await new Promise((resolve, reject) => {
    child.on('close', () => reject(new Error(`The service did not start: ${log}`)));
    child.stderr.on('data', (chunk) => {
      const [, found] = /Listening on (\S+\d)/.exec((log += chunk)) ?? [];
      if (found !== undefined) resolve(found);
    });
  });
  const get = async (route, parameters) => {
    const response = await fetch(`${url}/api/v1/${route}?${new URLSearchParams(parameters)}`);
    if (!response.ok) throw new Error(`${route} answered ${response.status}: ${await response.text()}`);
    return response.json();
  };
  async function* items(route, filters) {
    let page = { next: undefined };
    while (page.next !== null) {
      page = await get(route, { ...filters, limit: 1000, ...(page.next && { cursor: page.next }) });
      yield* page.items;
    }
  }
  return { url, child, get, items, log: () => log };
}

/** Asks until the answer is true. An error counts as no. */
export async function until(what, isSo, timeoutMs = 180_000) {
  for (
    const deadline = Date.now() + timeoutMs;
    !(await Promise.resolve()
      .then(isSo)
      .catch(() => false));
  ) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting until ${what}.`);
    await sleep(500);
  }
}

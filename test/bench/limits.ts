import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { markdownTable } from '../../scripts/markdown.js';
import { hostileTexts, LAST_LINE } from '../support/hostile.js';
import { timed, written } from './measuring.js';

const STAGEWATCH = [process.execPath, 'bin/stagewatch.js'];
const TIMEOUT_MS = 120_000;

/** From the start of the process until the stage that the last line starts can be queried. */
async function served(path, data) {
  const began = performance.now();
  const [node, ...args] = [...STAGEWATCH, 'serve', path, '--port', '0', '--data-dir', data];
  const child = spawn(node, args, { stdio: ['ignore', 'ignore', 'pipe'] });
  const closed = once(child, 'close');
  let said = '';
  child.stderr.on('data', (text) => (said += text));
  try {
    for (; child.exitCode === null && performance.now() - began < TIMEOUT_MS; await sleep(500)) {
      const url = /Listening on (http:\/\/[\d.]+:\d+)/.exec(said)?.[1];
      if (url === undefined) continue;
      const { items } = await (await fetch(`${url}/api/v1/stages`)).json();
      if (!items.some(({ name }) => LAST_LINE.endsWith(name))) continue;
      const kilobytes = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1];
      return { wall: (performance.now() - began) / 1000, megabytes: (kilobytes * 1024) / 1e6 };
    }
    throw new Error(`The service never stored the last line: ${said}`);
  } finally {
    child.kill();
    await closed;
  }
}

export async function limitsSection() {
  const rows = [['Input', '`parse`', '`ingest`', '`serve FILE`', 'liblognorm']];
  for (const { name, pieces } of hostileTexts(300)) {
    const folder = mkdtempSync(join(tmpdir(), 'stagewatch-limits-'));
    try {
      const path = written(join(folder, 'hostile.log'), pieces());
      const figures = [
        timed([...STAGEWATCH, 'parse', path], '/dev/null'),
        timed([...STAGEWATCH, 'ingest', path, '--data-dir', join(folder, 'ingested')], '/dev/null'),
        await served(path, join(folder, 'served')),
        timed(['lognormalizer', '-r', 'test/rigs/pipeline.rulebase', '-e', 'json', '-T'], path),
      ];
      rows.push([
        name,
        ...figures.map(({ wall, megabytes }) => `${wall.toFixed(1)} s, ${megabytes.toFixed(0)} MB`),
      ]);
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
  return `## Hostile input

Time and peak memory of whole processes, one run each, on the embedded store. The service is timed from its start until the line after
the hostile text can be queried. liblognorm stores nothing.

${markdownTable(rows)}
`;
}

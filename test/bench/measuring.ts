import { execFileSync, spawnSync } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { percentile } from '../../src/core/stats/percentiles.js';

export const RULEBASE = 'test/rigs/pipeline.rulebase';

export const seconds = (value) => `${value.toFixed(1)} s`;
export const milliseconds = (value) => `${value.toFixed(0)} ms`;
export const megabytes = (value) => `${value.toFixed(0)} MB`;
export const ratio = (value, base) => `${(value / base).toFixed(2)}×`;

export function written(path, pieces) {
  const file = openSync(path, 'w');
  for (const piece of pieces) writeSync(file, piece);
  closeSync(file);
  return path;
}

/** Wall and CPU seconds and peak memory of a whole process, with its output thrown away. */
export function timed(command, inputPath) {
  const input = openSync(inputPath);
  const { status, stderr, error } = spawnSync('/usr/bin/time', ['-f', '%e %U %S %M', ...command], {
    stdio: [input, 'ignore', 'pipe'],
    encoding: 'utf8',
  });
  closeSync(input);
  if (status !== 0)
    throw new Error(`${command[0]} failed: ${error ?? stderr}. Has test/rigs/install been run?`);
  const [wall, user, system, kilobytes] = stderr.trim().split('\n').at(-1).split(' ').map(Number);
  return { wall, cpu: user + system, megabytes: (kilobytes * 1024) / 1e6 };
}

/** The most memory that a running process has had so far. */
export function peakMegabytes({ pid }) {
  const [, kilobytes] = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'));
  return (kilobytes * 1024) / 1e6;
}

/** The CPU time that a running process has taken so far, with its threads. */
export function cpuSeconds({ pid }) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13);
  return (Number(user) + Number(system)) / 100;
}

export function timedCommand(...args) {
  return timed([process.execPath, 'bin/stagewatch.js', ...args], '/dev/null');
}

/** Runs each contender in turn, `rounds` times over, and gives the median of each of its figures. */
export function takingTurns(rounds, contenders) {
  const results = Array.from({ length: rounds }, () => contenders.map((run) => run()));
  const median = (at, figure) =>
    percentile(
      results.map((round) => round[at][figure]),
      50,
    );
  return results[0].map((first, at) =>
    Object.fromEntries(Object.keys(first).map((figure) => [figure, median(at, figure)])),
  );
}

export async function inFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), 'stagewatch-bench-'));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** What a script of this folder prints as JSON, when it is run beside the servers of a rig. */
export function besideServers(rig, script, ...args) {
  return printedBy(
    `test/rigs/${rig}`,
    process.execPath,
    'scripts/run-ts.js',
    `test/bench/${script}`,
    ...args,
  );
}

export function printedBy(program, ...args) {
  return JSON.parse(execFileSync(program, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }));
}

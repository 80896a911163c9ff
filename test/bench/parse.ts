// Alone: npm run build && node scripts/run-ts.js test/bench/parse.ts
import { spawnSync } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, statSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { markdownTable } from '../../scripts/markdown.js';
import { percentile } from '../../src/stats/percentiles.js';
import { CORPUS_BYTES, firstBytes, simulatedPages, simulatedPod, somePages, USUAL_PAGES } from './corpora.js';

export const RULEBASE = 'test/rigs/pipeline.rulebase';
const ROUNDS = 3;

export const seconds = (value) => `${value.toFixed(1)} s`;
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

export function timedCommand(...args) {
  return timed([process.execPath, 'bin/stagewatch.js', ...args], '/dev/null');
}

/** Runs each contender in turn, `rounds` times over, and gives the median of each of its figures. */
function takingTurns(rounds, contenders) {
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

function row(name, path, rulebase = RULEBASE, rounds = ROUNDS) {
  const [peer, own] = takingTurns(rounds, [
    () => timed(['lognormalizer', '-r', rulebase, '-e', 'json', '-T'], path),
    () => timedCommand('parse', path),
  ]);
  const size = megabytes(statSync(path).size / 1e6);
  return [
    name,
    size,
    seconds(own.wall),
    seconds(peer.wall),
    ratio(own.wall, peer.wall),
    seconds(own.cpu),
    megabytes(own.megabytes),
  ];
}

export function parseTable(folder) {
  const corpus = (pieces) => written(join(folder, 'corpus.log'), pieces);
  const rules = readFileSync(RULEBASE, 'utf8');
  const withTimes = written(join(folder, 'pod.rulebase'), [rules.replace('\n', '\nprefix=%time:word% \n')]);
  return [
    ['Corpus', 'Size', '`parse`', 'liblognorm', 'Ratio', '`parse`, CPU', '`parse`, peak memory'],
    ...(process.env.SAMPLES
      ? [row(`Five real pages, repeated under ${USUAL_PAGES} names`, corpus(somePages(USUAL_PAGES)))]
      : []),
    row('Simulated pages', corpus(firstBytes(simulatedPages(), CORPUS_BYTES))),
    row('A simulated pod, with timestamps', corpus(firstBytes(simulatedPod(), CORPUS_BYTES)), withTimes, 1),
  ];
}

export async function parseSection() {
  return `## Parsing

Whole processes, taking turns, with their output thrown away; the median of ${ROUNDS} rounds, and one round for the pod. The peer is
\`lognormalizer\` (C, one thread) with \`${RULEBASE}\`. It reads single lines, and leaves Python literals and
frames that share a line unparsed; \`parse\` also masks secrets, and folds lines into runs.

${markdownTable(await inFolder(parseTable))}

A second thread takes whole pages out of a large input. A pod's log is one stream, and has one thread.

The aim is 1.5 times liblognorm on pages, and \`parse\` does not reach it. Its profile is flat, with no function above 6%. Chevrotain's lexer and
parser take about a quarter of the time, which alone is more than liblognorm takes for everything. The fold takes 15% on pages and 28% on a pod, where it
weighs each line against some 90 runs. Writing JSON takes about 15%; the rest is decoding, masking, ids, the collector and the compiler.
`;
}

if (import.meta.url.endsWith('/parse.ts.mjs')) console.log(await parseSection());

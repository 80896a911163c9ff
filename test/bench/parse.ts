import { spawnSync } from 'node:child_process';
import { closeSync, openSync, readdirSync, readFileSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { asPage, asPodLog, simulate } from '../../src/simulator/pipeline.js';

const ROUNDS = 3;
const CORPUS_BYTES = 97e6;
const SAMPLE_PAGES = 6500;

export function written(path, pieces) {
  const file = openSync(path, 'w');
  for (const piece of pieces) writeSync(file, piece);
  closeSync(file);
  return path;
}

function* simulated(render) {
  for (let [seed, bytes] = [0, 0]; bytes < CORPUS_BYTES; seed++) {
    const scenario = simulate({ seed, submissions: 100, atOnce: 2, start: Date.UTC(2025, 0, 1 + seed) });
    const text = render(scenario).replace(/(?<=sim-[a-z]+[-_])(?=\d)/g, String(seed));
    bytes += Buffer.byteLength(text);
    yield text;
  }
}

function* renamedSamples(folder) {
  const pages = readdirSync(folder)
    .filter((file) => file.endsWith('.txt'))
    .map((file) => readFileSync(join(folder, file), 'utf8'));
  for (let at = 0; at < SAMPLE_PAGES; at++) {
    const page = pages[at % pages.length];
    const [id, renamed] = [
      /^submission_id: (\S+)/m.exec(page)[1],
      `dev${at % 97}-model_${at}_v${1 + (at % 7)}`,
    ];
    yield `${page.replaceAll(id, renamed).replaceAll(id.replaceAll('_', '-'), renamed.replaceAll('_', '-'))}\n`;
  }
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

function row(name, path, rulebase = 'test/rigs/pipeline.rulebase') {
  const rounds = Array.from({ length: ROUNDS }, () => ({
    peer: timed(['lognormalizer', '-r', rulebase, '-e', 'json', '-T'], path),
    own: timed([process.execPath, 'bin/stagewatch.js', 'parse', path], '/dev/null'),
  }));
  const median = (figure) => rounds.map(figure).sort((a, b) => a - b)[Math.floor(ROUNDS / 2)];
  const [own, peer] = [median((round) => round.own.wall), median((round) => round.peer.wall)];
  const memory = Math.max(...rounds.map((round) => round.own.megabytes));
  const cpu = median((round) => round.own.cpu);
  return [
    name,
    `${(statSync(path).size / 1e6).toFixed(0)} MB`,
    `${own.toFixed(1)} s`,
    `${peer.toFixed(1)} s`,
    `${(own / peer).toFixed(1)}×`,
    `${cpu.toFixed(1)} s`,
    `${memory.toFixed(0)} MB`,
  ];
}

export function parseTable(folder) {
  const corpus = (pieces) => written(join(folder, 'corpus.log'), pieces);
  const rules = readFileSync('test/rigs/pipeline.rulebase', 'utf8');
  const withTimes = written(join(folder, 'pod.rulebase'), [rules.replace('\n', '\nprefix=%time:word% \n')]);
  return [
    ['Corpus', 'Size', '`parse`', 'liblognorm', 'Ratio', '`parse`, CPU', '`parse`, peak memory'],
    ...(process.env.SAMPLES
      ? [
          row(
            `Five real pages, repeated under ${SAMPLE_PAGES} names`,
            corpus(renamedSamples(join(process.env.SAMPLES, 'samples'))),
          ),
        ]
      : []),
    row(
      'Simulated pages',
      corpus(simulated(({ lives }) => lives.map((life) => asPage(life, Infinity, true)).join(''))),
    ),
    row('A simulated pod, with timestamps', corpus(simulated(({ log }) => asPodLog(log))), withTimes),
  ];
}

import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { simulate } from '../../src/simulator/pipeline.js';
import { NAP } from '../support/rig.js';

/** Keeps each log under the rig's rotation size of 1 MiB, beyond which the API cannot serve every line. */
const MOST_LINES_PER_CONTAINER = 10_000;
const SUBMISSIONS_PER_PIPELINE = 8;
const CONTAINERS_PER_POD = 5;
/** A round's lines are written in this many bursts, 0.1 s apart. */
const BURSTS = 10;

/** Where line `number` goes: 1 is stdout and 2 is stderr. Every tenth is written three times over. */
function outputsOf(number) {
  return number % 10 === 0 ? [1, 1, 2] : [number % 3 === 0 ? 2 : 1];
}

function countingCommands(count) {
  return Array.from({ length: count }, (_, at) =>
    outputsOf(at + 1)
      .map((output) => `echo line ${at + 1} >&${output}`)
      .join('; '),
  );
}

function pipelineCommands(seed) {
  const { log } = simulate({ seed, submissions: SUBMISSIONS_PER_PIPELINE, atOnce: 3, start: 0 });
  const quoted = (text) => text.replace(/(?<=sim-[a-z]+[-_])(?=\d)/g, String(seed)).replaceAll("'", "'\\''");
  return log.map(({ text }) => `printf '%s\\n' '${quoted(text)}'`);
}

/** Spreads the commands over the rounds. Each round waits for its file in the folder that pods share with us. */
function scriptOf(commands, rounds) {
  const script = [NAP];
  const share = commands.length / (rounds * BURSTS);
  for (let burst = 0; burst < rounds * BURSTS; burst++) {
    if (burst % BURSTS === 0) script.push(`until [ -e /chaos/round-${burst / BURSTS} ]; do nap 0.1; done`);
    script.push(...commands.slice(Math.round(burst * share), Math.round((burst + 1) * share)), 'nap 0.1');
  }
  return script.join('\n');
}

/** Starts pods that count, and pods that run simulated pipelines. They write only as rounds are released. */
export function startWorkload(pods, folder, { lines, pipelines, rounds }) {
  const names = [];
  const run = (pod, script, containerNames) => {
    const containers = containerNames.map((name) => ({
      ...pods.container(name, `. /chaos/${script}`),
      volumeMounts: [{ name: 'chaos', mountPath: '/chaos' }],
    }));
    pods.run(pod, '', { spec: { containers, volumes: [{ name: 'chaos', hostPath: { path: folder } }] } });
    names.push(pod);
  };

  const podCount = Math.ceil(lines / MOST_LINES_PER_CONTAINER / CONTAINERS_PER_POD);
  const linesEach = lines / podCount / CONTAINERS_PER_POD;
  const containers = Array.from({ length: CONTAINERS_PER_POD }, (_, at) => `c${at}`);
  /** How often each line of the counting pods is written. */
  const written = new Map();
  writeFileSync(join(folder, 'count.sh'), scriptOf(countingCommands(linesEach), rounds));
  for (let at = 0; at < podCount; at++) {
    run(`counter-${at}`, 'count.sh', containers);
    for (const container of containers)
      for (let number = 1; number <= linesEach; number++)
        written.set(`counter-${at}/${container} line ${number}`, outputsOf(number).length);
  }
  for (let seed = 1; seed <= pipelines; seed++) {
    writeFileSync(join(folder, `pipeline-${seed}.sh`), scriptOf(pipelineCommands(seed), rounds));
    run(`pipeline-${seed}`, `pipeline-${seed}.sh`, ['main']);
  }

  return {
    written,
    submissions: pipelines * SUBMISSIONS_PER_PIPELINE,
    release: (round) => writeFileSync(join(folder, `round-${round}`), ''),
    isIn: (phase) => names.every((name) => pods.status(name).phase === phase),
    wasRotated: () =>
      readdirSync('/var/log/pods', { recursive: true }).some(
        (path) => path.startsWith(pods.name) && path.includes('.log.'),
      ),
  };
}

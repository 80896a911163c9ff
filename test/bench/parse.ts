import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { markdownTable } from '../../scripts/markdown.js';
import { CORPUS_BYTES, firstBytes, simulatedPages, simulatedPod, somePages, USUAL_PAGES } from './corpora.js';
import {
  inFolder,
  megabytes,
  printedBy,
  ratio,
  RULEBASE,
  seconds,
  takingTurns,
  timed,
  timedCommand,
  written,
} from './measuring.js';

const ROUNDS = 3;
const PHASES = {
  lines: 'Decoding, masking, the grammar and ids',
  fold: 'The fold, with attribution',
  json: 'Writing JSON',
};

function measured(name, path, rulebase = RULEBASE) {
  const [peer, own] = takingTurns(ROUNDS, [
    () => timed(['lognormalizer', '-r', rulebase, '-e', 'json', '-T'], path),
    () => timedCommand('parse', path),
  ]);
  return { name, path, size: statSync(path).size / 1e6, peer, own };
}

function tables(folder) {
  const corpus = (pieces) => written(join(folder, 'corpus.log'), pieces);
  const rules = readFileSync(RULEBASE, 'utf8');
  const withTimes = written(join(folder, 'pod.rulebase'), [rules.replace('\n', '\nprefix=%time:word% \n')]);
  const pod = (name, atOnce) =>
    measured(name, corpus(firstBytes(simulatedPod(atOnce), CORPUS_BYTES)), withTimes);
  const results = [
    ...(process.env.SAMPLES
      ? [measured(`Five real pages, repeated under ${USUAL_PAGES} names`, corpus(somePages(USUAL_PAGES)))]
      : []),
    measured('Simulated pages', corpus(firstBytes(simulatedPages(), CORPUS_BYTES))),
    pod('A simulated pod, with timestamps', 2),
    pod('The same, with 32 submissions at once', 32),
  ];
  const crowded = results.at(-1);
  const spent = printedBy(process.execPath, 'scripts/run-ts.js', 'test/bench/parse-phases.ts', crowded.path);
  return {
    corpora: markdownTable([
      ['Corpus', 'Size', '`parse`', 'liblognorm', 'Ratio', '`parse`, CPU', '`parse`, peak memory'],
      ...results.map(({ name, size, peer, own }) => [
        name,
        megabytes(size),
        seconds(own.wall),
        seconds(peer.wall),
        ratio(own.wall, peer.wall),
        seconds(own.cpu),
        megabytes(own.megabytes),
      ]),
    ]),
    phases: markdownTable([
      ['Phase', 'Time', 'Ratio to liblognorm'],
      ...Object.entries(PHASES).map(([phase, name]) => [
        name,
        seconds(spent[phase]),
        ratio(spent[phase], crowded.peer.wall),
      ]),
    ]),
  };
}

export async function parseSection() {
  const { corpora, phases } = await inFolder(tables);
  return `## Parsing

Whole processes, taking turns, with their output thrown away; the median of ${ROUNDS} rounds. The peer is
\`lognormalizer\` (C, one thread) with \`${RULEBASE}\`. It reads single lines, and leaves Python literals and
frames that share a line unparsed; \`parse\` also masks secrets, and folds lines into runs.

${corpora}

A second thread takes whole pages out of a large input. A pod's log is one stream, and has one thread.

The aims are 2 times liblognorm on pages and 8 times on the crowded pod, and \`parse\` reaches neither. On pages it already fills both cores, and its profile is flat:
Chevrotain's lexer and parser take 28% of the time, and writing JSON 10%. The crowded pod's time divides as below, in one more run.
The fold must see the lines in order, and alone takes more than the aim allows. A second thread could take only the first phase.

${phases}
`;
}

import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { markdownTable } from '../../scripts/markdown.js';
import { CORPUS_BYTES, firstBytes, simulatedPages, simulatedPod, somePages, USUAL_PAGES } from './corpora.js';
import {
  inFolder,
  megabytes,
  ratio,
  RULEBASE,
  seconds,
  takingTurns,
  timed,
  timedCommand,
  written,
} from './measuring.js';

const ROUNDS = 3;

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

function parseTable(folder) {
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
    row(
      'The same, with 32 submissions at once',
      corpus(firstBytes(simulatedPod(32), CORPUS_BYTES)),
      withTimes,
      1,
    ),
  ];
}

export async function parseSection() {
  return `## Parsing

Whole processes, taking turns, with their output thrown away; the median of ${ROUNDS} rounds, and one round for the pod. The peer is
\`lognormalizer\` (C, one thread) with \`${RULEBASE}\`. It reads single lines, and leaves Python literals and
frames that share a line unparsed; \`parse\` also masks secrets, and folds lines into runs.

${markdownTable(await inFolder(parseTable))}

A second thread takes whole pages out of a large input. A pod's log is one stream, and has one thread.

The aims are 2 times liblognorm on pages and 8 times on a pod with 32 submissions at once, and \`parse\` reaches neither. On pages it already fills both cores, and its profile is flat:
Chevrotain's lexer and parser take 28% of the time, and writing JSON 10%. On the crowded pod, the fold and its attribution take
about half, Chevrotain 12% and the garbage collector 12%; no single function takes over 3%. The fold must see the lines in order, on one thread, so parsing on a second thread
would save about a sixth.
`;
}

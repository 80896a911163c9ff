import fc from 'fast-check';
import { builtInForms } from '../../grammars/index.js';
import { prefixes } from '../../grammars/prefixes.js';
import { EXAMPLES } from '../support/expected.js';

const QUICK_RUNS = 150;
export const TIMEOUT_MS = 24 * 3600 * 1000;

/** Settings for a property that is run `share` times as often as FUZZ_RUNS says. */
export function effort(share = 1) {
  const numRuns = Math.ceil(share * Number(process.env.FUZZ_RUNS ?? QUICK_RUNS));
  return { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns };
}

const anyOf = (items) => fc.noBias(fc.constantFrom(...items));

const formLine = anyOf(builtInForms.flatMap((form) => [...Object.keys(form.examples), ...form.nearMisses]));
const pageLine = anyOf(
  EXAMPLES.filter(({ isPage }) => isPage)
    .flatMap(({ text }) => text.split('\n'))
    .filter((line) => !line.startsWith('Loading 0:  ') && line.length < 400),
);
const prefix = fc.oneof(
  { weight: 5, arbitrary: fc.constant('') },
  anyOf(prefixes.flatMap(({ examples }) => Object.keys(examples))),
);
const damage = fc.oneof(
  { weight: 6, arbitrary: fc.constant('') },
  anyOf(['\r', '9e99', '999999999999', '-', '[[[', '__proto__', 'constructor', '%s', ' ', '\0', '\ufeff']),
  fc.string({ unit: 'binary', maxLength: 4 }),
);

/** A real line, perhaps with a prefix, and perhaps with something put into it or over its last word. */
export const mangledLine = fc
  .tuple(prefix, fc.oneof(formLine, pageLine), fc.nat(150), damage, fc.boolean())
  .map(([before, line, at, insert, replaces]) =>
    replaces && insert !== ''
      ? before + line.replace(/\S+$/, () => insert)
      : before + line.slice(0, at) + insert + line.slice(at),
  );

const WRAPPINGS = [
  (line) => line,
  (line, time) => `${time} ${line}`,
  (line, time, at) => `[pod/acme-${at % 2}/main] ${time} ${line}`,
  (line, time) => {
    const parts = [[...line].slice(0, 9), [...line].slice(9)].map((part) =>
      part.join('').replaceAll('\n', ''),
    );
    return `${time} stdout P ${parts[0]}\n${time} stdout F ${parts[1]}`;
  },
  (line, time) => JSON.stringify({ time, message: line }),
];

/** Mangled lines in any order, and `text`, which is those lines in one of the wrappings that we read. */
export const mangledLog = fc
  .tuple(fc.array(mangledLine, { maxLength: 120, size: 'max' }), anyOf(WRAPPINGS), anyOf([1, 997, 9e5]))
  .map(([lines, wrap, pace]) => ({
    lines,
    text: lines.map((line, at) => wrap(line, new Date(1e12 + at * at * pace).toISOString(), at)).join('\n'),
  }));

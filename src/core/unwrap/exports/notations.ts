import { Composer, type CST, Lexer, Parser } from 'yaml';
import { isJsonObject, type Json, tryParseJson } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import { LineSplitter } from '../line-splitter.js';
import { type LogRecord, recordOf } from '../records.js';
import {
  collecting,
  type Found,
  isPipelineLine,
  type Layer,
  MOST_SAMPLED_RECORDS,
  RecordWriter,
  type Sample,
  stacked,
  type Unpacking,
} from './layer.js';

/** A way to write records that is not JSON. */
interface Notation {
  name: string;
  /** Most of a sample's lines look like this. */
  line: RegExp;
  /** The line between records. Without one, each line is a record. */
  separator?: RegExp;
  isUnordered?: true;
  valueOf(text: string): Json | undefined;
}

const PAIR = /([\w.@-]{1,100})=(?:("[^"\\]*(?:\\.[^"\\]*)*")|(\S*))/g;
/** A real record has a few hundred tokens, and each token takes about a kilobyte of memory to parse. */
const MOST_YAML_TOKENS = 20_000;

const NOTATIONS: Notation[] = [
  {
    name: 'YAML records',
    line: /^(?:[\w@.]{1,100}:(?: |$)| {2}|---$)/,
    separator: /^---\r?$/m,
    isUnordered: true,
    valueOf: yamlValueOf,
  },
  {
    name: 'logfmt',
    line: /^(?:[\w.@-]{1,100}=\S[^]{0,2000} )?(?:msg|message|event)="/,
    valueOf: (text) =>
      Object.fromEntries(
        [...text.matchAll(PAIR)].map(([, key = '', quoted, bare = '']) => [
          key,
          quoted === undefined ? bare : (tryParseJson(quoted) ?? quoted.slice(1, -1)),
        ]),
      ),
  },
  {
    name: "Fluent Bit's file output",
    line: /^\S{1,500}: \[\d{10}[\d.]{0,10}, \{/,
    isUnordered: true,
    valueOf(text) {
      const pair = tryParseJson(text.slice(text.indexOf(': [') + 1));
      const [date = null, record] = Array.isArray(pair) ? pair : [];
      return isJsonObject(record) ? { date, ...record } : null;
    },
  },
  {
    name: 'JSON strings',
    line: /^\s*"[^"\\]*(?:\\.[^"\\]*)*(?:",?|\\?)$/,
    valueOf: (text) => ({ message: tryParseJson(text.trim().replace(/,$/, '')) ?? null }),
  },
];

function yamlValueOf(text: string): Json {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    // The library recurses, and a full stack can end the whole process.
    if (parser.stack.length > LIMITS.exportDepth || ++count > MOST_YAML_TOKENS) return null;
  }
  const [document] = new Composer({ schema: 'failsafe', logLevel: 'silent' }).compose([
    ...tokens,
    ...parser.end(),
  ]);
  try {
    return document?.errors.length === 0 ? (document.toJS({ maxAliasCount: 0 }) as Json) : null;
  } catch {
    // It has an alias, which no log store writes.
    return null;
  }
}

/** `others` are the sample's lines that are no pipeline's as they stand, and `knownCount` counts the rest. */
export function findNotation(
  { text, lines }: Sample,
  others: string[],
  knownCount: number,
  unpacking: Unpacking,
): Found | null {
  // Another program's log is left as it is.
  const isWanted = (record: LogRecord | null): boolean =>
    record !== null &&
    (record.pod !== undefined || isPipelineLine(unpacking.grammar.parse(record.text.trimEnd())));
  const notation = NOTATIONS.find(
    (each) =>
      others.filter((line) => each.line.test(line)).length > knownCount + others.length / 2 &&
      (each.separator === undefined ? lines : text.split(each.separator))
        .slice(0, MOST_SAMPLED_RECORDS)
        .some((part) => isWanted(recordIn(part, each))),
  );
  if (notation === undefined) return null;
  const { name, isUnordered } = notation;
  return { name, isUnordered, open: (inner) => stacked(records(notation, unpacking), inner()) };
}

function recordIn(text: string, notation: Notation): LogRecord | null {
  const value =
    notation.separator !== undefined || notation.line.test(text.trimEnd()) ? notation.valueOf(text) : null;
  return isJsonObject(value) ? recordOf(value) : null;
}

function records(notation: Notation, { grammar }: Unpacking): Layer {
  const writer = new RecordWriter(grammar);
  return collecting((write) => {
    let held = '';
    const flush = (): void => {
      const record = recordIn(held, notation);
      // What is no record is kept, as the lines that it is.
      write(record === null ? held : writer.linesOf(record));
      held = '';
    };
    const splitter = new LineSplitter((text, cut) => {
      const { separator } = notation;
      const isSeparator = separator?.test(text) === true;
      if (!isSeparator) held += cut ? text : `${text}\n`;
      if (isSeparator || (separator === undefined && !cut) || held.length > LIMITS.lineBytes) flush();
    });
    return {
      push: (chunk) => splitter.push(chunk),
      end: () => {
        splitter.end();
        flush();
      },
    };
  });
}

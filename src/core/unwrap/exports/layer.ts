import { StagewatchError } from '../../model/errors.js';
import { LIMITS } from '../../model/limits.js';
import type { ParsedLine } from '../../model/statements.js';
import { firstLine } from '../../model/wording.js';
import type { LineGrammar } from '../../parse/entries.js';
import { maskSecrets } from '../../parse/secrets.js';
import { Envelopes } from '../envelopes.js';
import { type LineHandler, LineSplitter } from '../line-splitter.js';
import { type LogRecord, ownLine } from '../records.js';

/** An export's first record comes within this many lines, after any title. */
export const MOST_TITLE_LINES = 10;

/** Takes one wrapping off a text that comes in chunks. What it gives is text again, so layers stack. */
export interface Layer {
  push(chunk: Buffer): Iterable<Buffer>;
  end(): Iterable<Buffer>;
}

/** Keeps bytes outside the heap, and returns a way to read them back once. */
export type Spill = (bytes: Buffer) => Iterable<Buffer>;

/** What the layers of one input share. */
export interface Unpacking {
  grammar: LineGrammar;
  spill: Spill;
  /** It is a saved file, so nobody waits for its lines as they come. */
  isSaved: boolean;
  /** What the input was taken for, from the outside in. */
  formats: Set<string>;
  /** What could not be read as it should, by kind. Each goes on from the input's name. */
  warnings: Map<string, string>;
}

/** The start of a text, from which its format is told. */
export interface Sample {
  text: string;
  lines: string[];
}

/** A wrapping that a text was found to have. */
export interface Found {
  name: string;
  /** The wrapped part starts at this line of the sample. */
  from?: number;
  /** It gives records, which may be in any order. */
  isUnordered?: boolean;
  /** `inner` makes a reader for a text that is inside the wrapping. */
  open(inner: () => Layer): Layer;
}

export const UNCHANGED: Layer = { push: (chunk) => [chunk], end: () => [] };

export function stacked(outer: Layer, inner: Layer): Layer {
  return {
    *push(chunk) {
      for (const piece of outer.push(chunk)) yield* inner.push(piece);
    },
    *end() {
      try {
        for (const piece of outer.end()) yield* inner.push(piece);
      } finally {
        yield* inner.end();
      }
    },
  };
}

/** A layer over a parser that calls back with text. */
export function collecting(
  parser: (write: (text: string) => void) => { push(chunk: Buffer): void; end(): void },
): Layer {
  const texts: string[] = [];
  const inner = parser((text) => texts.push(text));
  let hasFailed = false;
  function* written(work: () => void): Generator<Buffer> {
    if (hasFailed) return;
    try {
      work();
    } catch (error) {
      hasFailed = true;
      throw error;
    } finally {
      // What came before a fault is still read.
      if (texts.length > 0) yield Buffer.from(texts.splice(0).join(''));
    }
  }
  return { push: (chunk) => written(() => inner.push(chunk)), end: () => written(() => inner.end()) };
}

export function lineByLine(rewrite: (...line: Parameters<LineHandler>) => string): Layer {
  return collecting((write) => new LineSplitter((text, cut) => write(rewrite(text, cut))));
}

/** Refuses a record whose lines would fill the memory. */
export function withinLimit(record: LogRecord): LogRecord {
  const most = LIMITS.exportRecordLines;
  if (record.text.length <= most || record.text.split('\n', most + 1).length <= most) return record;
  throw new StagewatchError(
    'bad_input',
    `the message "${firstLine(maskSecrets(record.text.slice(0, 1000)), 60)}" has over ${most} lines. Save it as a file of its own.`,
  );
}

/** As JSON, a part of this size still fits a line. */
const PART_CHARS = 128 * 1024;

/** How many records are looked at to tell a file's format. */
export const MOST_SAMPLED_RECORDS = 400;

/** How rsyslog and TSV write a newline. Inside a message, `\n` may be part of a Python string. */
const ESCAPED_TRACEBACK = /most recent call last\):(#012)|^Traceback \(most recent call last\):(\\n)/;

/** Writes records as lines for the next layer. */
export class RecordWriter {
  private readonly envelopes: Envelopes;

  constructor(grammar: LineGrammar) {
    this.envelopes = new Envelopes(grammar);
  }

  linesOf(record: LogRecord): string {
    const [, ofSyslog, ofTable] = ESCAPED_TRACEBACK.exec(record.text) ?? [];
    const escape = ofSyslog ?? ofTable;
    const message = escape === undefined ? record.text : record.text.replaceAll(escape, '\n');
    // A secret's name may stand on the line before it.
    const texts = message.includes('\n') ? maskSecrets(message).split('\n') : [message];
    return texts
      .map((text, index) =>
        inParts({
          ...this.merged(record, text),
          ...(index > 0 && { follows: true }),
          ...(index < texts.length - 1 && { isPart: false }),
        }),
      )
      .join('');
  }

  /** A message may be a runtime's or a collector's record itself, which knows its time and its pod better. */
  private merged(outer: LogRecord, text: string): LogRecord {
    const inner = this.envelopes.peel(text);
    if (inner.original !== undefined)
      return { ...outer, text: inner.original, time: outer.time ?? inner.time, original: undefined };
    return {
      text: inner.text,
      time: inner.time ?? outer.time,
      level: inner.level ?? outer.level,
      tag: inner.tag ?? outer.tag,
      pod: inner.pod ?? outer.pod,
      writer: outer.writer,
      output: inner.output ?? outer.output,
      isPart: inner.isPart === true || outer.isPart === true || outer.cut === true || undefined,
      sequence: inner.sequence ?? outer.sequence,
      follows: outer.follows,
    };
  }
}

function inParts(record: LogRecord): string {
  if (record.text.length <= PART_CHARS) return ownLine(record);
  let lines = '';
  for (let at = 0; at < record.text.length; at += PART_CHARS) {
    const isPart = at + PART_CHARS < record.text.length || record.isPart;
    const text = record.text.slice(at, at + PART_CHARS);
    lines += ownLine({ ...record, text, isPart, follows: at > 0 || record.follows });
  }
  return lines;
}

/** Any program may print lines of these kinds. */
const COMMON_KINDS = new Set([
  ...['unknown', 'noise', 'header', 'banner', 'progress', 'retry'],
  ...['exception', 'traceback', 'stress_summary', 'upload', 'kubectl'],
]);

/** Whether the line is surely a pipeline's, with nothing left around it. */
export function isPipelineLine({ statement, loose }: ParsedLine): boolean {
  return loose !== true && !COMMON_KINDS.has(statement.kind);
}

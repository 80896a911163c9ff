import { withPlainSpaces } from '../../model/wording.js';
import type { LineGrammar } from '../../parse/entries.js';
import { Envelopes, fromJsonLogger } from '../envelopes.js';
import type { LogRecord } from '../records.js';
import { findJson } from './json.js';
import {
  type Found,
  isPipelineLine,
  type Layer,
  MOST_TITLE_LINES,
  type Sample,
  type Spill,
  stacked,
  UNCHANGED,
  type Unpacking,
} from './layer.js';
import { findLearnedFields } from './learned-fields.js';
import { prefixOf } from './learned-prefix.js';
import { findHtml, findMarkdown } from './markup.js';
import { findNotation } from './notations.js';
import { InOrder, Trend } from './order.js';
import { foundPrefix } from './prefixes.js';
import { findTable, findUntitledTable } from './tables.js';

const LF = 0x0a;
const SAMPLE_BYTES = 256 * 1024;
const MOST_SAMPLED_LINES = 400;
const MOST_SAMPLED_CHARS = 2000;
/** With this many of a pipeline's lines as they stand, and few others, a text has no prefix to look for. */
const ENOUGH_KNOWN = 8;
const MOST_LAYERS = 8;
/** After each sample that shows nothing, more text goes by before the next, up to this much. */
const MOST_SKIPPED_BYTES = 4 * 1024 * 1024;
/** Fields that only a log store's own JSON lines have. Such a store gives records in any order. */
const STORE_FIELD = /^\{.*"(?:_source|_raw|insertId|labels":\{[^]*"line)":/;

/** By default the runs of a sort stay in memory, which suits a text that is in memory already. */
export function newUnpacking(
  grammar: LineGrammar,
  spill: Spill = (bytes) => [bytes],
  isSaved: boolean = false,
): Unpacking {
  return { grammar, spill, isSaved, formats: new Set(), warnings: new Map() };
}

/**
 * Turns an export into a log. It tells the outermost wrapping from a sample, and hands what is inside to another
 * Unpacker. A plain log passes through unchanged, and at once.
 */
export class Unpacker implements Layer {
  private layer: Layer | null = null;
  private held: Buffer = Buffer.alloc(0);
  private passedBytes = 0;
  private nextSampleAt = 0;
  private isMidLine = false;

  constructor(
    private readonly unpacking: Unpacking,
    private readonly depth: number = 0,
    /** An outer layer sorts what this one gives. */
    private readonly isSorted: boolean = false,
  ) {}

  *push(chunk: Buffer): Generator<Buffer> {
    if (this.layer !== null) {
      yield* this.layer.push(chunk);
      return;
    }
    this.held = this.held.length === 0 ? chunk : Buffer.concat([this.held, chunk]);
    while (this.held.length > 0 && (yield* this.look(false)));
  }

  *end(): Generator<Buffer> {
    while (this.held.length > 0) yield* this.look(true);
    yield* this.layer?.end() ?? [];
  }

  /** Hands the held text to its layer, or passes on a part that shows no format. Returns false to wait for more. */
  private *look(isLast: boolean): Generator<Buffer, boolean> {
    const { held } = this;
    const isFull = isLast || held.length >= SAMPLE_BYTES;
    const isWhole = isLast && held.length <= SAMPLE_BYTES;
    const wholeLines = isWhole ? held.length : held.lastIndexOf(LF, SAMPLE_BYTES) + 1;
    const length = wholeLines || (isFull ? Math.min(held.length, SAMPLE_BYTES) : 0);
    if (length === 0) return false;

    const isDue = this.passedBytes >= this.nextSampleAt && !this.isMidLine;
    const text = isDue
      ? held.toString('utf8', 0, wholeLines === length && !isFull ? length : SAMPLE_BYTES)
      : '';
    const found = isDue ? this.formatOf({ text, lines: text.split('\n') }, isFull) : null;
    if (found === 'wait') return false;
    if (found === null) {
      this.held = held.subarray(length);
      this.passedBytes += length;
      this.isMidLine = held[length - 1] !== LF;
      if (isDue && this.passedBytes > 4 * SAMPLE_BYTES)
        this.nextSampleAt = this.passedBytes + Math.min(this.passedBytes / 8, MOST_SKIPPED_BYTES);
      yield held.subarray(0, length);
      return true;
    }

    let start = 0;
    for (let line = 0; line < (found.from ?? 0); line++) start = held.indexOf(LF, start) + 1;
    this.held = Buffer.alloc(0);
    this.layer = this.opened(found);
    if (start > 0) yield held.subarray(0, start);
    yield* this.layer.push(held.subarray(start));
    return true;
  }

  private opened(found: Found): Layer {
    const { unpacking, depth } = this;
    const sorts = found.isUnordered === true && !this.isSorted;
    if (found.name !== '') unpacking.formats.add(found.name);
    const inner = (): Layer =>
      depth < MOST_LAYERS ? new Unpacker(unpacking, depth + 1, this.isSorted || sorts) : UNCHANGED;
    return sorts ? stacked(found.open(inner), new InOrder(unpacking)) : found.open(inner);
  }

  private formatOf(sample: Sample, isFull: boolean): Found | 'wait' | null {
    const { unpacking } = this;
    const html = this.passedBytes === 0 ? findHtml(sample) : null;
    if (html !== null) return html;
    const { records, others, knownCount, firstKnown } = survey(sample, unpacking.grammar);
    const start = { ...sample, lines: sample.lines.slice(0, firstKnown === -1 ? undefined : firstKnown + 1) };
    const wrapping =
      findMarkdown(sample, firstKnown === -1 ? MOST_SAMPLED_LINES : firstKnown) ??
      findTable(start, unpacking) ??
      findJson(start, unpacking);
    if (wrapping !== null) return wrapping;

    const mayHideLines = knownCount < ENOUGH_KNOWN && others.length > 0;
    const around = mayHideLines ? aroundLines(sample, others, knownCount, unpacking) : null;
    if (around !== null) return around;
    const isUnordered = !this.isSorted && isOutOfOrder(records, sample, unpacking);
    const name = this.depth === 0 && sample.text.startsWith('{"') ? 'JSON lines' : '';
    if (isUnordered) return { name, isUnordered, open: (inner) => inner() };
    if (knownCount > 0) return { name, open: () => UNCHANGED };
    // Text that comes in small chunks may not show its format yet.
    return !isFull && mayOpenExport(sample, others, unpacking.grammar) ? 'wait' : null;
  }
}

/** The wrappings that show only in the lines that they hide. */
function aroundLines(
  sample: Sample,
  others: string[],
  knownCount: number,
  unpacking: Unpacking,
): Found | null {
  const found =
    findLearnedFields(sample, knownCount, unpacking) ??
    findNotation(sample, others, knownCount, unpacking) ??
    findUntitledTable(sample, knownCount, unpacking);
  const prefix = found === null ? prefixOf(others, knownCount, unpacking.grammar) : null;
  return prefix === null ? found : foundPrefix(prefix, unpacking);
}

interface Survey {
  records: LogRecord[];
  /** The lines that are no pipeline's as they stand. */
  others: string[];
  knownCount: number;
  /** The index of the first line that is a pipeline's; -1 if there is none. */
  firstKnown: number;
}

function survey({ lines }: Sample, grammar: LineGrammar): Survey {
  const envelopes = new Envelopes(grammar);
  const result: Survey = { records: [], others: [], knownCount: 0, firstKnown: -1 };
  const seen = new Set<string>();
  for (const [index, line] of lines.entries()) {
    if (line.trim() === '') continue;
    const record = fromJsonLogger(envelopes.peel(line.trimEnd()));
    const text = withPlainSpaces(record.text.slice(0, MOST_SAMPLED_CHARS)).split('\n', 1).join('');
    if (result.records.length < MOST_SAMPLED_LINES) result.records.push(record);
    // Lines that differ only in their numbers tell nothing new, and would crowd out those that do.
    const shape = text.replace(/\d+/g, '');
    if (seen.has(shape) && result.records.length === MOST_SAMPLED_LINES) continue;
    seen.add(shape);
    if (!isPipelineLine(grammar.parse(text))) result.others.push(text);
    else if (result.knownCount++ === 0) result.firstKnown = index;
    const isEnough = result.knownCount >= ENOUGH_KNOWN && result.records.length > 10 * ENOUGH_KNOWN;
    if (isEnough || seen.size === MOST_SAMPLED_LINES) break;
  }
  return result;
}

/** A program's own log is never sorted, though its times may step back now and then. */
function isOutOfOrder(records: LogRecord[], { lines }: Sample, { grammar, isSaved }: Unpacking): boolean {
  const objects = lines.slice(0, MOST_TITLE_LINES).filter((line) => line.startsWith('{'));
  if (objects.some((line) => STORE_FIELD.test(line.slice(0, 10_000)))) return true;
  const areCollected = objects.some((text) => fromJsonLogger({ text, time: null }).pod !== undefined);
  // A collector's batch may have been overtaken anywhere in the file.
  if (areCollected && isSaved) return true;
  const trend = new Trend(grammar);
  for (const record of records) if (record.follows !== true) trend.add(record);
  const areRecords = objects.length > 0;
  return trend.readsBackwards || (trend.falls > 2 && trend.falls > trend.rises * (areRecords ? 1 / 3 : 4));
}

function mayOpenExport({ lines }: Sample, others: string[], grammar: LineGrammar): boolean {
  const opensDocument = lines.some((line) => /^(?:[[{]\s*$|\[\s*\{|> |---$|Common labels: )/.test(line));
  return opensDocument || prefixOf([...others, ...others], 0, grammar) !== null;
}

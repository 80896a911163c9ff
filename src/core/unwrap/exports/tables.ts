import { Parser } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import { groupBy } from '../../model/collections.js';
import { StagewatchError } from '../../model/errors.js';
import type { JsonObject } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import { meaningOf } from '../record-fields.js';
import { dateRewriterFor, timeOf } from '../record-times.js';
import { jsonObjectIn, recordOf } from '../records.js';
import {
  collecting,
  type Found,
  isPipelineLine,
  type Layer,
  RecordWriter,
  type Sample,
  stacked,
  type Unpacking,
  withinLimit,
} from './layer.js';

const SEPARATORS = { ',': 'CSV', ';': 'CSV', '\t': 'TSV', '|': 'a table' };
const MOST_TITLE_ROWS = 30;
const MOST_UNTITLED_ROWS = 60;
const MOST_COLUMNS = 100_000;
const COLUMN_NAME = /^(?:[\p{L}@_#][^,;\t|{}=]{0,200})?$/u;
/** In a JSON logger's record these words may mean anything. As a column's title they are plain. */
const TITLES: Record<string, string> = {
  pod: 'pod_name',
  node: 'node_name',
  messages: 'message',
  log_line: 'line',
  raw: '_raw',
};

interface Header {
  separator: string;
  cells: string[];
  /** As `recordOf` knows them. */
  names: string[];
  isPadded: boolean;
}

/** A table with a header row that names a message column. */
export function findTable({ text, lines }: Sample, unpacking: Unpacking): Found | null {
  for (const [from, line] of lines.slice(0, MOST_TITLE_ROWS).entries()) {
    if (
      line.length > 100_000 ||
      !/message|msg|log|text|raw|content|line|body|entry|event|_source/i.test(line)
    )
      continue;
    for (const [separator, name] of Object.entries(SEPARATORS)) {
      const header = headerOf(line.trimEnd(), separator, from === 0);
      if (header !== null)
        return {
          name,
          from,
          isUnordered: true,
          open: (inner) => stacked(rows(header, text, unpacking), inner()),
        };
    }
  }
  return null;
}

/**
 * A table without a header row. The message is the column that holds a pipeline's lines, and the time is the earliest
 * of a row's. A last column that never has quotes is left to the prefixes, which cope with a stray quote in it.
 */
export function findUntitledTable(
  { text, lines }: Sample,
  knownCount: number,
  unpacking: Unpacking,
): Found | null {
  const isMessage = (cell: string): boolean => isPipelineLine(unpacking.grammar.parse(cell.trimEnd()));
  const sampled = lines.slice(0, MOST_UNTITLED_ROWS).filter((line) => line.length < 2000);
  for (const separator of [',', ';', '\t'] as const) {
    const options = { delimiter: separator, relax_quotes: true, skip_records_with_error: true };
    const hasQuotes = sampled.some((line) => line.includes(`${separator}"`) && line.trimEnd().endsWith('"'));
    const found = sampled.flatMap((line) => {
      const [cells = []] = line.includes(separator) ? parse(line.trimEnd(), options) : [];
      const column = cells.findIndex(isMessage);
      const isEnclosed = column < cells.length - 1 || hasQuotes;
      const times = cells.map((cell, at) => (at === column ? null : timeOf(cell)) ?? Infinity);
      const timeColumn = times.indexOf(Math.min(...times.filter(Number.isFinite)));
      if (column === -1 || !isEnclosed || timeColumn === -1) return [];
      return [cells.map((_, at) => (at === column ? 'message' : at === timeColumn ? 'time' : `column${at}`))];
    });
    const [alike = []] = [...groupBy(found, (names) => names.join()).values()].sort(
      (a, b) => b.length - a.length,
    );
    const [names] = alike;
    // A prefix before messages with commas gives rows of any length, most of which end in their message.
    if (names === undefined || alike.length < Math.max(2, knownCount + 1, sampled.length / 10)) continue;
    const header = { separator, cells: names, names, isPadded: false };
    const name = `${SEPARATORS[separator]} without a header`;
    return { name, isUnordered: true, open: (inner) => stacked(rows(header, text, unpacking), inner()) };
  }
  return null;
}

function headerOf(line: string, separator: string, isFirst: boolean): Header | null {
  if (!line.includes(separator) && !(isFirst && /^"?(?:@?message|_raw|textPayload)"?$/i.test(line)))
    return null;
  const options = { delimiter: separator, relax_quotes: true, trim: true, skip_records_with_error: true };
  const [cells = []] = parse(line, options);
  if (!cells.every((cell) => COLUMN_NAME.test(cell))) return null;
  const names = cells.map(nameOf);
  const roles = names.map((name) => meaningOf(name)?.role);
  // A sentence can hold the word "message" between two commas.
  const isTable =
    roles.includes('time') || roles.includes('pod') || (isFirst && !cells.some((cell) => cell.includes(' ')));
  if (!roles.includes('text') || !isTable) return null;
  return { separator, cells, names, isPadded: line.includes(`${separator} `) };
}

/** A cell may hold a record's labels. ClickHouse quotes them as Python does. */
function objectIn(cell: string): JsonObject | null {
  return jsonObjectIn(cell) ?? (cell.startsWith("{'") ? jsonObjectIn(cell.replaceAll("'", '"')) : null);
}

/** `Time (UTC)` is `time`, and `Pod Name` is `pod_name`. */
function nameOf(title: string): string {
  const name = title.replace(/ *[([].*[)\]]$/, '').replace(/ +/g, '_');
  return Object.hasOwn(TITLES, name.toLowerCase()) ? (TITLES[name.toLowerCase()] ?? name) : name;
}

function rows(header: Header, sample: string, { grammar, warnings }: Unpacking): Layer {
  const { separator, cells: titles, names, isPadded } = header;
  const writer = new RecordWriter(grammar);
  const rewritten = dateRewriterFor(sample);
  const columnsOf = (role: string): number[] =>
    names.flatMap((name, column) => (meaningOf(name)?.role === role ? column : []));
  const [[textColumn = 0], timeColumns] = [columnsOf('text'), columnsOf('time')];

  const linesOf = (cells: string[]): string => {
    if (cells.every((cell, column) => cell.trim() === (titles[column] ?? ''))) return '';
    if (cells.every((cell) => /^[\s:-]*$/.test(cell))) return '';
    while (cells.length > names.length && cells.at(-1) === '') cells.pop();
    // A message that was written without quotes falls apart at its own commas.
    const surplus = cells.length - names.length;
    if (surplus > 0) cells.splice(textColumn, 0, cells.splice(textColumn, surplus + 1).join(separator));

    const object: JsonObject = {};
    // Kibana writes `-` in an empty cell.
    for (const [column, cell] of cells.entries())
      if (cell !== '' && cell !== '-')
        object[names[column] ?? ''] ??= timeColumns.includes(column)
          ? rewritten(cell)
          : column === textColumn
            ? cell
            : (objectIn(cell) ?? cell);
    const record = recordOf(object);
    if (record === null) return cells.length > textColumn && surplus >= 0 ? '' : `${cells.join(separator)}\n`;
    const unread =
      record.time === null ? timeColumns.find((column) => /\d/.test(cells[column] ?? '')) : undefined;
    if (unread !== undefined && !warnings.has('time'))
      warnings.set(
        'time',
        `has times that cannot be read with certainty, such as "${cells[unread]?.slice(0, 60)}" under ${titles[unread]}. ` +
          'They were left out. Export them in ISO 8601, such as 2026-03-04T09:15:02.120Z.',
      );
    return writer.linesOf(withinLimit(record));
  };

  return collecting((write) => {
    let [lastLine, hasEnded] = [0, false];
    // The parser reads each chunk before `write` returns, so it needs no event loop.
    const parser = new Parser({
      delimiter: separator,
      record_delimiter: ['\r\n', '\n'],
      relax_quotes: true,
      relax_column_count: true,
      ltrim: isPadded,
      rtrim: isPadded && separator === '|',
      // Empty cells count for nothing in a row's size.
      ignore_last_delimiters: MOST_COLUMNS,
      max_record_size: LIMITS.exportRecordBytes,
      on_record: (cells, { lines }) => {
        hasEnded = cells[0] === END;
        if (!hasEnded) write(linesOf(cells));
        lastLine = lines;
        return null;
      },
    }).on('error', () => undefined);
    const push = (chunk: Buffer | string): void => {
      parser.write(chunk);
      if (parser.errored === null) return;
      if (parser.errored instanceof StagewatchError) throw parser.errored;
      const why = parser.errored.message.includes('Max Record Size')
        ? `is over ${LIMITS.exportRecordBytes / 2 ** 20} MiB, or opens a quote that is never closed`
        : 'has text after a closing quote';
      throw new StagewatchError(
        'bad_input',
        `the row after line ${lastLine} of its table ${why}. Export it again.`,
      );
    };
    const end = (): void => {
      push(`\n${END}\n${' '.repeat(8)}`);
      if (!hasEnded)
        throw new StagewatchError(
          'bad_input',
          `the row after line ${lastLine} of its table opens a quote that is never closed. Export it again.`,
        );
    };
    return { push, end };
  });
}

/** A row that we add. The parser's own end is asynchronous, and the library's `readLog` is not. */
const END = '\u0004';

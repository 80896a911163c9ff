import { Parser } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import { StagewatchError } from '../../model/errors.js';
import type { JsonObject } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import { meaningOf } from '../record-fields.js';
import { recordOf } from '../records.js';
import {
  collecting,
  type Found,
  type Layer,
  RecordWriter,
  type Sample,
  stacked,
  type Unpacking,
} from './layer.js';

const SEPARATORS = { ',': 'CSV', ';': 'CSV', '\t': 'TSV', '|': 'a table' };
const MOST_TITLE_ROWS = 30;
const COLUMN_NAME = /^(?:[\p{L}@_#][^,;\t|{}=]{0,200})?$/u;
/** In a JSON logger's record these words may mean anything. As a column's title they are plain. */
const TITLES: Record<string, string> = {
  pod: 'pod_name',
  node: 'node_name',
  messages: 'message',
  log_line: 'line',
};

interface Header {
  separator: string;
  cells: string[];
  /** As `recordOf` knows them. */
  names: string[];
  isPadded: boolean;
}

/** A table with a header row that names a message column. */
export function findTable({ lines }: Sample, unpacking: Unpacking): Found | null {
  for (const [from, line] of lines.slice(0, MOST_TITLE_ROWS).entries()) {
    if (line.length > 100_000 || !/message|msg|log|text|raw|content|line|body|entry|event/i.test(line))
      continue;
    for (const [separator, name] of Object.entries(SEPARATORS)) {
      const header = headerOf(line.trimEnd(), separator, from === 0);
      if (header !== null)
        return { name, from, isUnordered: true, open: (inner) => stacked(rows(header, unpacking), inner()) };
    }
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

/** `Time (UTC)` is `time`, and `Pod Name` is `pod_name`. */
function nameOf(title: string): string {
  const name = title.replace(/ *[([].*[)\]]$/, '').replace(/ +/g, '_');
  return Object.hasOwn(TITLES, name.toLowerCase()) ? (TITLES[name.toLowerCase()] ?? name) : name;
}

function rows(header: Header, { grammar, warnings }: Unpacking): Layer {
  const { separator, cells: titles, names, isPadded } = header;
  const writer = new RecordWriter(grammar);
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
      if (cell !== '' && cell !== '-') object[names[column] ?? ''] ??= cell;
    const record = recordOf(object);
    if (record === null) return cells.length > textColumn && surplus >= 0 ? '' : `${cells.join(separator)}\n`;
    const unread =
      record.time === null ? timeColumns.find((column) => (names[column] ?? '') in object) : undefined;
    if (unread !== undefined && !warnings.has('time'))
      warnings.set(
        'time',
        `has times that cannot be read with certainty, such as "${cells[unread]?.slice(0, 60)}" under ${titles[unread]}. ` +
          'They were left out. Export them in ISO 8601, such as 2026-03-04T09:15:02.120Z.',
      );
    return writer.linesOf(record);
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

import { printable } from '../../runtime/printable.js';
import { type Screen } from './text.js';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => string | number | null;
  align?: 'right';
}

export function table<Row>(rows: Row[], columns: Column<Row>[], screen: Screen): string[] {
  const cells = rows.map((row) => columns.map(({ cell }) => printable(String(cell(row) ?? '–'))));
  const widths = columns.map(({ title }, at) =>
    cells.reduce((widest, row) => Math.max(widest, row[at]?.length ?? 0), title.length),
  );
  const line = (texts: string[]): string =>
    texts
      .map((text, at) =>
        columns[at]?.align === 'right' ? text.padStart(widths[at] ?? 0) : text.padEnd(widths[at] ?? 0),
      )
      .join('  ')
      .trimEnd();
  return [screen.paint('dim', line(columns.map(({ title }) => printable(title)))), ...cells.map(line)];
}

/** RFC 4180. Text that a spreadsheet would run as a formula gets an apostrophe before it. */
export function csv(rows: (string | number | null)[][]): string[] {
  const field = (value: string | number | null): string => {
    if (typeof value !== 'string') return String(value ?? '');
    const text = printable(value).replace(/^(?=\s*[=+\-@]|\t)/, "'");
    return /[",;\t]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  return rows.map((row) => row.map(field).join(','));
}

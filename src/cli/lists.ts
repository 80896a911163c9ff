import type { Flags } from './flags.js';
import { print, printJson } from './output.js';
import { type Column, csv, table } from './terminal/table.js';
import { screenOf } from './terminal/text.js';

/** A list as JSON, as CSV of some of its JSON fields, or as a table for people. */
export async function printList<Row>(
  rows: Row[],
  flags: Flags,
  columns: Column<Row>[],
  fields: (keyof Row & string)[],
): Promise<void> {
  if (flags.json === true) await printJson(rows);
  else if (flags.csv === true) await print([...csv([fields]), ...csvRows(rows, fields)]);
  else if (rows.length > 0) await print(table(rows, columns, screenOf(process.stdout)));
}

/** A list of names is one cell, with spaces between them. */
export function csvRows<Row>(rows: Row[], fields: (keyof Row)[]): string[] {
  const cell = (value: unknown): string | number | null => {
    if (typeof value === 'string' || typeof value === 'number') return value;
    return Array.isArray(value) ? value.join(' ') : value == null ? null : JSON.stringify(value);
  };
  return csv(rows.map((row) => fields.map((field) => cell(row[field]))));
}

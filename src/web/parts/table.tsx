import type { ComponentChildren, VNode } from 'preact';
import { linkWith, route } from '../route.js';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ComponentChildren;
  /** `number` aligns right, `wide` is left out on a phone, and `grow` takes the spare width. */
  class?: string;
}

interface TableProps<Row> {
  label: string;
  rows: Row[];
  /** Those that are false are left out. */
  columns: (Column<Row> | false)[];
  keyOf?: (row: Row) => string;
  classOf?: (row: Row) => string;
}

export function Table<Row>({ label, rows, columns, keyOf, classOf }: TableProps<Row>): VNode {
  const shown = columns.filter((column) => column !== false);
  return (
    <div class="scroller" tabIndex={0} role="group" aria-label={label}>
      <table>
        <thead>
          <tr>
            {shown.map((column) => (
              <th scope="col" class={column.class}>
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, at) => (
            <tr key={keyOf?.(row) ?? at} class={classOf?.(row)}>
              {shown.map((column) => (
                <td class={column.class}>{column.cell(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** The pages of a listing, by the view's `cursor`. */
export function Pager({ next }: { next: string | null }): VNode | null {
  const isFirst = route.value.parameters.cursor === undefined;
  return isFirst && next === null ? null : (
    <footer>
      {!isFirst && <a href={linkWith({ cursor: null })}>← Newest</a>}
      {next !== null && <a href={linkWith({ cursor: next })}>Older →</a>}
    </footer>
  );
}

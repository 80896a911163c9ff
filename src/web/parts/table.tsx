import type { ComponentChildren, VNode } from 'preact';
import { linkWith, route } from '../route.js';
import type { Answer } from '../service/answers.js';
import type { Listing } from '../service/api.js';
import { Empty } from './layout.js';
import { Loaded } from './loaded.js';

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

interface ListedProps<Row> extends Omit<TableProps<Row>, 'rows'> {
  answer: Answer<Listing<Row>>;
  /** What to say when there are no rows. */
  empty: ComponentChildren;
  arrange?: (items: Row[]) => Row[];
  hasPager?: boolean;
}

/** A listing from the service, as a table. */
export function Listed<Row>({ answer, empty, arrange, hasPager, ...table }: ListedProps<Row>): VNode {
  return (
    <Loaded answer={answer}>
      {({ items, next }) =>
        items.length === 0 ? (
          <Empty>{empty}</Empty>
        ) : (
          <>
            <Table {...table} rows={arrange?.(items) ?? items} />
            {hasPager && <Pager next={next} />}
          </>
        )
      }
    </Loaded>
  );
}

/** Links to the newest and to older rows of a listing, by the view's `cursor`. */
export function Pager({ next }: { next: string | null }): VNode | null {
  const isFirst = route.value.parameters.cursor === undefined;
  return isFirst && next === null ? null : (
    <footer>
      {!isFirst && <a href={linkWith({ cursor: null })}>← Newest</a>}
      {next !== null && <a href={linkWith({ cursor: next })}>Older →</a>}
    </footer>
  );
}

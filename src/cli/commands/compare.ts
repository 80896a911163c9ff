import { COMPARED_TRAITS } from '../../core/model/records.js';
import type { Comparison, Measured } from '../../core/timeline/findings/comparison.js';
import { withQueries } from '../asking.js';
import type { Flags } from '../flags.js';
import { print, printJson } from '../output.js';
import { table } from '../terminal/table.js';
import { duration, screenOf } from '../terminal/text.js';

type Row = [what: string, a: string | null, b: string | null, change?: string];

export function compare(first: string, second: string, flags: Flags): Promise<void> {
  return withQueries(flags, async (queries) => {
    const comparison = await queries.comparison({ a: first, b: second });
    if (flags.json === true) return printJson(comparison);
    const { a, b } = comparison;
    const titles = ['', a.id ?? a.key, b.id ?? b.key, 'CHANGE'];
    const columns = titles.map((title, at) => ({
      title,
      cell: (row: Row) => (at === 3 ? (row[3] ?? '') : (row[at] ?? null)),
      ...(at > 0 && { align: 'right' as const }),
    }));
    await print(table(rowsOf(comparison), columns, screenOf(process.stdout)));
  });
}

function rowsOf({ a, b, figures, parts }: Comparison): Row[] {
  const facts = COMPARED_TRAITS.map((name): Row => [name.replace('_', ' '), a[name], b[name]]);
  const measures = figures.map(({ name, a: from, b: to }): Row => {
    const shown = (value: number | null): string | null =>
      value === null ? null : name.endsWith('_s') ? duration(value) : String(value);
    return [name.replace(/_s$/, '').replaceAll('_', ' '), shown(from), shown(to), change(from, to, shown)];
  });
  const stages = parts.flatMap(({ run, stage, step, a: from, b: to }, at): Row[] => [
    ...(run === parts[at - 1]?.run
      ? []
      : ([
          ['', '', ''],
          [run, '', ''],
        ] satisfies Row[])),
    [
      step === null ? `  ${stage}` : `    ${step}`,
      measured(from),
      measured(to),
      change(from?.duration_s ?? null, to?.duration_s ?? null, duration),
    ],
  ]);
  return [...[...facts, ...measures].filter(([, from, to]) => (from ?? to) !== null), ...stages];
}

function measured(part: Measured | null): string | null {
  return part === null ? null : part.outcome === 'succeeded' ? duration(part.duration_s) : part.outcome;
}

function change(from: number | null, to: number | null, shown: (size: number) => string | null): string {
  if (from === null || to === null || from === to) return '';
  const sign = to > from ? '+' : '-';
  const share =
    from === 0 ? '' : ` ${`(${sign}${Math.round((100 * Math.abs(to - from)) / from)}%)`.padStart(7)}`;
  return `${sign}${shown(Number(Math.abs(to - from).toPrecision(6))) ?? ''}${share}`;
}

import { COMPARED_TRAITS } from '../../core/model/records.js';
import type { ChosenRun, Comparison, Measured } from '../../core/timeline/findings/comparison.js';
import { withQueries } from '../asking.js';
import type { Flags } from '../flags.js';
import { print, printJson } from '../output.js';
import { table } from '../terminal/table.js';
import { clipped, duration, screenOf } from '../terminal/text.js';

type Row = [what: string, a: string | null, b: string | null, change?: string];

const BLANK: Row = ['', '', ''];
const VALUE_WIDTH = 32;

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

function rowsOf({ a, b, configuration, runs, figures, parts }: Comparison): Row[] {
  const facts = COMPARED_TRAITS.map((name): Row => [name.replace('_', ' '), a[name], b[name]]);
  const settings = configuration.map(({ name, a: from, b: to }): Row => [`  ${name}`, ...excerpts(from, to)]);
  const measures = figures.map(({ name, a: from, b: to }): Row => {
    const shown = (value: number | null): string | null =>
      value === null ? null : name.endsWith('_s') ? duration(value) : String(value);
    return [name.replace(/_s$/, '').replaceAll('_', ' '), shown(from), shown(to), change(from, to, shown)];
  });
  const stages = parts.flatMap(({ run, stage, step, a: from, b: to, difference_s }, at): Row[] => [
    ...(run === parts[at - 1]?.run
      ? []
      : [BLANK, [run, which(runs.a, run), which(runs.b, run)] satisfies Row]),
    [
      step === null ? `  ${stage}` : `    ${step}`,
      measured(from),
      measured(to),
      difference_s === null ? '' : change(from?.duration_s ?? null, to?.duration_s ?? null, duration),
    ],
  ]);
  return [
    ...[...facts, ...measures].filter(([, from, to]) => (from ?? to) !== null),
    ...(settings.length === 0 ? [] : [BLANK, ['settings that differ', '', ''] satisfies Row, ...settings]),
    ...stages,
  ];
}

/** Long values, such as prompt templates, are shown from just before where they differ. */
function excerpts(a: string | null, b: string | null): [string | null, string | null] {
  let same = 0;
  while (same < (a?.length ?? 0) && a?.[same] === b?.[same]) same++;
  const from = same > VALUE_WIDTH / 2 ? same - VALUE_WIDTH / 4 : 0;
  const excerpt = (text: string | null): string | null =>
    text && clipped(`${from > 0 ? '…' : ''}${text.slice(from)}`, VALUE_WIDTH);
  return [excerpt(a), excerpt(b)];
}

function which(runs: ChosenRun[], kind: string): string {
  const run = runs.find((each) => each.kind === kind);
  return run === undefined || run.of === 1 ? '' : `run ${run.nth} of ${run.of}`;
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

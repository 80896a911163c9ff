import type { StageStatistics } from '../../core/model/timeline.js';
import { stagesQuery } from '../../query/inputs.js';
import { collect, listingsOf, withQueries } from '../asking.js';
import type { Flags } from '../flags.js';
import { print, printJson, tellNothingFound } from '../output.js';
import { type Column, csv, table } from '../terminal/table.js';
import { duration, screenOf } from '../terminal/text.js';

const FIGURES = ['count', 'p50_s', 'p90_s', 'p99_s', 'failed', 'unfinished', 'running'] as const;

export function stages(flags: Flags): Promise<void> {
  return withQueries(flags, async (queries, location) => {
    const rows = await collect(listingsOf(stagesQuery, flags, Infinity, (query) => queries.stages(query)));
    const grouping = typeof flags.groupBy === 'string' ? [flags.groupBy] : [];
    const steps = flags.steps === true ? ['step'] : [];
    if (flags.json === true) {
      await printJson(rows);
    } else if (flags.csv === true) {
      const cells = rows.map((row) => [
        row.name,
        ...steps.map(() => row.step ?? null),
        ...grouping.map(() => row.group ?? null),
        ...FIGURES.map((figure) => row[figure]),
      ]);
      await print(csv([['name', ...steps, ...grouping, ...FIGURES], ...cells]));
    } else if (rows.length > 0) {
      await print(table(rows, columns(grouping), screenOf(process.stdout)));
    }
    if (rows.length === 0) tellNothingFound('stages', location);
  });
}

function columns(grouping: string[]): Column<StageStatistics>[] {
  return [
    { title: 'STAGE', cell: ({ name, step }) => (step === undefined ? name : `  ${step}`) },
    ...grouping.map((field): Column<StageStatistics> => ({
      title: field.replace('_', ' ').toUpperCase(),
      cell: ({ group }) => group ?? null,
    })),
    ...FIGURES.map((figure): Column<StageStatistics> => ({
      title: figure.replace('_s', '').toUpperCase(),
      cell: (row) => (figure.endsWith('_s') ? duration(row[figure]) : row[figure]),
      align: 'right',
    })),
  ];
}

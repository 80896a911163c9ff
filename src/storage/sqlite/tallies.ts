import type { Database } from 'better-sqlite3';
import { type Dimension, DIMENSIONS, UNKNOWN } from '../../core/model/dimensions.js';
import { lumped } from '../../core/stats/lumping.js';
import type { StageTally } from '../../core/stats/stage-statistics.js';

type Group = Pick<StageTally, 'name' | 'group' | 'outcome'>;
type Durations = (number | null)[];

export function addTallying(database: Database): void {
  database.aggregate('tallies', {
    start: (): Durations => [],
    step: (durations: Durations, duration_s: unknown) => void durations.push(duration_s as number | null),
    result: (durations) => JSON.stringify(talliesOf(durations)),
  });
}

/** A dimension's value in a row of `stages`. */
export function sqlOf(name: Dimension): string {
  const row = DIMENSIONS[name];
  if (row.of !== 'time') return `coalesce(${name}, '${UNKNOWN}')`;
  const [from, to] = row.slice;
  return `iif(time_ms = 0, '${UNKNOWN}', substr(strftime('%FT%T', time_ms / 1000, 'unixepoch'), ${from + 1}, ${to - from}))`;
}

/** `isIndexed` says that the index alone can answer. Otherwise rows are grouped here, which is faster than SQLite's sort. */
export function stageTallies(
  database: Database,
  where: string,
  values: unknown[],
  grouping: Dimension | null,
  isIndexed: boolean,
): StageTally[] {
  const head = `SELECT name, ${grouping === null ? 'NULL' : sqlOf(grouping)}, outcome`;
  const rows = <Last>(sql: string): Iterable<[Group['name'], Group['group'], Group['outcome'], Last]> =>
    database
      .prepare(sql)
      .raw()
      .iterate(...values) as Iterable<never>;
  const expand = (group: Group, tallies: ReturnType<typeof talliesOf>): StageTally[] =>
    tallies.map(([duration_s, count]) => ({ ...group, duration_s, count }));

  if (isIndexed && (grouping === null || grouping === 'model_size')) {
    const sql = `${head}, tallies(duration_s) FROM stages INDEXED BY stages_by_name ${where} GROUP BY name, outcome${grouping === null ? '' : ', model_size'}`;
    return [...rows<string>(sql)].flatMap(([name, group, outcome, json]) =>
      expand({ name, group, outcome }, JSON.parse(json) as ReturnType<typeof talliesOf>),
    );
  }
  const groups = new Map<string, Group & { durations: Durations }>();
  for (const [name, group, outcome, duration_s] of rows<number | null>(
    `${head}, duration_s FROM stages ${where}`,
  )) {
    const key = `${outcome}\n${name}\n${group ?? ''}`;
    const gathered = groups.get(key) ?? { name, group, outcome, durations: [] };
    if (gathered.durations.push(duration_s) === 1) groups.set(key, gathered);
  }
  return [...groups.values()].flatMap(({ durations, ...group }) => expand(group, talliesOf(durations)));
}

function talliesOf(durations: Durations): (readonly [duration_s: number | null, count: number])[] {
  const known = new Float64Array(durations.filter((duration_s) => duration_s !== null)).sort();
  return [
    ...lumped(known),
    ...(known.length < durations.length ? [[null, durations.length - known.length] as const] : []),
  ];
}

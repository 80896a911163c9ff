import type { Database } from 'better-sqlite3';
import { lumped } from '../../core/stats/lumping.js';
import { type Grouping, type StageTally, UNKNOWN } from '../store.js';

type Group = Pick<StageTally, 'name' | 'group' | 'outcome'>;
type Durations = (number | null)[];

export function addTallying(database: Database): void {
  database.aggregate('tallies', {
    start: (): Durations => [],
    step: (durations: Durations, duration_s: unknown) => void durations.push(duration_s as number | null),
    result: (durations) => JSON.stringify(talliesOf(durations)),
  });
}

/** `isIndexed`: the conditions need no column but those of the index. SQLite's own sorting is slower than gathering here. */
export function stageTallies(
  database: Database,
  where: string,
  values: unknown[],
  grouping: Grouping | null,
  isIndexed: boolean,
): StageTally[] {
  const column = grouping === 'day' ? "iif(time_ms = 0, NULL, date(time_ms / 1000, 'unixepoch'))" : grouping;
  const head = `SELECT name, ${column === null ? 'NULL' : `coalesce(${column}, '${UNKNOWN}')`}, outcome`;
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

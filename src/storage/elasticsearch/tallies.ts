import type { estypes } from '@elastic/elasticsearch';
import { groupBy } from '../../core/model/collections.js';
import { type Dimension, UNKNOWN } from '../../core/model/dimensions.js';
import { exactPlaces, MOST_UNLUMPED } from '../../core/stats/lumping.js';
import type { StageTally } from '../../core/stats/stage-statistics.js';
import { fieldOf } from './indices.js';
import { allOf, anyOf, type Query } from './queries.js';

// The server's own percentiles are approximate. So durations are counted in bins, and the few bins that hold a
// reported percentile are then counted value by value.

export type Sources = Record<string, estypes.AggregationsCompositeAggregationSource>;

type TallyKey = Omit<StageTally, 'count' | 'group'> & { group?: string };

export interface StageIndex {
  count(query: Query): Promise<number>;
  /** Every combination of the sources' values, with its count. */
  distinct(query: Query, sources: Sources): Promise<{ key: TallyKey; doc_count: number }[]>;
}

const DURATION = 'stagewatch.duration_s';
const BIN_S = 2;
/** Well below the server's limit on the clauses of a query. */
const MOST_RANGES = 300;

export function termsOf(field: string): Sources[string] {
  return { terms: { field, missing_bucket: true } };
}

export async function stageTallies(
  index: StageIndex,
  query: Query,
  grouping: Dimension | null,
  isOneStage: boolean,
): Promise<StageTally[]> {
  const tally = async (only: Query, duration_s: Sources[string]): Promise<StageTally[]> => {
    const buckets = await index.distinct(only, {
      name: termsOf('stage.name'),
      outcome: termsOf('stagewatch.outcome'),
      ...(grouping !== null && { group: termsOf(fieldOf(grouping)) }),
      duration_s,
    });
    const absent = grouping === null ? null : UNKNOWN;
    return buckets.map(({ key, doc_count }) => ({ ...key, group: key.group ?? absent, count: doc_count }));
  };
  if ((await index.count(query)) <= 5 * MOST_UNLUMPED) return tally(query, termsOf(DURATION));

  const bins = await tally(query, { histogram: { field: DURATION, interval: BIN_S, missing_bucket: true } });
  const wanted = new Map(exactBins(bins, isOneStage && grouping === null).map((bin) => [placeOf(bin), bin]));
  if (wanted.size > MOST_RANGES) return tally(query, termsOf(DURATION));
  const ranges = [...wanted.values()].map(({ name, duration_s }) =>
    allOf(
      { term: { 'stage.name': name } },
      { range: { [DURATION]: { gte: duration_s ?? 0, lt: (duration_s ?? 0) + BIN_S } } },
    ),
  );
  const exact = wanted.size === 0 ? [] : await tally(allOf(query, anyOf(...ranges)), termsOf(DURATION));
  const rest = bins.filter((bin) => !wanted.has(placeOf(bin)));
  return [
    ...exact,
    ...rest.map((bin) => ({
      ...bin,
      duration_s: bin.duration_s === null ? null : bin.duration_s + BIN_S / 2,
    })),
  ];
}

function placeOf({ name, duration_s }: StageTally): string {
  return `${duration_s} ${name}`;
}

/** The bins come in order of their durations. */
function exactBins(bins: StageTally[], withLongest: boolean): StageTally[] {
  const timed = bins.filter(({ outcome, duration_s }) => outcome === 'succeeded' && duration_s !== null);
  return [...groupBy(timed, ({ name, group }) => `${name}\n${group ?? ''}`).values()].flatMap((own) => {
    const places = exactPlaces(
      own.reduce((sum, { count }) => sum + count, 0),
      withLongest,
    );
    let passed = 0;
    return own.filter(({ count }) => {
      passed += count;
      return places.some(([first, last]) => first < passed && last >= passed - count);
    });
  });
}

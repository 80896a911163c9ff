import type { VNode } from 'preact';
import type { Distribution } from '../../core/model/timeline.js';
import { duration, figure } from '../format.js';
import { Period } from '../parts/fields.js';
import { Card, Heading } from '../parts/layout.js';
import { Spread } from '../parts/marks.js';
import { type Column, Listed } from '../parts/table.js';
import { linkTo, type Route } from '../route.js';
import { useApi } from '../service/answers.js';
import type { Listing } from '../service/api.js';

const p95 = (row: Distribution): number => row.quantiles_s.at(-2) ?? 0;

/** The columns of a table of distributions. With `all`, their box plots share one scale. */
export function distributionColumns(all?: Distribution[]): Column<Distribution>[] {
  const most_s = Math.max(0, ...(all ?? []).map(p95));
  const count = (title: string, of: 'failed' | 'unfinished' | 'running'): Column<Distribution> => ({
    title,
    class: of === 'failed' ? 'number' : 'number wide',
    cell: (row) => (
      <span class={row[of] === 0 ? 'muted' : of === 'failed' ? 'bad' : ''}>{figure(row[of])}</span>
    ),
  });
  return [
    { title: 'p50', class: 'number', cell: (row) => duration(row.p50_s) },
    { title: 'p90', class: 'number', cell: (row) => duration(row.p90_s) },
    { title: 'p99', class: 'number wide', cell: (row) => duration(row.p99_s) },
    all === undefined
      ? {
          title: 'Distribution, each on its own scale',
          class: 'wide grow',
          cell: (row) => <Shape of={row} />,
        }
      : {
          title: `p5 to p95, on a scale from 0 to ${duration(most_s)}`,
          class: 'wide grow',
          cell: (row) => <Spread of={row} most_s={most_s} />,
        },
    { title: 'Succeeded', class: 'number wide', cell: (row) => figure(row.count) },
    count('Failed', 'failed'),
    count('Unfinished', 'unfinished'),
    count('Running', 'running'),
  ];
}

function Shape({ of: { histogram, quantiles_s } }: { of: Distribution }): VNode | null {
  const tallest = Math.max(...histogram.map(({ count }) => count));
  return histogram.length < 2 ? null : (
    <span class="shape muted">
      <span>{duration(quantiles_s[0])}</span>
      <svg viewBox={`0 0 ${histogram.length} 1`} preserveAspectRatio="none" aria-hidden="true">
        {histogram.map(({ count, to_s }, at) => {
          const height = count === 0 ? 0 : Math.max(0.06, count / tallest);
          return (
            <rect
              class={to_s === null ? 'outliers' : ''}
              x={at}
              y={1 - height}
              width={0.88}
              height={height}
            />
          );
        })}
      </svg>
      <span>{duration(quantiles_s.at(-1))}</span>
    </span>
  );
}

export function StagesView({ parameters: { since, until } }: Route): VNode {
  const answer = useApi<Listing<Distribution>>('stages/distributions', { since, until });
  return (
    <div class="stack">
      <Heading title="Stages" note="Percentiles are of the runs that succeeded." tools={<Period />} />
      <Card title="All stages" note="the longest first">
        <Listed
          answer={answer}
          empty={
            <>
              No stage ran in this period. Choose a longer one, or <a href={linkTo('upload')}>upload a log</a>
              .
            </>
          }
          label="Stages"
          arrange={(rows) => rows.toSorted((a, b) => (b.p50_s ?? 0) - (a.p50_s ?? 0))}
          columns={[
            {
              title: 'Stage',
              class: 'clip',
              cell: ({ name }) => <a href={linkTo('stages', name, { since, until })}>{name}</a>,
            },
            ...distributionColumns(),
          ]}
        />
      </Card>
    </div>
  );
}

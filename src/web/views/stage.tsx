import type { VNode } from 'preact';
import { byName, DIMENSIONS, FILTER_DIMENSIONS } from '../../core/model/dimensions.js';
import type { Distribution, StageStatistics } from '../../core/model/timeline.js';
import { DAY } from '../../core/model/units.js';
import { counted } from '../../core/model/wording.js';
import type { SlowRun } from '../../query/insight-schemas.js';
import { calendarAxis, secondsAxis } from '../charts/axes.js';
import { Histogram } from '../charts/histogram.js';
import { Chart } from '../charts/plot.js';
import type { Point } from '../charts/series.js';
import { duration, figure, nameOf, NONE } from '../format.js';
import { Choice, Narrowing, PERIODS } from '../parts/fields.js';
import { Card, Empty, Figures, Heading } from '../parts/layout.js';
import { Loaded } from '../parts/loaded.js';
import { When } from '../parts/marks.js';
import { Listed } from '../parts/table.js';
import { linkTo, linkWith, type Parameters, type Route, submissionLink } from '../route.js';
import { useApi } from '../service/answers.js';
import type { Listing } from '../service/api.js';
import { distributionColumns } from './stages.js';

const NO_RUNS = 'No such run has succeeded. Choose a longer period, or remove a filter.';
const DEFAULT_GROUPING = 'model_size';
/** Choosing a group filters by it, so only dimensions with a filter are offered. */
const GROUPINGS = Object.fromEntries(
  FILTER_DIMENSIONS.map((name) => [name === DEFAULT_GROUPING ? '' : name, DIMENSIONS[name].title]),
);

export function StageView({ subject: stage = '', parameters }: Route): VNode {
  const { since, until, group_by = DEFAULT_GROUPING } = parameters;
  const narrowed = { ...byName(FILTER_DIMENSIONS, (name) => parameters[name]), until };
  const filter = { stage, since, ...narrowed };
  const whole = useApi<Listing<Distribution>>('stages/distributions', filter);
  const days = useApi<Listing<StageStatistics>>('stages', { ...filter, group_by: 'day' });
  const row = whole.value?.items[0];

  return (
    <div class="stack">
      <Heading
        title={stage}
        tools={
          <>
            {row && (
              <Figures
                figures={[
                  ...(['p50', 'p90', 'p99'] as const).map((label) => ({
                    label,
                    value: duration(row[`${label}_s`]),
                  })),
                  { label: 'Succeeded', value: figure(row.count) },
                  { label: 'Failed', value: figure(row.failed), isBad: row.failed > 0 },
                ]}
              />
            )}
            <Choice name="since" label="Period" options={PERIODS} />
          </>
        }
      >
        {Object.keys(narrowed).map((name) => (
          <Narrowing name={name} also={name === 'until' ? ['since'] : []} />
        ))}
      </Heading>
      <div class="grid">
        <Card title="Distribution">
          <Loaded answer={whole}>
            {() => (row?.count ? <Histogram of={row} /> : <Empty>{NO_RUNS}</Empty>)}
          </Loaded>
        </Card>
        <Card title="Trend" note="by day; a point narrows to its day">
          <Loaded answer={days}>{({ items }) => <Trend days={items} />}</Loaded>
        </Card>
      </div>
      <Groups filter={filter} grouping={group_by} />
      <Slowest stage={stage} filter={filter} />
    </div>
  );
}

function Trend({ days }: { days: StageStatistics[] }): VNode {
  const dated = days.filter(({ group = '', count }) => /^\d/.test(group) && count > 0);
  if (dated.length === 0) return <Empty>{NO_RUNS}</Empty>;
  const pointsOf = (of: 'p50_s' | 'p90_s'): Point[] =>
    dated.flatMap(({ group = '', count, ...row }, at) => {
      const x = Date.parse(group);
      const until = new Date(x + DAY).toISOString().slice(0, 10);
      const point = {
        x,
        y: row[of],
        title: `${group}, ${counted(count, 'run')}`,
        link: linkWith({ since: group, until }),
      };
      // A line across weeks without a run would show a trend that nobody measured.
      return x - Date.parse(dated[at - 1]?.group ?? '') > 7 * DAY ? [{ x, y: null }, point] : [point];
    });
  return (
    <Chart
      summary={`The daily median went from ${duration(dated[0]?.p50_s)} to ${duration(dated.at(-1)?.p50_s)} over ${counted(dated.length, 'day')}`}
      series={[
        { label: 'Median', shape: 'marked', colour: 'work', points: pointsOf('p50_s') },
        { label: 'p90', shape: 'dashed', colour: 'muted', points: pointsOf('p90_s') },
      ]}
      x={calendarAxis(
        pointsOf('p50_s').map(({ x }) => x),
        4 * DAY,
      )}
      y={secondsAxis(Math.max(...dated.map(({ p90_s }) => p90_s ?? 0)))}
    />
  );
}

function Groups({ filter, grouping }: { filter: Parameters; grouping: string }): VNode {
  // All groups stay in view while one is chosen.
  const answer = useApi<Listing<Distribution>>('stages/distributions', {
    ...filter,
    [grouping]: null,
    group_by: grouping,
  });
  return (
    <Card title="Groups" tools={<Choice name="group_by" label="Group by" options={GROUPINGS} />}>
      <Listed
        answer={answer}
        empty={NO_RUNS}
        label="Groups"
        arrange={(rows) =>
          rows.toSorted(({ group: a = '' }, { group: b = '' }) => a.localeCompare(b, 'en', { numeric: true }))
        }
        classOf={({ group }) => (group === filter[grouping] ? 'chosen' : '')}
        columns={[
          {
            title: 'Group',
            class: 'clip',
            cell: ({ group }) => (
              <a href={linkWith({ [grouping]: group })} aria-current={group === filter[grouping]}>
                {group}
              </a>
            ),
          },
          ...distributionColumns(answer.value?.items ?? []),
        ]}
      />
    </Card>
  );
}

function Slowest({ stage, filter }: { stage: string; filter: Parameters }): VNode {
  const answer = useApi<Listing<SlowRun>>('stages/slowest', filter);
  return (
    <Card
      title="Slowest runs"
      note="that succeeded"
      tools={
        <a href={linkTo('submissions', null, { ...filter, outcome: 'failed' })}>
          Submissions where it failed
        </a>
      }
    >
      <Listed
        answer={answer}
        empty={NO_RUNS}
        label="Slowest runs"
        columns={[
          {
            title: 'Submission',
            class: 'clip',
            cell: ({ submission, nth }) => (
              <a href={submissionLink(submission.key, { stage, nth })}>{nameOf(submission)}</a>
            ),
          },
          { title: 'Took', class: 'number', cell: ({ duration_s }) => duration(duration_s) },
          { title: 'Size', class: 'number', cell: ({ submission }) => submission.model_size ?? NONE },
          { title: 'GPU', class: 'wide grow', cell: ({ submission }) => submission.gpu ?? NONE },
          { title: 'Began', class: 'number muted', cell: ({ start }) => <When time={start} /> },
        ]}
      />
    </Card>
  );
}

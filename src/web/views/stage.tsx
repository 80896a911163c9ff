import type { VNode } from 'preact';
import { byName, DIMENSIONS, FILTER_DIMENSIONS } from '../../core/model/dimensions.js';
import type { Distribution, StageStatistics } from '../../core/model/timeline.js';
import { DAY, HOUR } from '../../core/model/units.js';
import { counted } from '../../core/model/wording.js';
import type { SlowRun } from '../../query/insight-schemas.js';
import { calendarAxis, secondsAxis } from '../charts/axes.js';
import { Histogram } from '../charts/histogram.js';
import { Chart } from '../charts/plot.js';
import type { Point } from '../charts/series.js';
import { duration, figure, nameOf, NONE } from '../format.js';
import { Choice, Narrowing, Period } from '../parts/fields.js';
import { Card, Empty, Figures, Heading } from '../parts/layout.js';
import { Loaded } from '../parts/loaded.js';
import { When } from '../parts/marks.js';
import { Listed, Table } from '../parts/table.js';
import { linkTo, linkWith, type Parameters, type Route, submissionLink } from '../route.js';
import { useApi } from '../service/answers.js';
import type { Listing } from '../service/api.js';
import { distributionColumns } from './stages.js';

const NO_RUNS = 'No such run has succeeded. Choose a longer period, or remove a filter.';
const DEFAULT_GROUPING = 'model_size';
/** Choosing a group filters by it, so only dimensions with a filter are offered. */
const FILTERS = [...FILTER_DIMENSIONS, 'developer'] as const;
const GROUPINGS = Object.fromEntries(
  FILTERS.map((name) => [name === DEFAULT_GROUPING ? '' : name, DIMENSIONS[name].title]),
);
const BUCKETS = {
  day: { ms: DAY, suffix: 'T00:00Z' },
  hour: { ms: HOUR, suffix: ':00Z' },
};
type Bucket = keyof typeof BUCKETS;

/** A period of a few days is drawn hour by hour. */
function bucketOf(since: string | undefined, until: string | undefined): Bucket {
  const length = (until === undefined ? Date.now() : Date.parse(until)) - Date.parse(since ?? '');
  return since?.endsWith('h') || length <= 3 * DAY ? 'hour' : 'day';
}

/** The rows about one step, or about the stage itself. */
function about<Row extends StageStatistics>(step: string | undefined, rows: Row[] = []): Row[] {
  return rows.filter((row) => row.step === step);
}

export function StageView({ subject: stage = '', parameters }: Route): VNode {
  const { since, until, step, group_by = DEFAULT_GROUPING } = parameters;
  const filter = { stage, since, until, ...byName(FILTERS, (name) => parameters[name]) };
  const ofPart = { ...filter, steps: step && 'true' };
  const bucket = bucketOf(since, until);
  const whole = useApi<Listing<Distribution>>('stages/distributions', { ...filter, steps: 'true' });
  const trend = useApi<Listing<StageStatistics>>('stages', { ...ofPart, group_by: bucket });
  const [row] = about(step, whole.value?.items);

  return (
    <div class="stack">
      <Heading
        title={step === undefined ? stage : `${stage}: ${step}`}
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
            <Period />
          </>
        }
      >
        {['step', ...FILTERS].map((name) => (
          <Narrowing name={name} />
        ))}
      </Heading>
      <div class="grid">
        <Card title="Distribution">
          <Loaded answer={whole}>
            {() => (row?.count ? <Histogram of={row} /> : <Empty>{NO_RUNS}</Empty>)}
          </Loaded>
        </Card>
        <Card title="Trend" note={`by ${bucket}; click a point to see that ${bucket}`}>
          <Loaded answer={trend}>{({ items }) => <Trend rows={about(step, items)} bucket={bucket} />}</Loaded>
        </Card>
      </div>
      <Groups filter={ofPart} step={step} grouping={group_by} />
      <Steps rows={whole.value?.items ?? []} chosen={step} />
      <Slowest stage={stage} filter={filter} />
    </div>
  );
}

function Trend({ rows, bucket }: { rows: StageStatistics[]; bucket: Bucket }): VNode {
  const { ms, suffix } = BUCKETS[bucket];
  const startOf = (group: string = ''): number => Date.parse(group + suffix);
  const dated = rows.filter(({ group, count }) => !Number.isNaN(startOf(group)) && count > 0);
  if (dated.length === 0) return <Empty>{NO_RUNS}</Empty>;
  const pointsOf = (of: 'p50_s' | 'p90_s'): Point[] =>
    dated.flatMap(({ group = '', count, ...row }, at) => {
      const x = startOf(group);
      const [since, until] = [x, x + ms].map((time) => new Date(time).toISOString());
      const point = {
        x,
        y: row[of],
        title: `${group.replace(/T(.*)/, ' $1:00')}, ${counted(count, 'run')}`,
        link: linkWith({ since, until }),
      };
      // A line across a long pause would show a trend that nobody measured.
      return x - startOf(dated[at - 1]?.group) > 7 * ms ? [{ x, y: null }, point] : [point];
    });
  return (
    <Chart
      summary={`The median went from ${duration(dated[0]?.p50_s)} to ${duration(dated.at(-1)?.p50_s)} over ${counted(dated.length, bucket)}`}
      series={[
        { label: 'Median', shape: 'marked', colour: 'work', points: pointsOf('p50_s') },
        { label: 'p90', shape: 'dashed', colour: 'muted', points: pointsOf('p90_s') },
      ]}
      x={calendarAxis(
        pointsOf('p50_s').map(({ x }) => x),
        4 * ms,
      )}
      y={secondsAxis(Math.max(...dated.map(({ p90_s }) => p90_s ?? 0)))}
    />
  );
}

function Groups({
  filter,
  step,
  grouping,
}: {
  filter: Parameters;
  step: string | undefined;
  grouping: string;
}): VNode {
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
          about(step, rows).toSorted(({ group: a = '' }, { group: b = '' }) =>
            a.localeCompare(b, 'en', { numeric: true }),
          )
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
          ...distributionColumns(about(step, answer.value?.items)),
        ]}
      />
    </Card>
  );
}

function Steps({ rows, chosen }: { rows: Distribution[]; chosen: string | undefined }): VNode | null {
  const steps = rows.filter(({ step }) => step !== undefined).sort((a, b) => (b.p50_s ?? 0) - (a.p50_s ?? 0));
  if (steps.length === 0) return null;
  return (
    <Card title="Steps" note="the longest first; a step can be part of another">
      <Table
        label="Steps"
        rows={steps}
        classOf={({ step }) => (step === chosen ? 'chosen' : '')}
        columns={[
          {
            title: 'Step',
            class: 'clip',
            cell: ({ step }) => (
              <a href={linkWith({ step })} aria-current={step === chosen}>
                {step}
              </a>
            ),
          },
          ...distributionColumns(steps),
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
      note="of the whole stage, among those that succeeded"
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

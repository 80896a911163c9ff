import type { VNode } from 'preact';
import type { Alert } from '../../model/alerts.js';
import type { DeployTimes } from '../../model/insights.js';
import type { Submission } from '../../model/timeline.js';
import { counted } from '../../model/wording.js';
import { calendarAxis, secondsAxis } from '../charts/axes.js';
import { Chart } from '../charts/plot.js';
import { duration, figure, latency, nameOf, NONE } from '../format.js';
import { AlertList } from '../parts/alert-list.js';
import { Choice, PERIODS, Search } from '../parts/fields.js';
import { Icon } from '../parts/icon.js';
import { Card, Empty, Figures, Heading } from '../parts/layout.js';
import { Loaded } from '../parts/loaded.js';
import { State, When } from '../parts/marks.js';
import { Pager, Table } from '../parts/table.js';
import { linkTo, submissionLink, type Route } from '../route.js';
import { useApi } from '../service/answers.js';
import type { Page } from '../service/api.js';
import { Running } from './running.js';

const STATUSES = {
  '': 'Any status',
  pending: 'pending',
  deployed: 'deployed',
  inactive: 'inactive',
  failed: 'failed',
  torndown: 'torndown',
};
const OUTCOMES = {
  '': 'Any stages',
  running: 'A stage running',
  failed: 'A stage failed',
  unfinished: 'A stage unfinished',
};
const MOST_COUNTED = 200;
const MOST_ALERTS = 3;

export function Overview({ parameters }: Route): VNode {
  const running = useApi<Page<Submission>>(
    'submissions',
    { outcome: 'running', limit: MOST_COUNTED },
    { on: 'submissions' },
  );
  const firing = useApi<Page<Alert>>('alerts', { state: 'firing', limit: MOST_COUNTED }, { on: 'alerts' });
  const times = useApi<DeployTimes>('deploy-times', {}, { everyMs: 15_000 });
  const countOf = (page?: Page<unknown>): string =>
    page === undefined ? NONE : `${page.items.length}${page.next === null ? '' : '+'}`;
  const { p50_s, p90_s, failed, submissions = 0 } = times.value ?? {};

  return (
    <div class="stack">
      <Heading
        title="Overview"
        tools={
          <Figures
            figures={[
              { label: 'Submissions running', value: countOf(running.value) },
              {
                label: 'Alerts firing',
                value: countOf(firing.value),
                isBad: Boolean(firing.value?.items.length),
              },
              { label: 'With a failure', value: figure(failed), note: `of the newest ${submissions}` },
              {
                label: 'Median time to deploy',
                value: duration(p50_s),
                note: p90_s == null ? '' : `p90 ${duration(p90_s)}`,
              },
            ]}
          />
        }
      />
      <div class="grid lead">
        <Running answer={running} />
        <div class="stack">
          <Card
            title="Failing"
            tools={
              <a href={linkTo('alerts')}>
                {(firing.value?.items.length ?? 0) > MOST_ALERTS
                  ? `All ${countOf(firing.value)} that are firing`
                  : 'All alerts'}
              </a>
            }
          >
            <Loaded answer={firing}>
              {({ items }) =>
                items.length === 0 ? (
                  <Empty>No alert is firing.</Empty>
                ) : (
                  <AlertList alerts={items.slice(0, MOST_ALERTS)} brief />
                )
              }
            </Loaded>
          </Card>
          {times.value && <DeployChart times={times.value} />}
        </div>
      </div>
      <Submissions parameters={parameters} />
    </div>
  );
}

function DeployChart({ times: { deployed, p50_s, submissions } }: { times: DeployTimes }): VNode | null {
  const points = deployed.flatMap((each) =>
    each.time === null
      ? []
      : {
          x: Date.parse(each.time),
          y: each.time_to_deploy_s,
          title: nameOf(each),
          link: submissionLink(each.key),
        },
  );
  if (points.length < 2) return null;
  const x = calendarAxis(points.map((point) => point.x));
  return (
    <Card title="Time to deploy" note={`of the newest ${submissions}; a dot opens its timeline`}>
      <Chart
        summary={`The times to deploy of ${counted(points.length, 'submission')}, whose median is ${duration(p50_s)}`}
        series={[
          { label: 'Deployed in', shape: 'dots', colour: 'work', points },
          {
            label: `Median, ${duration(p50_s)}`,
            shape: 'guide',
            colour: 'text',
            points: [x.min, x.max].map((time = 0) => ({ x: time, y: p50_s })),
          },
        ]}
        x={x}
        y={secondsAxis(Math.max(...points.map(({ y }) => y)))}
      />
    </Card>
  );
}

function Submissions({
  parameters: { search, status, outcome, since, cursor },
}: Pick<Route, 'parameters'>): VNode {
  const filter = { search: search?.trim(), status, outcome, since, cursor };
  const answer = useApi<Page<Submission>>(
    'submissions',
    { ...filter, limit: 25 },
    { on: 'submissions', everyMs: 30_000 },
  );
  const none = Object.values(filter).some(Boolean) ? (
    <Empty>
      No submission matches. <a href="#/">Clear the filters</a>.
    </Empty>
  ) : (
    <Empty>
      Nothing has been read yet. <a href={linkTo('upload')}>Upload a log</a>, or start the service with a file
      or <code>--namespace</code>. <code>stagewatch demo</code> shows a simulated pipeline.
    </Empty>
  );
  return (
    <Card
      title="Submissions"
      tools={
        <>
          <Search name="search" label="Search name, developer or model" />
          <Choice name="status" label="Status" options={STATUSES} />
          <Choice name="outcome" label="Stages" options={OUTCOMES} />
          <Choice name="since" label="Period" options={PERIODS} />
        </>
      }
    >
      <Loaded answer={answer}>
        {({ items, next }) =>
          items.length === 0 ? (
            none
          ) : (
            <>
              <Table
                label="Submissions"
                rows={items}
                keyOf={({ key }) => key}
                columns={[
                  {
                    title: 'Submission',
                    class: 'clip',
                    cell: (row) => <a href={submissionLink(row.key)}>{nameOf(row)}</a>,
                  },
                  { title: 'Status', cell: (row) => <State state={row.status} /> },
                  { title: 'Of note', class: 'grow', cell: (row) => <OfNote {...row} /> },
                  { title: 'Model', class: 'wide clip', cell: (row) => row.model ?? NONE },
                  { title: 'Size', class: 'wide number', cell: (row) => row.model_size ?? NONE },
                  { title: 'To deploy', class: 'wide number', cell: (row) => duration(row.time_to_deploy_s) },
                  { title: 'Stress p50', class: 'wide number', cell: (row) => latency(row.stress_p50_s) },
                  { title: 'Submitted', class: 'wide number muted', cell: (row) => <When time={row.time} /> },
                ]}
              />
              <Pager next={next} />
            </>
          )
        }
      </Loaded>
    </Card>
  );
}

function OfNote({ failed_stages, failed_requests, running }: Submission): VNode | null {
  const failures = [
    ...new Set(failed_stages),
    ...(failed_requests > 0 ? [counted(failed_requests, 'request')] : []),
  ];
  if (failures.length + running.length === 0) return null;
  return (
    <span class="note">
      <Icon
        name={failures.length > 0 ? 'failed' : 'running'}
        label={failures.length > 0 ? undefined : 'running'}
      />
      <span>
        {failures.length > 0 ? `${failures.join(', ')} failed` : running.map(({ stage }) => stage).join(', ')}
      </span>
    </span>
  );
}

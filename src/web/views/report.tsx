import type { VNode } from 'preact';
import { spokenCause } from '../../core/model/causes.js';
import type { FailureCount, Incident, Report } from '../../core/model/fleet.js';
import { SECOND } from '../../core/model/units.js';
import { counted, spokenHold, spokenShare } from '../../core/model/wording.js';
import { duration, figure, NONE, visible } from '../format.js';
import { Icon } from '../parts/icon.js';
import { Card, Empty, type Figure } from '../parts/layout.js';
import { Badge, State } from '../parts/marks.js';
import { useFew } from '../parts/few.js';
import { Table } from '../parts/table.js';
import { linkTo, type Parameters, route, submissionLink } from '../route.js';
import { useNow } from '../service/clock.js';

/** The submissions behind a figure, in the period that the view shows. */
function listLink(filter: Parameters): string {
  const { since, until } = route.value.parameters;
  return linkTo('submissions', null, { ...filter, since, until });
}

export function reportFigures(report: Report): Figure[] {
  const { submissions, failed, success_rate, time_to_deploy_s: times, previous } = report;
  const before_s = previous?.time_to_deploy_s.p50 ?? null;
  return [
    { label: 'Submissions', value: figure(submissions), link: listLink({}) },
    {
      label: 'Success rate',
      value: success_rate === null ? NONE : spokenShare(success_rate),
      note: previous?.success_rate == null ? '' : `was ${spokenShare(previous.success_rate)}`,
      link: listLink({ result: 'deployed' }),
    },
    { label: 'With a failure', value: figure(failed), link: listLink({ result: 'failed' }) },
    {
      label: 'Median time to deploy',
      value: duration(times.p50),
      note: [
        before_s !== null && `was ${duration(before_s)}`,
        times.p90 !== null && `p90 ${duration(times.p90)}`,
      ]
        .filter(Boolean)
        .join(' · '),
      link: listLink({ result: 'deployed' }),
    },
  ];
}

/** Without incidents, the failures have the whole width. */
export function Troubles({ submissions, incidents, failures }: Report): VNode | null {
  if (submissions === 0) return null;
  if (incidents.length === 0) return <Failures failures={failures} isAlone />;
  return (
    <div class="grid wider">
      <Incidents incidents={incidents} />
      <Failures failures={failures} isAlone={false} />
    </div>
  );
}

function Incidents({ incidents }: { incidents: Incident[] }): VNode {
  const ongoingFirst = incidents.toSorted((a, b) => Number(b.end === null) - Number(a.end === null));
  const { shown, toggle } = useFew('incidents', ongoingFirst, 3);
  return (
    <Card title="Incidents" note="against each stage's own history" tools={toggle}>
      <ul class="items">
        {shown.map((incident) => (
          <IncidentItem key={incident.id} {...incident} />
        ))}
      </ul>
    </Card>
  );
}

function IncidentItem({ kind, stage, step, start, end, shared, summary, submissions }: Incident): VNode {
  const byShared = { step, group_by: shared?.dimension, since: start, until: end };
  return (
    <li>
      <Icon name={kind === 'failing' ? 'error' : 'warning'} label={kind} />
      <div>
        {visible(summary)}
        <p class="about muted">
          {end === null && <Badge tone="bad">ongoing</Badge>}
          <a href={linkTo('stages', stage, byShared)}>{stage} in that period</a>
        </p>
        <details>
          <summary>{counted(submissions.length, 'submission')}</summary>
          <p class="line">
            {submissions.map((key) => (
              <a href={submissionLink(key, { stage })}>{key}</a>
            ))}
          </p>
        </details>
      </div>
    </li>
  );
}

function Failures({ failures, isAlone }: { failures: FailureCount[]; isAlone: boolean }): VNode {
  const { shown, toggle } = useFew('failures', failures, 7);
  return (
    <Card title="Failures by cause" note={isAlone && 'no incident was found in this period'} tools={toggle}>
      {shown.length === 0 ? (
        <Empty>No submission failed.</Empty>
      ) : (
        <Table
          label="Failures by cause"
          rows={shown}
          columns={[
            { title: 'Count', class: 'number', cell: ({ count }) => figure(count) },
            {
              title: 'Cause',
              class: isAlone ? '' : 'grow',
              cell: ({ cause, owner, example }) => (
                <a href={listLink({ cause, owner })} title={visible(example)}>
                  {spokenCause(cause)}
                </a>
              ),
            },
            { title: 'Who can mend it', class: 'muted', cell: ({ owner }) => owner },
            isAlone && {
              title: 'Latest error',
              class: 'wide grow text code',
              cell: ({ example }) => visible(example),
            },
          ]}
        />
      )}
    </Card>
  );
}

export function ServicesUp({ services }: { services: Report['not_torn_down'] }): VNode | null {
  const now = useNow(60 * SECOND);
  if (services.length === 0) return null;
  return (
    <Card
      title="Services not torn down"
      note="the oldest first, from any period"
      tools={<a href={linkTo('submissions', null, { service: 'up' })}>List all {figure(services.length)}</a>}
    >
      <Table
        label="Services not torn down"
        rows={services.slice(0, 5)}
        columns={[
          {
            title: 'Submission',
            class: 'clip',
            cell: ({ submission }) => <a href={submissionLink(submission)}>{submission}</a>,
          },
          { title: 'Status', cell: ({ status }) => <State state={status} /> },
          { title: 'GPU', class: 'wide grow', cell: ({ gpu }) => gpu ?? NONE },
          {
            title: 'Held for',
            class: 'number',
            cell: ({ since }) => (since === null ? NONE : spokenHold((now - Date.parse(since)) / SECOND)),
          },
        ]}
      />
    </Card>
  );
}

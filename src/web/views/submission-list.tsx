import type { VNode } from 'preact';
import type { Submission } from '../../core/model/timeline.js';
import { SECOND } from '../../core/model/units.js';
import { counted } from '../../core/model/wording.js';
import { duration, latency, nameOf, NONE } from '../format.js';
import { Choice, Narrowing, PERIODS, Search } from '../parts/fields.js';
import { Icon } from '../parts/icon.js';
import { Card, Heading } from '../parts/layout.js';
import { State, When } from '../parts/marks.js';
import { Listed } from '../parts/table.js';
import { linkTo, route, type Route, submissionLink } from '../route.js';
import { useApi } from '../service/answers.js';
import type { Listing } from '../service/api.js';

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

export function SubmissionListView({ parameters }: Route): VNode {
  return (
    <div class="stack">
      <Heading title="All submissions" />
      <SubmissionList parameters={parameters} />
    </div>
  );
}

export function SubmissionList({
  parameters: { search, status, stage, outcome, since, cursor },
}: Pick<Route, 'parameters'>): VNode {
  const filter = { search: search?.trim(), status, stage, outcome, since, cursor };
  const answer = useApi<Listing<Submission>>(
    'submissions',
    { ...filter, limit: 25 },
    { on: 'submissions', everyMs: 30 * SECOND },
  );
  const none = Object.values(filter).some(Boolean) ? (
    <>
      No submission matches. <a href={linkTo(route.value.view)}>Clear the filters</a>.
    </>
  ) : (
    <>
      Nothing has been read yet. <a href={linkTo('upload')}>Upload a log</a>, or start the service with a file
      or <code>--namespace</code>. <code>stagewatch demo</code> shows a simulated pipeline.
    </>
  );
  return (
    <Card
      title="Submissions"
      tools={
        <>
          <Narrowing name="stage" />
          <Search name="search" label="Search name, developer or model" />
          <Choice name="status" label="Status" options={STATUSES} />
          <Choice name="outcome" label="Stages" options={OUTCOMES} />
          <Choice name="since" label="Period" options={PERIODS} />
        </>
      }
    >
      <Listed
        answer={answer}
        empty={none}
        hasPager
        label="Submissions"
        keyOf={({ key }) => key}
        columns={[
          {
            title: 'Submission',
            class: 'clip',
            cell: (row) => (
              <>
                <a href={submissionLink(row.key, { stage })}>{nameOf(row)}</a>
                <div class="phone">
                  <OfNote {...row} />
                </div>
              </>
            ),
          },
          { title: 'Status', cell: (row) => <State state={row.status} /> },
          { title: 'Of note', class: 'wide grow', cell: (row) => <OfNote {...row} /> },
          { title: 'Model', class: 'wide clip', cell: (row) => row.model ?? NONE },
          { title: 'Size', class: 'wide number', cell: (row) => row.model_size ?? NONE },
          { title: 'To deploy', class: 'wide number', cell: (row) => duration(row.time_to_deploy_s) },
          { title: 'Stress p50', class: 'wide number', cell: (row) => latency(row.stress_p50_s) },
          { title: 'Submitted', class: 'wide number muted', cell: (row) => <When time={row.time} /> },
        ]}
      />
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

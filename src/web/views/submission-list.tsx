import type { VNode } from 'preact';
import { spokenCause } from '../../core/model/causes.js';
import { byName, FILTER_DIMENSIONS } from '../../core/model/dimensions.js';
import type { Submission } from '../../core/model/timeline.js';
import { SECOND } from '../../core/model/units.js';
import { counted } from '../../core/model/wording.js';
import { duration, latency, nameOf, NONE } from '../format.js';
import { Choice, Narrowing, Period, Search } from '../parts/fields.js';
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
const RESULTS = { '': 'Any result', deployed: 'Deployed', failed: 'With a failure' };
const OUTCOMES = {
  '': 'Any stages',
  running: 'A stage running',
  failed: 'A stage failed',
  unfinished: 'A stage unfinished',
};

/** Filters that links from other views bring. */
const LINKED_FILTERS = ['stage', 'cause', 'owner', 'service', 'developer', ...FILTER_DIMENSIONS];

export function SubmissionListView({ parameters }: Route): VNode {
  return (
    <div class="stack">
      <Heading title="All submissions" tools={<Period />} />
      <SubmissionList parameters={parameters} />
    </div>
  );
}

export function SubmissionList({ parameters }: Pick<Route, 'parameters'>): VNode {
  const { search, status, stage, outcome, result, since, until, cursor } = parameters;
  const linked = byName(LINKED_FILTERS, (name) => parameters[name]);
  const filter = { ...linked, search: search?.trim(), status, outcome, result, since, until, cursor };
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
          {LINKED_FILTERS.map((name) => (
            <Narrowing name={name} />
          ))}
          <Search name="search" label="Search name, developer or model" />
          <Choice name="result" label="Result" options={RESULTS} />
          <Choice name="status" label="Status" options={STATUSES} />
          <Choice name="outcome" label="Stages" options={OUTCOMES} />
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

function OfNote({ failed_stages, failed_requests, running, cause }: Submission): VNode | null {
  const failures = [
    ...new Set(failed_stages),
    ...(failed_requests > 0 ? [counted(failed_requests, 'request')] : []),
  ];
  const why =
    cause === null || cause === 'requests_failed' || cause === 'unknown' ? '' : `: ${spokenCause(cause)}`;
  const isFailing = failures.length > 0 || cause !== null;
  if (!isFailing && running.length === 0) return null;
  // Only those with a cause count as "With a failure". The others deployed in spite of what failed.
  const icon = cause !== null ? 'failed' : isFailing ? 'warning' : 'running';
  return (
    <span class="note">
      <Icon name={icon} label={isFailing ? undefined : 'running'} />
      <span>
        {isFailing
          ? `${failures.join(', ') || 'It'} failed${why}`
          : running.map(({ stage }) => stage).join(', ')}
      </span>
    </span>
  );
}

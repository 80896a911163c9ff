import type { VNode } from 'preact';
import type { ListedProfile } from '../../core/model/fleet.js';
import { SECOND } from '../../core/model/units.js';
import type { Allowance, ProbeRun } from '../../probing/probes.js';
import { figure, nameOf, NONE } from '../format.js';
import { Card, Empty, Heading } from '../parts/layout.js';
import { Loaded } from '../parts/loaded.js';
import { State, When } from '../parts/marks.js';
import { Listed, Table } from '../parts/table.js';
import { linkTo, type Route, submissionLink } from '../route.js';
import { useApi } from '../service/answers.js';
import type { Listing } from '../service/api.js';
import { KINDS, ProbeForm } from './probe-form.js';

const MOST_PROFILES = 10;

export function ProbesView({ parameters: { submission, kind, cursor } }: Route): VNode {
  const allowed = useApi<Allowance>('probes/allowed');
  const runs = useApi<Listing<ProbeRun>>('probes', { cursor, limit: 20 }, { everyMs: 3 * SECOND });
  return (
    <div class="stack">
      <Heading
        title="Probes"
        note="The service sends requests to an inference endpoint, and measures the answers."
      />
      <Card title="Start one">
        <Loaded answer={allowed}>
          {(allowance) =>
            allowance.allowed.length > 0 ? (
              <ProbeForm {...{ allowance, submission }} kind={kind === 'profile' ? kind : 'stress_check'} />
            ) : (
              <Empty>
                This service may probe no endpoint. List some in a writer's{' '}
                <code>STAGEWATCH_PROBE_ALLOW</code>, or run <code>stagewatch stress URL</code> yourself.
              </Empty>
            )
          }
        </Loaded>
      </Card>
      <Card title="Runs">
        <Listed
          answer={runs}
          empty="No probe has run yet."
          hasPager
          label="Probes"
          keyOf={({ id }) => id}
          columns={[
            {
              title: 'Probe',
              cell: ({ id, kind }) => <a href={linkTo('probes', id)}>{KINDS[kind]}</a>,
            },
            { title: 'State', cell: ({ state }) => <State state={state} /> },
            { title: 'Endpoint', class: 'text grow', cell: ({ url }) => url },
            {
              title: 'Submission',
              class: 'wide',
              cell: ({ submission: key }) => (key === null ? NONE : <a href={submissionLink(key)}>{key}</a>),
            },
            {
              title: 'Requests',
              class: 'number wide',
              cell: ({ progress }) => figure(progress.done),
            },
            {
              title: 'Started',
              class: 'number muted wide',
              cell: ({ created_at }) => <When time={created_at} />,
            },
          ]}
        />
      </Card>
      <Profiles />
    </div>
  );
}

function Profiles(): VNode | null {
  const profiles = useApi<Listing<ListedProfile>>('profiles', { limit: MOST_PROFILES }).value?.items ?? [];
  if (profiles.length === 0) return null;
  return (
    <Card title="Fastest profiles" note="from logs and probes, at a mean latency of 3.7 s">
      <Table
        label="Fastest profiles"
        rows={profiles}
        columns={[
          {
            title: 'Submission',
            class: 'clip',
            cell: (row) => <a href={submissionLink(row.key)}>{nameOf(row)}</a>,
          },
          { title: 'Req/s', class: 'number', cell: (row) => figure(row.throughput_3p7s, 2) },
          { title: 'Size', class: 'number', cell: (row) => row.model_size ?? NONE },
          { title: 'GPU', class: 'wide grow', cell: (row) => row.gpu ?? NONE },
          { title: 'Source', class: 'wide muted', cell: (row) => row.source },
        ]}
      />
    </Card>
  );
}

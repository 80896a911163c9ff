import type { VNode } from 'preact';
import { failedResponsesOf } from '../../core/model/failed-responses.js';
import type { Timeline } from '../../core/model/timeline.js';
import { counted } from '../../core/model/wording.js';
import { moment, NONE, visible } from '../format.js';
import { Card, Facts } from '../parts/layout.js';
import { State } from '../parts/marks.js';
import { type Column, Table } from '../parts/table.js';

const MOST_ROWS = 20;

const WHEN: Column<{ time: string | null; time_source?: string }> = {
  title: 'When',
  class: 'moment',
  cell: ({ time, time_source }) =>
    time === null ? NONE : `${time_source === 'estimated' ? '≈ ' : ''}${moment(time)}`,
};

/** Failed requests, the cluster's events, statuses and metadata. */
export function Records({ timeline }: { timeline: Timeline }): VNode {
  const { statuses, request_failures: failures, notices, submission } = timeline;
  const ofPods = notices.filter(({ kind }) => kind !== 'gap');
  const metadata = Object.entries(submission.metadata).map(([name, value]): [string, string] => [
    name,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  return (
    <>
      {failures.length > 0 && (
        <Card
          title="Requests that got no response"
          note={failures.length > MOST_ROWS && `the latest ${MOST_ROWS} of ${failedResponsesOf(timeline)}`}
        >
          <Table
            label="Requests that got no response"
            rows={failures.slice(-MOST_ROWS)}
            columns={[
              WHEN,
              { title: 'URL', class: 'text', cell: ({ url }) => visible(url ?? NONE) },
              { title: 'Reason', class: 'text', cell: ({ reason }) => visible(reason || NONE) },
            ]}
          />
        </Card>
      )}
      {ofPods.length > 0 && (
        <Card
          title="What happened to its pods"
          note={ofPods.length > MOST_ROWS && `the latest ${MOST_ROWS} of ${ofPods.length}`}
        >
          <Table
            label="What happened to its pods"
            rows={ofPods.slice(-MOST_ROWS)}
            columns={[WHEN, { title: 'What', class: 'text grow', cell: ({ text }) => visible(text) }]}
          />
        </Card>
      )}
      <div class="grid">
        {statuses.length > 0 && (
          <Card title="Statuses">
            <Table
              label="Statuses"
              rows={statuses}
              columns={[
                { title: 'Status', cell: ({ status }) => <State state={status} /> },
                WHEN,
                { title: 'Due to', class: 'text grow', cell: ({ reason }) => visible(reason ?? NONE) },
              ]}
            />
          </Card>
        )}
        {metadata.length > 0 && (
          <Card title="Metadata" note={counted(metadata.length, 'field')}>
            <Facts class="facts metadata" tabIndex={0} of={metadata} />
          </Card>
        )}
      </div>
    </>
  );
}

import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { LogEvent } from '../../core/model/events.js';
import { SECOND } from '../../core/model/units.js';
import { counted, spokenBytes } from '../../core/model/wording.js';
import type { Status } from '../../health/status.js';
import type { UnknownLines } from '../../query/insight-schemas.js';
import { duration, figure, NONE, visible } from '../format.js';
import { Choice, PERIODS } from '../parts/fields.js';
import { Icon } from '../parts/icon.js';
import { Card, Empty, type Figure, Figures, Heading } from '../parts/layout.js';
import { Loaded } from '../parts/loaded.js';
import { When } from '../parts/marks.js';
import { Listed, Table } from '../parts/table.js';
import { linkTo, type Route, submissionLink } from '../route.js';
import { useAnswer, useApi } from '../service/answers.js';
import { get, type Listing } from '../service/api.js';

const MOST_GAPS = 20;
/** A service that hangs must not look well. */
const PATIENCE_MS = 10 * SECOND;

export function HealthView({ parameters: { since } }: Route): VNode {
  const status = useAnswer(
    'status',
    (signal) => get<Status>('status', {}, AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)])),
    { everyMs: 2 * SECOND },
  );
  const { value } = status;
  return (
    <div class="stack">
      <Heading
        title="Health"
        note={
          value && (
            <>
              stagewatch {value.version}, started <When time={value.started_at} />.{' '}
              {value.read_only
                ? 'It is a replica, and reads no logs.'
                : 'The counts start then, and leave out uploads.'}
            </>
          )
        }
        tools={value && <Figures figures={figuresOf(value)} />}
      />
      <Loaded answer={status}>
        {(known) => (
          <div class="grid capped">
            <Parts {...known} isLost={status.error !== undefined} />
            {!known.read_only && <Streams {...known} />}
          </div>
        )}
      </Loaded>
      <Unknown since={since} read={value?.unknown_lines ?? 0} />
      <Gaps since={since} />
    </div>
  );
}

function figuresOf({ journal, lines, unknown_lines, gaps, lag_s }: Status): Figure[] {
  return journal === null
    ? []
    : [
        { label: 'Lines read', value: figure(lines) },
        {
          label: 'Unknown',
          value: figure(unknown_lines),
          note: unknown_lines > 0 ? `${figure((100 * unknown_lines) / lines, 1)}%` : '',
        },
        { label: 'Gaps', value: figure(gaps), isBad: gaps > 0 },
        { label: 'Lag', value: duration(lag_s) },
        {
          label: 'Backlog',
          value: spokenBytes(journal.backlog_bytes),
          note: `of ${spokenBytes(journal.limit_bytes)}`,
        },
      ];
}

/** With `isLost`, the service no longer answers, and what it said last proves nothing. */
function Parts({ store, journal, sources, doubt, isLost }: Status & { isLost: boolean }): VNode {
  const parts: [name: string, words: string, trouble: string | null][] = [
    ['Store', store.location, store.trouble],
  ];
  if (isLost) parts.unshift(['stagewatch', '', 'It does not answer. The figures below may be out of date.']);
  if (journal !== null) {
    const { backlog_batches, refused, undelivered_alerts: waiting } = journal;
    const refusals =
      refused === 0
        ? null
        : `The store refused ${counted(refused, 'record')}. "stagewatch refused" lists them.`;
    const undelivered =
      waiting === 0
        ? null
        : `${counted(waiting, 'notification')} not yet delivered. The service's log says why.`;
    parts.push(
      [
        'Journal',
        `${counted(backlog_batches, 'batch', 'batches')} waiting for the store`,
        journal.trouble ?? refusals,
      ],
      ['Notifications', waiting === 0 ? 'None is waiting' : '', undelivered],
    );
  }
  for (const { description, matched, streams, trouble } of sources)
    parts.push([
      description,
      `${matched === null ? '' : `${matched} matched, `}${counted(streams, 'stream')} open`,
      trouble ?? (matched === 0 ? 'It matches nothing, so no lines are read from it.' : null),
    ]);
  for (const { stream, text } of doubt) parts.push([visible(stream), '', text]);
  return (
    <Card title="Service">
      <ul class="items">
        {parts.map(([name, words, trouble]) => (
          <li>
            {trouble !== null ? (
              <Icon name="error" label="in trouble" />
            ) : isLost ? (
              <Icon name="unfinished" label="not known" />
            ) : (
              <Icon name="succeeded" label="well" />
            )}
            <div>
              {name}
              <p class="muted">{words}</p>
              {trouble !== null && <p class="bad">{trouble}</p>}
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Streams({ streams }: Status): VNode {
  return (
    <Card title="Streams" note="the most recently active">
      {streams.length === 0 ? (
        <Empty>
          No line has been read since the start. <code>stagewatch doctor</code> checks the sources.
        </Empty>
      ) : (
        <Table
          label="Streams"
          rows={streams}
          columns={[
            { title: 'Stream', class: 'text grow', cell: ({ name }) => visible(name) },
            { title: 'Lines', class: 'number', cell: ({ lines }) => figure(lines) },
            { title: 'Lag', class: 'number', cell: ({ lag_s }) => duration(lag_s) },
            { title: 'Last read', class: 'number muted', cell: ({ read_at }) => <When time={read_at} /> },
          ]}
        />
      )}
    </Card>
  );
}

/** `read` counts the unknown lines that this service has read since it started. */
function Unknown({ since, read }: { since: string | undefined; read: number }): VNode {
  const [everyMs, setEveryMs] = useState<number | undefined>(undefined);
  const answer = useApi<UnknownLines>('unknown-lines', { since }, { everyMs });
  const isBehind = since === undefined && read > 0 && answer.value?.lines === 0;
  useEffect(() => setEveryMs(isBehind ? 2 * SECOND : undefined), [isBehind]);
  const none =
    since !== undefined
      ? 'No unknown line is dated in this period. Lines without a time show under "Any time".'
      : isBehind
        ? `The store does not have the ${counted(read, 'unknown line')} that the service has read.`
        : 'No unknown line is stored.';
  return (
    <Card
      title="Commonest unknown lines"
      note="stored and searchable, but on no timeline"
      tools={<Choice name="since" label="Period of unknown lines and gaps" options={PERIODS} />}
    >
      <Loaded answer={answer}>
        {({ templates, lines, complete }) =>
          templates.length === 0 ? (
            <Empty>{none}</Empty>
          ) : (
            <>
              <Table
                label="Unknown lines"
                rows={templates}
                columns={[
                  { title: 'Lines', class: 'number', cell: ({ count }) => figure(count) },
                  { title: 'Template', class: 'text code', cell: ({ template }) => visible(template) },
                  {
                    title: 'Example',
                    class: 'text code muted wide',
                    cell: ({ example }) => visible(example),
                  },
                ]}
              />
              <footer class="muted">
                <span>
                  {!complete && `These are of ${figure(lines)} lines. Older ones are left out. `}
                  <code>stagewatch grammar explain LINE</code> says why a line matched no form.
                </span>
                <a href={linkTo('lines', null, { kind: 'unknown', since })}>See the lines</a>
              </footer>
            </>
          )
        }
      </Loaded>
    </Card>
  );
}

function Gaps({ since }: { since: string | undefined }): VNode {
  const answer = useApi<Listing<LogEvent>>('events', {
    kind: 'gap',
    since,
    order: 'newest',
    limit: MOST_GAPS,
  });
  return (
    <Card
      title="Gaps"
      note={answer.value?.next ? `the latest ${MOST_GAPS}` : 'where lines may have been missed'}
    >
      <Listed
        answer={answer}
        empty="No gap is recorded."
        label="Gaps"
        columns={[
          { title: 'When', class: 'muted', cell: ({ time }) => <When time={time} /> },
          { title: 'Stream', class: 'clip wide', cell: ({ pod, stream }) => pod?.name ?? stream },
          {
            title: 'What',
            class: 'text grow',
            cell: ({ id, message }) => (
              <a class="quiet" href={linkTo('lines', null, { event: id })}>
                {visible(message)}
              </a>
            ),
          },
          {
            title: 'Submission',
            class: 'clip',
            cell: ({ submission, id }) =>
              submission === null ? (
                NONE
              ) : (
                <a href={submissionLink(submission, { event: id })}>{submission}</a>
              ),
          },
        ]}
      />
    </Card>
  );
}

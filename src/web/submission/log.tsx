import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { LogEvent } from '../../core/model/events.js';
import { SECOND } from '../../core/model/units.js';
import { visible } from '../format.js';
import { Icon } from '../parts/icon.js';
import { Empty } from '../parts/layout.js';
import { Loaded, Trouble } from '../parts/loaded.js';
import { useAnswer } from '../service/answers.js';
import { get, type Listing } from '../service/api.js';

const LINES_AT_ONCE = 1000;
const MOST_LISTINGS_TO_SEEK = 20;
const MOST_UNFOLDED_LINES = 6;
const LEAD_IN_PX = 100;
/** The service announces only lines that change a timeline, so the rest are polled for. */
const REFRESH_MS = 5 * SECOND;

const FAILURES = new Set<LogEvent['kind']>([
  'traceback',
  'exception',
  'pipeline_error',
  'request_failure',
  'service_timeout',
]);
const WARNINGS = new Set<LogEvent['kind']>(['gap', 'pod_status', 'retry', 'connection_retry', 'signal']);

export interface Period {
  since?: string | undefined;
  until?: string | undefined;
}

interface LogProps extends Period {
  submission: string;
  stage?: string;
  search?: string | undefined;
  /** The id of the event to go to. */
  sought?: string | undefined;
}

export function Log({ sought, ...filter }: LogProps): VNode {
  const { stage, search } = filter;
  const [listings, setListings] = useState(1);
  const load = async (signal: AbortSignal): Promise<Listing<LogEvent>> => {
    const all: Listing<LogEvent> = { items: [], next: null };
    for (let read = 1; ; read++) {
      const listing = await get<Listing<LogEvent>>(
        'events',
        { ...filter, limit: LINES_AT_ONCE, cursor: all.next },
        signal,
      );
      all.items.push(...listing.items);
      all.next = listing.next;
      const isSeeking =
        sought !== undefined && read < MOST_LISTINGS_TO_SEEK && !all.items.some(({ id }) => id === sought);
      if (listing.next === null || (read >= listings && !isSeeking)) return all;
    }
  };
  const answer = useAnswer(JSON.stringify([filter, sought, listings]), load, {
    on: 'timeline',
    everyMs: REFRESH_MS * listings,
  });

  return (
    <Loaded answer={answer}>
      {({ items, next }) => (
        <>
          {sought !== undefined && !answer.isStale && !items.some(({ id }) => id === sought) && (
            <Trouble>
              The line that the link names is not among these. It may have expired, or turned out to be
              another submission's.
            </Trouble>
          )}
          {items.length === 0 ? (
            <Empty>
              {search === undefined
                ? 'No lines are stored. They may have expired before their timeline.'
                : 'No line has that text.'}
            </Empty>
          ) : (
            <Lines
              events={items}
              sought={sought}
              label={stage === undefined ? 'All log lines' : `Log lines of ${stage}`}
            />
          )}
          {next !== null && (
            <footer>
              <button onClick={() => setListings(Math.ceil(items.length / LINES_AT_ONCE) + 1)}>
                Show more lines
              </button>
            </footer>
          )}
        </>
      )}
    </Loaded>
  );
}

function Lines({
  events,
  sought,
  label,
}: {
  events: LogEvent[];
  sought: string | undefined;
  label: string;
}): VNode {
  const list = useRef<HTMLOListElement>(null);
  const isAtEnd = useRef(false);
  const isFound = events.some(({ id }) => id === sought);
  useLayoutEffect(() => {
    const line = list.current?.querySelector<HTMLElement>('[aria-current=true]');
    line?.scrollIntoView({ block: 'center' });
    line?.focus({ preventScroll: true });
  }, [sought, isFound]);
  // A log opens at its first failure, a few lines down.
  useLayoutEffect(() => {
    const failure = sought === undefined ? list.current?.querySelector<HTMLElement>('li.error') : null;
    if (failure) list.current?.scrollTo({ top: failure.offsetTop - LEAD_IN_PX });
  }, []);
  // Whoever has scrolled to the end is following the log.
  useLayoutEffect(() => {
    if (isAtEnd.current) list.current?.scrollTo({ top: list.current.scrollHeight });
  }, [events.length]);

  return (
    <ol
      class="log"
      ref={list}
      tabIndex={0}
      aria-label={label}
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < 4;
      }}
    >
      {events.map((event) => (
        <Line key={event.id} event={event} isSought={event.id === sought} />
      ))}
    </ol>
  );
}

function toneOf({ kind, data }: LogEvent): 'error' | 'warning' | null {
  const hasFailed =
    (kind === 'job_end' && data.status !== 'succeeded') ||
    (kind === 'stress_response' && data.result !== 'healthy') ||
    (kind === 'stress_summary' && data.figure === 'failed' && data.value !== 0);
  return hasFailed || FAILURES.has(kind) ? 'error' : WARNINGS.has(kind) ? 'warning' : null;
}

function Line({ event, isSought }: { event: LogEvent; isSought: boolean }): VNode {
  const { kind, time, time_source, message } = event;
  const tone = toneOf(event);
  const lines = message.split(/[\r\n]+/).filter((line) => line.trim() !== '');
  const text = visible(lines.join('\n'));
  const isFolded = lines.length > MOST_UNFOLDED_LINES && tone === null && !isSought;
  return (
    <li
      class={tone ?? (kind === 'noise' ? 'noise' : '')}
      aria-current={isSought}
      tabIndex={isSought ? -1 : undefined}
    >
      <time>{time_source === 'observed' && time?.slice(11, 19)}</time>
      <span>{tone !== null && <Icon name={tone} label={tone} />}</span>
      {isFolded ? (
        <details>
          <summary>
            {visible(lines.at(kind === 'progress' ? -1 : 0) ?? '')}{' '}
            <span class="muted">({lines.length} lines)</span>
          </summary>
          {text}
        </details>
      ) : (
        <span>{text}</span>
      )}
    </li>
  );
}

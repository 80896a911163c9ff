import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { LogEvent } from '../../core/model/events.js';
import type { Failure } from '../../core/model/timeline.js';
import { SECOND } from '../../core/model/units.js';
import { linkTo, linkWith, type Parameters, revisits } from '../route.js';
import { useAnswer } from '../service/answers.js';
import { type Reach, readLines } from '../service/lines.js';
import { useShared } from '../shared.js';
import { Empty } from './layout.js';
import { Loaded, Trouble } from './loaded.js';
import { Line } from './log-line.js';

const LEAD_IN_PX = 100;
/** The service announces only lines that change a timeline, so the rest are polled for. */
const REFRESH_MS = 5 * SECOND;

interface LogProps {
  label: string;
  /** Of the `events` route. */
  filter: Parameters;
  search?: string | undefined;
  /** The id of the event that a link names. */
  sought?: string | undefined;
  /** Its line is marked. */
  failure?: Failure | null;
  /** Where it opens without either of those. `trouble` is the first error among its last lines, or else its end. */
  opensAt?: 'start' | 'trouble' | 'end';
  /** Where a line's own link leads. By default, to this view. */
  linkOf?: (event: LogEvent) => string;
}

export function Log(props: LogProps): VNode {
  const { filter, search, sought, failure, opensAt = 'start' } = props;
  const opening = {
    event: sought ?? (search ? undefined : (failure?.event ?? undefined)),
    atEnd: opensAt !== 'start',
  };
  const question = JSON.stringify([filter, search, opening]);
  const [asked, setAsked] = useState({ question, earlier: 0, later: 0 });
  const reach: Reach = asked.question === question ? asked : { earlier: 0, later: 0 };
  const answer = useAnswer(
    `${question} ${reach.earlier} ${reach.later}`,
    async (signal) => ({ ...(await readLines({ ...filter, search }, opening, reach, signal)), question }),
    { on: 'timeline', everyMs: REFRESH_MS * (1 + reach.earlier + reach.later) },
  );
  const more = (side: keyof Reach): VNode => (
    <button onClick={() => setAsked({ ...reach, question, [side]: reach[side] + 1 })}>
      Show {side} lines
    </button>
  );

  return (
    <Loaded answer={answer}>
      {({ events, hasEarlier, hasLater, question: answered }) => (
        <>
          {sought !== undefined && !answer.isStale && !events.some(({ id }) => id === sought) && (
            <Trouble>
              The linked line is not in this list. It may have expired, or turned out to be another
              submission's.{' '}
              {filter.submission && <a href={linkTo('lines', null, { event: sought })}>Look in its stream</a>}
            </Trouble>
          )}
          {events.length === 0 ? (
            <Empty>{search ? 'No line has that text.' : 'No lines are stored. They may have expired.'}</Empty>
          ) : (
            <Lines {...props} events={events} answered={answered} />
          )}
          {(hasEarlier || hasLater) && (
            <footer>
              {hasEarlier && more('earlier')}
              {hasLater && more('later')}
            </footer>
          )}
        </>
      )}
    </Loaded>
  );
}

/** Two copies of one log both keep their lines, so lines without a pod are told apart by their stream. */
function sourceOf(event: LogEvent | undefined): string {
  const { name = event?.stream ?? '', container = null } = event?.pod ?? {};
  return container === null ? name : `${name} / ${container}`;
}

function Lines({
  events,
  answered,
  label,
  search,
  sought,
  failure,
  opensAt = 'start',
  linkOf = ({ id }): string => linkWith({ event: id, find: null }),
}: LogProps & { events: LogEvent[]; answered: string }): VNode {
  const list = useRef<HTMLOListElement>(null);
  const isAtEnd = useRef(false);
  const visit = useShared(revisits);
  const isMixed = events.some((event) => sourceOf(event) !== sourceOf(events[0]));
  // Whoever has scrolled to the end is following the log.
  useLayoutEffect(() => {
    if (isAtEnd.current) list.current?.scrollTo({ top: list.current.scrollHeight });
  }, [events.at(-1)?.id]);
  // A log opens a few lines above what matters most in it.
  useLayoutEffect(() => {
    const find = (selector: string): HTMLElement | null | undefined => list.current?.querySelector(selector);
    const current = find('[aria-current=true]');
    // A traceback can be taller than the list, and its error comes last.
    const line =
      find('[aria-current=true] mark') ?? current ?? find('mark') ?? find('.cause') ?? find('li.error');
    list.current?.scrollTo({
      top:
        line && opensAt !== 'end'
          ? line.offsetTop - LEAD_IN_PX
          : opensAt === 'start'
            ? 0
            : list.current.scrollHeight,
    });
    current?.focus({ preventScroll: true });
  }, [answered, visit]);

  return (
    <ol
      class="log"
      ref={list}
      tabIndex={0}
      aria-label={label}
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        isAtEnd.current = sought === undefined && scrollHeight - scrollTop - clientHeight < 4;
      }}
    >
      {events.map((event, at) => (
        <Line
          key={event.id}
          {...{ event, search }}
          link={linkOf(event)}
          source={isMixed && sourceOf(event) !== sourceOf(events[at - 1]) ? sourceOf(event) : null}
          isSought={event.id === sought}
          rootError={event.id === failure?.event ? failure.text : undefined}
        />
      ))}
    </ol>
  );
}

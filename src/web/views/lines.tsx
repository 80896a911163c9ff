import type { VNode } from 'preact';
import type { LogEvent } from '../../core/model/events.js';
import { visible } from '../format.js';
import { Choice, Narrowing, PERIODS, Search } from '../parts/fields.js';
import { Card, Heading } from '../parts/layout.js';
import { Loaded } from '../parts/loaded.js';
import { Log } from '../parts/log.js';
import { linkTo, type Route, submissionLink } from '../route.js';
import { useApi } from '../service/answers.js';
import type { Listing } from '../service/api.js';

const linkOf = ({ id }: LogEvent): string => linkTo('lines', null, { event: id });

/** The lines of every stream, whether or not they belong to a submission. */
export function LinesView({ parameters: { event, undecided, find, kind, since } }: Route): VNode {
  if (event !== undefined) return <InItsStream id={event} isUndecided={undecided !== undefined} />;
  return (
    <div class="stack">
      <Heading title="Lines" note="From all streams. Click a line's time to see the lines around it." />
      <Card
        title="Newest"
        tools={
          <>
            <Narrowing name="kind" />
            <Search name="find" label="Find in all lines" />
            <Choice name="since" label="Period" options={PERIODS} />
          </>
        }
      >
        <Log label="Log lines" filter={{ kind, since }} search={find} linkOf={linkOf} opensAt="end" />
      </Card>
    </div>
  );
}

function InItsStream({ id, isUndecided }: { id: string; isUndecided: boolean }): VNode {
  const answer = useApi<Listing<LogEvent>>('events', { start: id, limit: 1 });
  return (
    <div class="stack">
      <Heading
        title="A line in its stream"
        note={
          isUndecided
            ? 'The log does not decide whose line it is. Its alert lists the candidates.'
            : undefined
        }
        tools={<a href={linkTo('lines')}>All lines</a>}
      />
      <Loaded answer={answer}>
        {({ items }) =>
          items.map(({ stream, pod, submission }) => (
            <Card
              title={visible(pod?.name ?? stream)}
              tools={
                submission !== null &&
                !isUndecided && (
                  <a href={submissionLink(submission, { event: id })}>Timeline of {submission}</a>
                )
              }
            >
              <Log label="Log lines" filter={{ stream }} sought={id} linkOf={linkOf} />
            </Card>
          ))
        }
      </Loaded>
    </div>
  );
}

import type { VNode } from 'preact';
import type { Alert, ListedRule } from '../../core/model/alerts.js';
import { AlertList } from '../parts/alert-list.js';
import { Choice, PERIODS } from '../parts/fields.js';
import { Card, Empty, Heading } from '../parts/layout.js';
import { Loaded } from '../parts/loaded.js';
import { Pager } from '../parts/table.js';
import { linkWith, type Parameters, type Route } from '../route.js';
import { useApi } from '../service/answers.js';
import type { Listing } from '../service/api.js';
import { Silences } from './silences.js';

interface Group {
  title: string;
  filter: Parameters;
  /** How many are shown beside the other groups. */
  few: number;
}

const GROUPS: Record<string, Group> = {
  firing: { title: 'Firing', filter: { state: 'firing', silenced: 'false' }, few: 50 },
  silenced: { title: 'Silenced', filter: { state: 'firing', silenced: 'true' }, few: 5 },
  resolved: { title: 'Resolved', filter: { state: 'resolved' }, few: 20 },
};
const STATES = {
  '': 'Any state',
  ...Object.fromEntries(Object.entries(GROUPS).map(([state, { title }]) => [state, title])),
};
const MANY = 50;

export function AlertsView({ parameters }: Route): VNode {
  const listed = useApi<Listing<ListedRule>>('rules', {}).value?.items ?? [];
  const titles = Object.fromEntries(listed.map(({ name, title }) => [name, title]));
  const chosen = Object.entries(GROUPS).filter(([state]) => state === parameters.state);
  return (
    <div class="stack">
      <Heading
        title="Alerts"
        note="The period filters only resolved alerts."
        tools={
          <>
            <Choice name="state" label="State" options={STATES} />
            <Choice name="rule" label="Rule" options={{ '': 'Any rule', ...titles }} />
            <Choice name="since" label="Period" options={PERIODS} />
          </>
        }
      />
      <div class="grid aside">
        <div class="stack">
          {(chosen.length > 0 ? chosen : Object.entries(GROUPS)).map(([state, group]) => (
            <Alerts key={state} {...{ state, group, parameters }} />
          ))}
        </div>
        <Silences titles={titles} rule={parameters.silence} submission={parameters.of} />
      </div>
    </div>
  );
}

function Alerts({
  state,
  group: { title, filter, few },
  parameters,
}: { state: string; group: Group } & Pick<Route, 'parameters'>): VNode | null {
  const isAlone = parameters.state === state;
  const narrowed = { rule: parameters.rule, since: state === 'resolved' ? parameters.since : undefined };
  const answer = useApi<Listing<Alert>>(
    'alerts',
    { ...filter, ...narrowed, ...(isAlone ? { limit: MANY, cursor: parameters.cursor } : { limit: few }) },
    { on: 'alerts' },
  );
  if (state === 'silenced' && !isAlone && !answer.value?.items.length) return null;
  return (
    <Card title={title} note={state === 'firing' && 'and not silenced'}>
      <Loaded answer={answer}>
        {({ items, next }) => (
          <>
            {items.length > 0 ? (
              <AlertList alerts={items} folded={state !== 'firing'} />
            ) : (
              <Empty>
                None{(narrowed.rule ?? narrowed.since) !== undefined && ' matches the filters'}.{' '}
                {state === 'firing' && (
                  <>
                    <code>stagewatch alerts test</code> shows whether an alert would reach you.
                  </>
                )}
              </Empty>
            )}
            {isAlone ? (
              <Pager next={next} />
            ) : (
              next !== null && (
                <footer>
                  <a href={linkWith({ state, cursor: next })}>Older →</a>
                </footer>
              )
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Alert, ListedRule, Silence } from '../../core/model/alerts.js';
import { AlertList } from '../parts/alert-list.js';
import { Choice, Field, Options, PERIODS, submitted } from '../parts/fields.js';
import { Card, Empty, Heading } from '../parts/layout.js';
import { Loaded, Trouble } from '../parts/loaded.js';
import { When } from '../parts/marks.js';
import { Pager } from '../parts/table.js';
import { adjust, type Route } from '../route.js';
import { useAction, useApi } from '../service/answers.js';
import { type Listing, post, request } from '../service/api.js';
import { news } from '../service/live.js';

const SPANS = { '1h': '1 hour', '4h': '4 hours', '1d': '1 day', '7d': '1 week' };

const MOST_FIRING = 100;

export function AlertsView({ parameters: { rule, since, cursor, silence, of } }: Route): VNode {
  const listed = useApi<Listing<ListedRule>>('rules', {}).value?.items ?? [];
  const titles = Object.fromEntries(listed.map(({ name, title }) => [name, title]));
  const firing = useApi<Listing<Alert>>(
    'alerts',
    { state: 'firing', rule, since, limit: MOST_FIRING },
    { on: 'alerts' },
  );
  const resolved = useApi<Listing<Alert>>(
    'alerts',
    { state: 'resolved', rule, since, cursor, limit: 20 },
    { on: 'alerts' },
  );
  const matching = (rule ?? since) === undefined ? '' : ' that matches the filters';
  return (
    <div class="stack">
      <Heading
        title="Alerts"
        note="Each quoted line leads to its place in the log."
        tools={
          <>
            <Choice name="rule" label="Rule" options={{ '': 'Any rule', ...titles }} />
            <Choice name="since" label="Period" options={PERIODS} />
          </>
        }
      />
      <div class="grid aside">
        <div class="stack">
          <Card
            title="Firing"
            note={firing.value?.next && `the newest ${MOST_FIRING}; choose a rule to see others`}
          >
            <Loaded answer={firing}>
              {({ items }) =>
                items.length > 0 ? (
                  <AlertList alerts={items} />
                ) : (
                  <Empty>
                    None{matching}. <code>stagewatch alerts test</code> shows whether one would reach you.
                  </Empty>
                )
              }
            </Loaded>
          </Card>
          <Card title="Resolved">
            <Loaded answer={resolved}>
              {({ items, next }) => (
                <>
                  {items.length > 0 ? <AlertList alerts={items} folded /> : <Empty>None{matching}.</Empty>}
                  <Pager next={next} />
                </>
              )}
            </Loaded>
          </Card>
        </div>
        <Silences titles={titles} rule={silence} submission={of} />
      </div>
    </div>
  );
}

interface SilencesProps {
  titles: Record<string, string>;
  /** `rule` and `submission` are those of the alert whose Silence link was followed. */
  rule: string | undefined;
  submission: string | undefined;
}

function Silences({ titles, rule, submission }: SilencesProps): VNode {
  const answer = useApi<Listing<Silence>>('silences', {}, { on: 'alerts' });
  const { run, isBusy, error } = useAction();
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (rule !== undefined) form.current?.querySelector<HTMLElement>('[name=for]')?.focus();
  }, [rule, submission]);
  const change = (send: () => Promise<unknown>): void =>
    run(async () => {
      await send();
      adjust({ silence: null, of: null });
      form.current?.reset();
      news.set('alerts');
    });

  return (
    <Card title="Silences" note="hold back notifications">
      <Loaded answer={answer}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty>None is in force.</Empty>
          ) : (
            <ul class="items">
              {items.map((each) => (
                <li key={each.id}>
                  <div>
                    {each.rule === null ? 'Every rule' : (titles[each.rule] ?? each.rule)}, for{' '}
                    {each.submission ?? 'every submission'}
                    <p class="muted">
                      Ends <When time={each.ends_at} />
                      {each.comment && ` · ${each.comment}`}
                    </p>
                  </div>
                  <button
                    onClick={() => change(() => request('DELETE', `silences/${encodeURIComponent(each.id)}`))}
                  >
                    End now
                  </button>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      <form
        class="form"
        ref={form}
        key={`${rule ?? ''} ${submission ?? ''}`}
        onSubmit={submitted((fields) => change(() => post('silences', fields)))}
      >
        <Field label="Rule to silence" wide>
          <select name="rule">
            <Options of={{ '': 'Every rule', ...titles }} chosen={rule} />
          </select>
        </Field>
        <Field label="For">
          <select name="for">
            <Options of={SPANS} />
          </select>
        </Field>
        <Field label="Submission" wide>
          <input name="submission" defaultValue={submission} placeholder="Every submission" />
        </Field>
        <Field label="Comment" wide>
          <input name="comment" maxLength={1000} />
        </Field>
        <button class="primary" aria-disabled={isBusy}>
          Add silence
        </button>
      </form>
      {error !== null && <Trouble>{error}</Trouble>}
    </Card>
  );
}

import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Silence } from '../../core/model/alerts.js';
import { keysMeantBy } from '../../core/model/names.js';
import type { Submission } from '../../core/model/timeline.js';
import { Field, type Filled, Options, submitted } from '../parts/fields.js';
import { Card, Empty } from '../parts/layout.js';
import { Loaded, Trouble } from '../parts/loaded.js';
import { When } from '../parts/marks.js';
import { Question } from '../parts/question.js';
import { adjust } from '../route.js';
import { useAction, useApi } from '../service/answers.js';
import { type Listing, post, request } from '../service/api.js';
import { news } from '../service/live.js';

const SPANS: Record<string, string> = { '1h': '1 hour', '4h': '4 hours', '1d': '1 day', '7d': '1 week' };

interface SilencesProps {
  titles: Record<string, string>;
  /** `rule` and `submission` are those of the alert whose Silence link was followed. */
  rule: string | undefined;
  submission: string | undefined;
}

export function Silences({ titles, rule, submission }: SilencesProps): VNode {
  const answer = useApi<Listing<Silence>>('silences', {}, { on: 'alerts' });
  const { run, isBusy, error } = useAction();
  const [sweeping, setSweeping] = useState<Filled | null>(null);
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (rule !== undefined) form.current?.querySelector<HTMLElement>('[name=for]')?.focus();
  }, [rule, submission]);

  const add = (fields: Filled): void =>
    run(async () => {
      await post('silences', fields);
      adjust({ silence: null, of: null });
      form.current?.reset();
      news.set('alerts');
    });
  const end = (id: string): void =>
    run(async () => {
      await request('DELETE', `silences/${encodeURIComponent(id)}`);
      news.set('alerts');
    });
  const onSubmit = submitted((fields) => {
    if ((fields.rule ?? fields.submission) !== undefined) add(fields);
    else if (!isBusy) setSweeping(fields);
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
                    {each.submission !== null && <IfUnknown name={each.submission} />}
                    <p class="muted">
                      Ends <When time={each.ends_at} />
                      {each.comment && ` · ${each.comment}`}
                    </p>
                  </div>
                  <button aria-disabled={isBusy} onClick={({ detail }) => detail < 2 && end(each.id)}>
                    End now
                  </button>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      <form class="form" ref={form} key={`${rule ?? ''} ${submission ?? ''}`} onSubmit={onSubmit}>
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
          <input name="submission" defaultValue={submission} placeholder="Every submission" maxLength={500} />
        </Field>
        <Field label="Comment" wide>
          <input name="comment" maxLength={1000} />
        </Field>
        <button class="primary" aria-disabled={isBusy}>
          Add silence
        </button>
      </form>
      {error !== null && <Trouble>{error}</Trouble>}
      {sweeping !== null && (
        <Question
          title="Silence everything?"
          answers={[['Silence everything', () => add(sweeping)]]}
          onClose={() => setSweeping(null)}
        >
          No rule or submission is chosen, so nobody will be notified of any alert for{' '}
          {SPANS[sweeping.for ?? '']}.
        </Question>
      )}
    </Card>
  );
}

/** An unknown name is accepted, since its submission may come later. It may also be a typo, so the list points it out. */
function IfUnknown({ name }: { name: string }): VNode | null {
  const { value } = useApi<Listing<Submission>>('submissions', { search: name, limit: 1000 });
  const keys = keysMeantBy(name);
  const isUnknown = value?.next === null && !value.items.some(({ key }) => keys.includes(key));
  return isUnknown ? <p class="bad">No submission has this name yet, so nothing is held back.</p> : null;
}

import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { SECOND } from '../../core/model/units.js';
import type { ProbeKind, ProbeRun, Protocol } from '../../probing/probes.js';
import { figure, NONE } from '../format.js';
import { Field, type Filled, Options, submitted } from '../parts/fields.js';
import { Card, Empty, Heading } from '../parts/layout.js';
import { Loaded, Trouble } from '../parts/loaded.js';
import { State, When } from '../parts/marks.js';
import { Listed } from '../parts/table.js';
import { go, linkTo, type Route, submissionLink } from '../route.js';
import { useAction, useApi } from '../service/answers.js';
import { type Listing, post } from '../service/api.js';

export const KINDS: Record<ProbeKind, string> = { stress_check: 'Stress check', profile: 'Profile' };

const PROTOCOLS: Record<Exclude<Protocol, 'custom'> | '', string> = {
  '': "By the URL's path",
  'kserve-v1': 'KServe v1',
  'kserve-v2': 'KServe v2',
  openai: 'OpenAI completions',
  'openai-chat': 'OpenAI chat',
  flywheel: 'Flywheel',
};

export function ProbesView({ parameters: { submission, cursor } }: Route): VNode {
  const allowed = useApi<{ allowed: string[] }>('probes/allowed');
  const runs = useApi<Listing<ProbeRun>>('probes', { cursor, limit: 20 }, { everyMs: 3 * SECOND });
  return (
    <div class="stack">
      <Heading
        title="Probes"
        note="The service sends requests to an inference endpoint, and measures the answers."
      />
      <Card title="Start one">
        <Loaded answer={allowed}>
          {({ allowed: patterns }) =>
            patterns.length > 0 ? (
              <ProbeForm patterns={patterns} submission={submission} />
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
    </div>
  );
}

/** What is left blank is left to the service. */
function requestOf({ url, submission, protocol, batches, ...numbers }: Filled): object {
  return {
    url,
    submission,
    protocol,
    batches: batches?.match(/\d+/g)?.map(Number),
    ...Object.fromEntries(Object.entries(numbers).map(([name, text]) => [name, Number(text)])),
  };
}

function ProbeForm({ patterns, submission }: { patterns: string[]; submission: string | undefined }): VNode {
  const [kind, setKind] = useState<ProbeKind>('stress_check');
  const { run, isBusy, error } = useAction();
  const start = (fields: Filled): void =>
    run(async () => {
      const { id } = await post<ProbeRun>(
        kind === 'profile' ? 'profiles' : 'stress-checks',
        requestOf(fields),
      );
      go(linkTo('probes', id));
    });
  const count = (name: string, label: string): VNode => (
    <Field key={name} label={label}>
      <input name={name} type="number" min={1} placeholder="default" />
    </Field>
  );
  return (
    <form onSubmit={submitted(start)}>
      <div class="form">
        <Field label="Kind">
          <select onChange={({ currentTarget }) => setKind(currentTarget.value as ProbeKind)}>
            <Options of={KINDS} chosen={kind} />
          </select>
        </Field>
        <Field label="Endpoint's URL" wide>
          <input name="url" type="url" required placeholder={patterns[0]} />
        </Field>
        <Field label="Protocol">
          <select name="protocol">
            <Options of={PROTOCOLS} />
          </select>
        </Field>
      </div>
      <div class="form">
        <Field label="Submission whose timeline gets the result" wide>
          <input name="submission" defaultValue={submission} placeholder="None" />
        </Field>
        {kind === 'profile' ? (
          <>
            <Field label="Batch sizes">
              <input name="batches" pattern="[\d, ]+" placeholder="such as 1, 5, 10" />
            </Field>
            {count('samples', 'Samples of each')}
          </>
        ) : (
          [count('requests', 'Requests'), count('concurrency', 'At once')]
        )}
        {count('timeout_s', 'Timeout, s')}
        <button class="primary" aria-disabled={isBusy}>
          Start
        </button>
      </div>
      {error !== null && <Trouble>{error}</Trouble>}
      <footer class="muted">
        Allowed:{' '}
        {patterns.map((pattern) => (
          <code>{pattern}</code>
        ))}
      </footer>
    </form>
  );
}

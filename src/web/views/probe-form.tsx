import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { messageOf } from '../../core/model/errors.js';
import { DAY, SECOND } from '../../core/model/units.js';
import type { Allowance, ProbeKind, ProbeRun, Protocol } from '../../probing/probes.js';
import { Field, type Filled, Options, submitted } from '../parts/fields.js';
import { Trouble } from '../parts/loaded.js';
import { Question } from '../parts/question.js';
import { adjust, go, linkTo } from '../route.js';
import { useAction } from '../service/answers.js';
import { isNotFound, post, request, timelinePath } from '../service/api.js';

export const KINDS: Record<ProbeKind, string> = { stress_check: 'Stress check', profile: 'Profile' };

const PROTOCOLS: Record<Exclude<Protocol, 'custom'> | '', string> = {
  '': "By the URL's path",
  'kserve-v1': 'KServe v1',
  'kserve-v2': 'KServe v2',
  openai: 'OpenAI completions',
  'openai-chat': 'OpenAI chat',
  flywheel: 'Flywheel',
};

/** By the names that the API has for the fields. */
const LABELS = {
  url: "Endpoint's URL",
  protocol: 'Protocol',
  submission: 'Submission',
  batches: 'Batch sizes',
  samples: 'Samples of each',
  requests: 'Requests',
  concurrency: 'At once',
  timeout_s: 'Timeout, s',
};
type Name = keyof typeof LABELS;

const FIELD_IN_ERROR = new RegExp(`(?<=^|[;,.] |\\n)(${Object.keys(LABELS).join('|')})(?:\\.\\d+)?: `, 'g');

/** The service names fields as the API does, and offers ways out that this form does not have. */
function inFormWords(error: unknown): never {
  const message = messageOf(error)
    .replace(FIELD_IN_ERROR, (_, name: Name) => `${LABELS[name]}: `)
    .replace(/; choose .*body_template/, '; choose one from the list');
  throw new Error(message, { cause: error });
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

/** Null if the submission is known. */
function namesNear(submission: string): Promise<string[] | null> {
  return request('GET', timelinePath(submission)).then(
    () => null,
    (error: unknown) => {
      if (isNotFound(error)) return error.nearMatches;
      throw error;
    },
  );
}

interface FormProps {
  allowance: Allowance;
  kind: ProbeKind;
  submission: string | undefined;
}

export function ProbeForm({ allowance, kind, submission }: FormProps): VNode {
  const { allowed, max_requests, max_concurrency } = allowance;
  const [checking, starting] = [useAction(), useAction()];
  const [unknown, setUnknown] = useState<{ fields: Filled; near: string[] } | null>(null);
  const start = (fields: Filled): void =>
    starting.run(async () => {
      const path = kind === 'profile' ? 'profiles' : 'stress-checks';
      const { id } = await post<ProbeRun>(path, requestOf(fields)).catch(inFormWords);
      go(linkTo('probes', id));
    });
  // The API would make a new submission of a mistyped name.
  const onSubmit = submitted((fields) => {
    const { submission: name } = fields;
    if (name === undefined) start(fields);
    else
      checking.run(async () => {
        const near = await namesNear(name);
        if (near === null) start(fields);
        else setUnknown({ fields, near });
      });
  });
  const number = (name: Name, max: number, step: number = 1): VNode => (
    <Field key={name} label={LABELS[name]}>
      <input name={name} type="number" min={step} {...{ max, step }} placeholder="default" />
    </Field>
  );
  const error = checking.error ?? starting.error;

  return (
    <>
      <form onSubmit={onSubmit}>
        <div class="form">
          <Field label="Kind">
            <select onChange={({ currentTarget }) => adjust({ kind: currentTarget.value })}>
              <Options of={KINDS} chosen={kind} />
            </select>
          </Field>
          <Field label={LABELS.url} wide>
            <input name="url" type="url" required maxLength={2000} placeholder={allowed[0]} />
          </Field>
          <Field label={LABELS.protocol}>
            <select name="protocol">
              <Options of={PROTOCOLS} />
            </select>
          </Field>
        </div>
        <div class="form">
          <Field label="Submission whose timeline gets the result" wide>
            <input
              name="submission"
              defaultValue={submission}
              placeholder="None"
              pattern="\s*[A-Za-z0-9][\w.:\/\-]{0,250}\s*"
              title="Letters, digits and . - _ : /"
            />
          </Field>
          {kind === 'profile' ? (
            <>
              <Field label={LABELS.batches}>
                <input
                  name="batches"
                  pattern="\s*[1-9]\d*([, ]+[1-9]\d*)*[, ]*"
                  title={`Whole numbers from 1 to ${max_concurrency}, with commas between them`}
                  placeholder="such as 1, 5, 10"
                />
              </Field>
              {number('samples', max_requests)}
            </>
          ) : (
            [number('requests', max_requests), number('concurrency', max_concurrency)]
          )}
          {number('timeout_s', DAY / SECOND, 0.001)}
          <button class="primary" aria-disabled={checking.isBusy || starting.isBusy}>
            Start
          </button>
        </div>
        {error !== null && <Trouble>{error}</Trouble>}
        <footer class="muted">
          Allowed:{' '}
          {allowed.map((pattern) => (
            <code>{pattern}</code>
          ))}
        </footer>
      </form>
      {unknown !== null && (
        <Question
          title={`No submission is called ${unknown.fields.submission ?? ''}`}
          answers={[
            ...unknown.near.map((name): [string, () => void] => [
              `Use ${name}`,
              (): void => start({ ...unknown.fields, submission: name }),
            ]),
            ['Create it', (): void => start(unknown.fields)],
          ]}
          onClose={() => setUnknown(null)}
        >
          {unknown.near.length > 0 ? 'Did you mean one of these?' : 'No stored name is like it.'} Creating it
          adds a new submission, whose timeline has only this probe.
        </Question>
      )}
    </>
  );
}

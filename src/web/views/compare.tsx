import type { VNode } from 'preact';
import { useId, useState } from 'preact/hooks';
import { groupBy } from '../../core/model/collections.js';
import { byName, DIMENSION_NAMES, DIMENSIONS } from '../../core/model/dimensions.js';
import { COMPARED_TRAITS } from '../../core/model/records.js';
import type { Submission } from '../../core/model/timeline.js';
import type { ComparedFigure, Comparison, Measured } from '../../core/timeline/findings/comparison.js';
import { duration, figure, latency, nameOf, NONE, percentOf } from '../format.js';
import { Field, submitted } from '../parts/fields.js';
import { Card, Empty, Heading } from '../parts/layout.js';
import { Loaded } from '../parts/loaded.js';
import { State } from '../parts/marks.js';
import { Table } from '../parts/table.js';
import { go, linkTo, type Route, submissionLink } from '../route.js';
import { useApi } from '../service/answers.js';
import type { Listing } from '../service/api.js';

type Format = (value: number | null) => string;

const TITLES = {
  ...byName(DIMENSION_NAMES, (name) => DIMENSIONS[name].title),
  status: 'Status',
  model: 'Model',
};
const FIGURES: Record<string, [label: string, format: Format]> = {
  time_to_deploy_s: ['Time to deploy', duration],
  stress_p50_s: ['Stress p50', latency],
  stress_p99_s: ['Stress p99', latency],
  stress_failed: ['Failed in the stress check', figure],
  throughput_3p7s: ['Requests/s within 3.7 s', (value) => figure(value, 2)],
};

export function CompareView({ parameters: { a, b } }: Route): VNode {
  return (
    <div class="stack">
      <Heading
        title="Compare"
        note="For each kind of run, it compares the latest that succeeded. If none did, it takes the latest."
      />
      <form
        class="card form"
        key={`${a ?? ''} ${b ?? ''}`}
        onSubmit={submitted((names) => go(linkTo('compare', null, names)))}
      >
        <SubmissionField name="a" label="Submission A" value={a} />
        <SubmissionField name="b" label="Submission B" value={b} />
        <button class="primary">Compare</button>
      </form>
      {a === undefined || b === undefined ? (
        <Empty>Name two submissions, by any spelling.</Empty>
      ) : (
        <Compared a={a} b={b} />
      )}
    </div>
  );
}

function SubmissionField({
  name,
  label,
  value = '',
}: {
  name: string;
  label: string;
  value: string | undefined;
}): VNode {
  const [typed, setTyped] = useState(value);
  const matches =
    useApi<Listing<Submission>>('submissions', { search: typed.trim(), limit: 12 }).value?.items ?? [];
  const id = useId();
  return (
    <Field label={label} wide>
      <input
        name={name}
        required
        list={id}
        autocomplete="off"
        value={typed}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
      />
      <datalist id={id}>
        {matches.map((match) => (
          <option value={nameOf(match)}>{match.model}</option>
        ))}
      </datalist>
    </Field>
  );
}

function Compared(names: { a: string; b: string }): VNode {
  const answer = useApi<Comparison>('comparison', { a: names.a, b: names.b }, { on: 'submissions' });
  return (
    <Loaded answer={answer}>
      {(comparison) => (
        <div class="stack comparison">
          <Summary {...comparison} />
          {[...groupBy(comparison.parts, ({ run }) => run)].map(([run, parts]) => (
            <Parts run={run} parts={parts} runs={comparison.runs} />
          ))}
        </div>
      )}
    </Loaded>
  );
}

function change(a: number | null, b: number | null, format: Format): string {
  if (a === null || b === null || a === b) return '';
  const sign = b > a ? '+' : '−';
  const percent = a === 0 ? 0 : Math.round((100 * Math.abs(b - a)) / a);
  return `${sign}${format(Math.abs(b - a))}${percent === 0 ? '' : ` (${sign}${percent}%)`}`;
}

/** What failed early was not faster. */
function took(side: Measured | null): number | null {
  return side?.outcome === 'succeeded' ? side.duration_s : null;
}

function Summary({ a, b, configuration, figures }: Comparison): VNode {
  const link = (submission: Submission): VNode => (
    <a href={submissionLink(submission.key)}>{nameOf(submission)}</a>
  );
  const figureRow = ({ name, a: from, b: to }: ComparedFigure): string[] => {
    const [label, format] = FIGURES[name] ?? [name, figure];
    return [label, format(from), format(to), change(from, to, format)];
  };
  const traits = COMPARED_TRAITS.map((name) => [TITLES[name], a[name] ?? NONE, b[name] ?? NONE]);
  return (
    <div class="grid">
      <Sides
        title="What they are"
        columns={['Trait', 'A', 'B']}
        cellClass="text"
        rows={[['Submission', link(a), link(b)], ...traits]}
      />
      <Sides
        title="How they did"
        columns={['Figure', 'A', 'B', 'B against A']}
        cellClass="number"
        rows={figures.map(figureRow)}
      />
      {configuration.length > 0 && (
        <Sides
          title="Settings that differ"
          columns={['Setting', 'A', 'B']}
          cellClass="text"
          rows={configuration.map((setting) => [setting.name, setting.a ?? NONE, setting.b ?? NONE])}
        />
      )}
    </div>
  );
}

function Sides({
  title,
  columns,
  cellClass,
  rows,
}: {
  title: string;
  columns: string[];
  cellClass: string;
  rows: (VNode | string)[][];
}): VNode {
  return (
    <Card title={title}>
      <Table
        label={title}
        rows={rows}
        columns={columns.map((name, at) => ({
          title: name,
          class: at === 0 ? '' : cellClass,
          cell: (row: (VNode | string)[]) => row[at],
        }))}
      />
    </Card>
  );
}

function Parts({ run, parts, runs }: { run: string } & Pick<Comparison, 'parts' | 'runs'>): VNode {
  const which = Object.entries({ A: runs.a, B: runs.b }).flatMap(([side, chosen]) =>
    chosen
      .filter(({ kind, of }) => kind === run && of > 1)
      .map(({ nth, of }) => `${side}: run ${nth} of ${of}`),
  );
  const longest_s = Math.max(...parts.flatMap(({ a, b }) => [a?.duration_s ?? 0, b?.duration_s ?? 0]));
  const words = (side: Measured | null): VNode | string =>
    side === null ? (
      NONE
    ) : side.outcome === 'succeeded' ? (
      duration(side.duration_s)
    ) : (
      <State state={side.outcome} />
    );
  const bar = (side: Measured | null, name: string): VNode => (
    <i
      class={`${name} ${side?.outcome ?? ''}`}
      style={{ width: percentOf(side?.duration_s ?? 0, longest_s) }}
    />
  );
  return (
    <Card title={run.charAt(0).toUpperCase() + run.slice(1)} note={which.join(', ')}>
      <Table
        label={`Stages of the ${run} run`}
        rows={parts}
        classOf={({ step }) => (step === null ? '' : 'minor')}
        columns={[
          { title: 'Stage', class: 'clip', cell: ({ stage, step }) => step ?? stage },
          { title: 'A', class: 'number', cell: ({ a }) => words(a) },
          { title: 'B', class: 'number', cell: ({ b }) => words(b) },
          {
            title: 'B against A',
            class: 'number',
            cell: ({ a, b }) => change(took(a), took(b), duration),
          },
          {
            title: 'A above, B below',
            class: 'wide grow',
            cell: ({ a, b }) => (
              <span class="pair">
                {bar(a, 'a')}
                {bar(b, 'b')}
              </span>
            ),
          },
        ]}
      />
    </Card>
  );
}

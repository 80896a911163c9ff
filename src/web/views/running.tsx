import type { VNode } from 'preact';
import type { Submission } from '../../core/model/timeline.js';
import { SECOND } from '../../core/model/units.js';
import { isSlow } from '../../core/model/usual.js';
import { duration, nameOf, NONE, percentOf } from '../format.js';
import { useFew } from '../parts/few.js';
import { Card, Empty } from '../parts/layout.js';
import { Loaded } from '../parts/loaded.js';
import { Badge } from '../parts/marks.js';
import { Table } from '../parts/table.js';
import { submissionLink } from '../route.js';
import type { Answer } from '../service/answers.js';
import type { Listing } from '../service/api.js';
import { useNow } from '../service/clock.js';
import { useUsual, type Usual } from '../service/usual.js';

const FIRST_ROWS = 11;
/** The meter's length, in medians. */
const METER = 1.5;

interface Row {
  submission: Submission;
  stage: string;
  age_s: number | null;
  usual: Usual | undefined;
  slow: boolean;
}

/** The stages that are running, with those that are slow first, and then the newest submissions'. */
export function Running({ answer }: { answer: Answer<Listing<Submission>> }): VNode {
  const now = useNow(SECOND);
  const { usualOf } = useUsual();
  const rows = (answer.value?.items ?? [])
    .flatMap((submission) =>
      submission.running.map(({ stage, since }): Row => {
        const age_s = since === null ? null : Math.max(0, Math.floor((now - Date.parse(since)) / SECOND));
        const usual = usualOf(stage, submission.model_size);
        return {
          submission,
          stage,
          age_s,
          usual,
          slow: age_s !== null && usual !== undefined && isSlow(age_s, usual),
        };
      }),
    )
    .sort((a, b) => Number(b.slow) - Number(a.slow));
  const { shown, toggle } = useFew('running', rows, FIRST_ROWS);

  return (
    <Card title="Running now" tools={toggle}>
      <Loaded answer={answer}>
        {() =>
          rows.length === 0 ? (
            <Empty>Nothing is running. A stage appears here as its first line is read.</Empty>
          ) : (
            <Table
              label="Running stages"
              rows={shown}
              keyOf={({ submission, stage }) => `${submission.key}/${stage}`}
              columns={[
                {
                  title: 'Submission',
                  class: 'clip',
                  cell: (row) => (
                    <>
                      <a href={submissionLink(row.submission.key, { stage: row.stage })}>
                        {nameOf(row.submission)}
                      </a>
                      <p class="phone">
                        <StageName {...row} />
                      </p>
                    </>
                  ),
                },
                {
                  title: 'Stage',
                  class: 'wide clip',
                  cell: (row) => <StageName {...row} />,
                },
                { title: 'For', class: 'number', cell: ({ age_s }) => duration(age_s) },
                { title: 'Against usual', class: 'wide grow', cell: (row) => <Meter {...row} /> },
                { title: 'Usual', class: 'number muted', cell: ({ usual }) => duration(usual?.p50_s) },
              ]}
            />
          )
        }
      </Loaded>
    </Card>
  );
}

function StageName({ stage, slow }: Row): VNode {
  return (
    <>
      {slow && <Badge tone="warn">overdue</Badge>} {stage}
    </>
  );
}

function Meter({ age_s, usual, slow }: Row): VNode {
  if (age_s === null || usual === undefined) return <span class="muted">{NONE}</span>;
  return (
    <span
      class={`meter${slow ? ' slow' : ''}`}
      role="img"
      aria-label={`${Math.round((100 * age_s) / (usual.p50_s || 1))}% of the usual time`}
    >
      <i style={{ width: percentOf(age_s, usual.p50_s * METER) }} />
      <b style={{ left: percentOf(1, METER) }} />
    </span>
  );
}

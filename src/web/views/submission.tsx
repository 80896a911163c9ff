import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { isOfPipeline, isStillRunning } from '../../core/model/stage-references.js';
import type { Timeline } from '../../core/model/timeline.js';
import { SECOND } from '../../core/model/units.js';
import { duration, figure, latency, moment, nameOf } from '../format.js';
import { Search } from '../parts/fields.js';
import { Card, Empty, type Figure, Figures, Heading } from '../parts/layout.js';
import { Loaded } from '../parts/loaded.js';
import { Log } from '../parts/log.js';
import { State } from '../parts/marks.js';
import { adjust, linkTo, linkWith, type Route, submissionLink } from '../route.js';
import { useInSight } from '../scrolling.js';
import { useApi } from '../service/answers.js';
import { timelinePath } from '../service/api.js';
import { FailureCard } from '../submission/failure-card.js';
import { Findings } from '../submission/findings.js';
import { isWaiting } from '../submission/placing.js';
import { ProfileCard } from '../submission/profile-card.js';
import { ProgressCard } from '../submission/progress-card.js';
import { Records } from '../submission/records.js';
import { StressCard } from '../submission/stress-card.js';
import { Waterfall } from '../submission/waterfall.js';

/** Of each kind: the bars that took longest, and the latest checks and profiles. */
const MOST_CARDS = 6;
/** A running stage becomes overdue without a new line, so no news tells of it. */
const RUNNING_REFRESH_MS = 5 * SECOND;

export function SubmissionView({ subject: name = '', parameters }: Route): VNode {
  const [everyMs, setEveryMs] = useState<number | undefined>(undefined);
  const answer = useApi<Timeline>(timelinePath(name), {}, { on: 'timeline', everyMs });
  const isRunning = Boolean(answer.value?.submission.running.length);
  useEffect(() => setEveryMs(isRunning ? RUNNING_REFRESH_MS : undefined), [isRunning]);
  if (answer.error?.status === 404) return <NotFound name={name} near={answer.error.nearMatches} />;
  return (
    <>
      {answer.value === undefined && <Heading title={name} />}
      <Loaded answer={answer}>{(timeline) => <Whole timeline={timeline} parameters={parameters} />}</Loaded>
    </>
  );
}

function Whole({ timeline, parameters }: { timeline: Timeline; parameters: Route['parameters'] }): VNode {
  const { submission, failure, runs, progress, stress_checks, profiles } = timeline;
  const { key, status, model, model_size, gpu, developer, time } = submission;
  const facts = [model, model_size, gpu, developer && `by ${developer}`, time && moment(time)];
  const longest = progress.toSorted((a, b) => (b.elapsed_s ?? 0) - (a.elapsed_s ?? 0)).slice(0, MOST_CARDS);
  return (
    <div class="stack">
      <Heading
        title={nameOf(submission)}
        note={facts.filter(Boolean).join(' · ')}
        tools={
          <>
            <Figures figures={figuresOf(timeline)} />
            <a class="button" href={linkTo('compare', null, { a: key })}>
              Compare
            </a>
            <a class="button" href={linkTo('probes', null, { submission: key })}>
              Probe
            </a>
          </>
        }
      >
        <State state={status} />
      </Heading>
      {failure !== null && <FailureCard failure={failure} runs={runs} />}
      <Findings timeline={timeline} />
      <Waterfall timeline={timeline} />
      <div class="grid thirds">
        {progress
          .filter((bar) => longest.includes(bar))
          .map((bar) => (
            <ProgressCard bar={bar} />
          ))}
        {stress_checks.slice(-MOST_CARDS).map((check) => (
          <StressCard check={check} isRunning={isStillRunning(check, runs)} />
        ))}
        {profiles.slice(-MOST_CARDS).map((profile) => (
          <ProfileCard profile={profile} />
        ))}
      </div>
      {Math.max(progress.length, stress_checks.length, profiles.length) > MOST_CARDS && (
        <p class="muted">
          Only the {MOST_CARDS} longest bars, and the {MOST_CARDS} latest checks and profiles, are drawn.{' '}
          <code>stagewatch timeline {key} --json</code> has them all.
        </p>
      )}
      <Records timeline={timeline} />
      <WholeLog timeline={timeline} parameters={parameters} />
    </div>
  );
}

function WholeLog({
  timeline,
  parameters: { stage, event, lines, find },
}: { timeline: Timeline } & Pick<Route, 'parameters'>): VNode {
  // An open stage shows the line that a link names among its own.
  const sought = stage === undefined && find === undefined ? event : undefined;
  const isShown = (sought ?? lines ?? find) !== undefined;
  const whole = useRef<HTMLDivElement>(null);
  useInSight(() => (isShown ? whole.current : null), `${isShown} ${sought ?? find ?? ''}`);
  return (
    <div ref={whole}>
      <Card
        title="Log"
        tools={
          <>
            <Search name="find" label="Find in its lines" />
            <button
              aria-expanded={isShown}
              onClick={() => adjust({ lines: isShown ? null : 'all', event: null, find: null })}
            >
              {isShown ? 'Hide the lines' : 'Show all lines'}
            </button>
          </>
        }
      >
        {isShown && (
          <Log
            label="All log lines"
            filter={{ submission: timeline.submission.key }}
            search={find}
            sought={sought}
            failure={timeline.failure}
            linkOf={({ id }) => linkWith({ event: id, find: null, stage: null, nth: null })}
          />
        )}
      </Card>
    </div>
  );
}

function figuresOf({ time_to_deploy_s, runs, submission, stress_checks, profiles }: Timeline): Figure[] {
  const deploy = runs.findLast(({ kind, outcome }) => kind === 'deploy' && outcome === 'succeeded');
  const waits = deploy?.stages.flatMap(({ steps }) => steps.filter(isWaiting)) ?? [];
  const waited_s = waits.reduce((sum, { duration_s }) => sum + (duration_s ?? 0), 0);
  const throughput = profiles.findLast((each) => each.throughput_3p7s !== null)?.throughput_3p7s ?? null;
  const p50_s = (isPipelines: boolean): number | null =>
    stress_checks.findLast((check) => isOfPipeline(check) === isPipelines)?.percentiles_s.p50 ?? null;
  const figures = [
    time_to_deploy_s !== null && {
      label: 'Time to deploy',
      value: duration(time_to_deploy_s),
      note: waited_s > 0 ? `${Math.round((100 * waited_s) / time_to_deploy_s)}% waiting` : '',
    },
    submission.failed_requests > 0 && {
      label: 'Failed requests',
      value: figure(submission.failed_requests),
      isBad: true,
    },
    p50_s(true) !== null && { label: 'Stress p50', value: latency(p50_s(true)) },
    p50_s(false) !== null && { label: 'Probe p50', value: latency(p50_s(false)) },
    throughput !== null && { label: 'Throughput', value: figure(throughput, 2), note: 'req/s' },
  ];
  return figures.filter((each) => each !== false);
}

function NotFound({ name, near }: { name: string; near: string[] }): VNode {
  return (
    <div class="stack">
      <Heading title={name} />
      <Card title="No submission has this name">
        {near.length > 0 && (
          <ul class="items">
            {near.map((id) => (
              <li>
                <span>
                  Did you mean <a href={submissionLink(id)}>{id}</a>?
                </span>
              </li>
            ))}
          </ul>
        )}
        <Empty>
          If it is new, it will appear here as soon as a line names it. Otherwise{' '}
          <a href="#/">search the submissions</a>, or <a href={linkTo('upload')}>upload its log</a>.
        </Empty>
      </Card>
    </div>
  );
}

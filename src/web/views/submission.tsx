import type { VNode } from 'preact';
import type { Timeline } from '../../core/model/timeline.js';
import { duration, figure, latency, moment, nameOf } from '../format.js';
import { Search } from '../parts/fields.js';
import { Card, Empty, type Figure, Figures, Heading } from '../parts/layout.js';
import { Loaded } from '../parts/loaded.js';
import { State } from '../parts/marks.js';
import { adjust, linkTo, type Route, submissionLink } from '../route.js';
import { useApi } from '../service/answers.js';
import { timelinePath } from '../service/api.js';
import { Findings } from '../submission/findings.js';
import { Log } from '../submission/log.js';
import { isWaiting } from '../submission/placing.js';
import { ProfileCard } from '../submission/profile-card.js';
import { ProgressCard } from '../submission/progress-card.js';
import { Records } from '../submission/records.js';
import { StressCard } from '../submission/stress-card.js';
import { Waterfall } from '../submission/waterfall.js';

/** Of each kind: the bars that took longest, and the latest checks and profiles. */
const MOST_CARDS = 6;

export function SubmissionView({ subject: name = '', parameters }: Route): VNode {
  const answer = useApi<Timeline>(timelinePath(name), {}, { on: 'timeline' });
  if (answer.error?.status === 404) return <NotFound name={name} near={answer.error.nearMatches} />;
  return (
    <>
      {answer.value === undefined && <Heading title={name} />}
      <Loaded answer={answer}>{(timeline) => <Whole timeline={timeline} parameters={parameters} />}</Loaded>
    </>
  );
}

function Whole({
  timeline,
  parameters: { event, lines, find },
}: {
  timeline: Timeline;
  parameters: Route['parameters'];
}): VNode {
  const { submission, progress, stress_checks, profiles } = timeline;
  const { key, status, model, model_size, gpu, developer, time } = submission;
  const facts = [model, model_size, gpu, developer && `by ${developer}`, time && moment(time)];
  const longest = progress.toSorted((a, b) => (b.elapsed_s ?? 0) - (a.elapsed_s ?? 0)).slice(0, MOST_CARDS);
  const showsLines = (event ?? lines ?? find) !== undefined;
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
      <Findings timeline={timeline} />
      <Waterfall timeline={timeline} />
      <div class="grid thirds">
        {progress
          .filter((bar) => longest.includes(bar))
          .map((bar) => (
            <ProgressCard bar={bar} />
          ))}
        {stress_checks.slice(-MOST_CARDS).map((check) => (
          <StressCard check={check} />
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
      <Card
        title="Log"
        tools={
          <>
            <Search name="find" label="Find in its lines" />
            <button
              aria-expanded={showsLines}
              onClick={() => adjust({ lines: showsLines ? null : 'all', event: null, find: null })}
            >
              {showsLines ? 'Hide the lines' : 'Show all lines'}
            </button>
          </>
        }
      >
        {showsLines && <Log submission={key} search={find} sought={find === undefined ? event : undefined} />}
      </Card>
    </div>
  );
}

function figuresOf({ time_to_deploy_s, runs, submission, profiles }: Timeline): Figure[] {
  const deploy = runs.findLast(({ kind, outcome }) => kind === 'deploy' && outcome === 'succeeded');
  const waits = deploy?.stages.flatMap(({ steps }) => steps.filter(isWaiting)) ?? [];
  const waited_s = waits.reduce((sum, { duration_s }) => sum + (duration_s ?? 0), 0);
  const throughput = profiles.findLast((each) => each.throughput_3p7s !== null)?.throughput_3p7s ?? null;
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
    submission.stress_p50_s !== null && { label: 'Stress p50', value: latency(submission.stress_p50_s) },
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

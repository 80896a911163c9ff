import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Run, Stage, Timeline } from '../../core/model/timeline.js';
import { Histogram } from '../charts/histogram.js';
import { duration, moment } from '../format.js';
import { Facts } from '../parts/layout.js';
import { Log } from '../parts/log.js';
import { linkTo, route } from '../route.js';
import { useInSight } from '../scrolling.js';
import { rankOf, type Usual } from '../service/usual.js';
import { isWaiting, type PlacedStage } from './placing.js';

type Period = { since?: string | undefined; until?: string | undefined };

interface PanelProps {
  placed: PlacedStage;
  usual: Usual | undefined;
  timeline: Timeline;
}

/** Lines are kept by their stage's name, so only their times tell its runs apart. Null where they cannot. */
function periodOf(stage: Stage, namesakes: Stage[]): Period | null {
  if (namesakes.length === 1) return {};
  const starts = namesakes.flatMap(({ start, time_source }) => (time_source === 'observed' && start) || []);
  if (new Set(starts).size < namesakes.length) return null;
  const at = starts.sort().indexOf(stage.start ?? '');
  return { since: at === 0 ? undefined : starts[at], until: starts[at + 1] };
}

/** A predictor's lines carry no stage, so a deployment's wait for one shows all lines of that time. */
function waitOf(stage: Stage, runs: Run[]): Period | null {
  const { start, end, last_seen, outcome, time_source, steps } = stage;
  const isDeploying = runs.some(({ kind, stages }) => kind === 'deploy' && stages.includes(stage));
  if (!isDeploying || !steps.some(isWaiting) || time_source !== 'observed' || start === null) return null;
  const last = Math.max(...[start, end, last_seen].map((time) => Date.parse(time ?? start)));
  return {
    since: start,
    until: end === null && outcome !== 'failed' ? undefined : new Date(last + 1).toISOString(),
  };
}

/** What opens under a stage: its lines, and where it stands in its history. */
export function StagePanel({ placed, usual, timeline: { submission, runs, failure } }: PanelProps): VNode {
  const { key, model_size } = submission;
  const { name, start, end, duration_s, reason, resource, node, outcome, time_source } = placed.stage;
  const namesakes = runs.flatMap(({ stages }) => stages).filter((stage) => stage.name === name);
  const period = periodOf(placed.stage, namesakes);
  const wait = waitOf(placed.stage, runs);
  const own_s = duration_s ?? (placed.isGrowing ? Math.floor(placed.length_s) : undefined);
  const about = time_source === 'estimated' ? 'no sooner than ' : '';
  const facts = {
    Began: start && about + moment(start),
    Ended: end && about + moment(end),
    Took: duration_s === null ? null : `${duration_s} s`,
    Ran: resource,
    Node: node ?? null,
    Why: reason,
    Lines:
      wait !== null
        ? 'from the pipeline and the pods'
        : period === null
          ? `of all ${namesakes.length} runs of this stage`
          : null,
  };
  const panel = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // After a link is followed, the keyboard's focus moves to the stage that it opened.
    if (document.activeElement instanceof HTMLAnchorElement)
      panel.current?.parentElement?.querySelector('button')?.focus({ preventScroll: true });
  }, []);
  // A link may name the run that is already open.
  useInSight(() => panel.current?.parentElement, route.value.parameters.nth);

  return (
    <div class="panel" ref={panel}>
      <Log
        label={`Log lines of ${name}`}
        filter={{ submission: key, ...(wait ?? { stage: name, ...period }) }}
        sought={route.value.parameters.event}
        failure={failure?.stage === name ? failure : null}
        opensAt={outcome === 'succeeded' ? 'start' : 'trouble'}
      />
      <div class="history">
        <Facts class="facts" of={Object.entries(facts)} />
        {usual === undefined ? (
          <p class="muted">A comparison needs at least ten runs of this stage.</p>
        ) : (
          <>
            <p>
              {own_s === undefined
                ? 'Its history has '
                : `${duration_s === null ? 'Already longer' : 'Longer'} than ${rankOf(own_s, usual)}% of `}
              <a href={linkTo('stages', name, { model_size })}>
                {usual.count} runs{model_size !== null && ` of ${model_size} models`}
              </a>
              .{' '}
              <span class="unbroken">
                Median {duration(usual.p50_s)}, p90 {duration(usual.p90_s)}.
              </span>
            </p>
            <Histogram of={usual} own_s={own_s} />
          </>
        )}
      </div>
    </div>
  );
}

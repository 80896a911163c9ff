import type { VNode } from 'preact';
import type { Timeline, TimelineNotice } from '../../core/model/timeline.js';
import { SECOND } from '../../core/model/units.js';
import { moment } from '../format.js';
import { Card, Empty } from '../parts/layout.js';
import { Badge, State } from '../parts/marks.js';
import { adjust, route } from '../route.js';
import { useNow } from '../service/clock.js';
import { useUsual, type UsualOf } from '../service/usual.js';
import { useShared } from '../shared.js';
import { gridOf, Ruler } from './bars.js';
import { failedRequestsByStage } from './checks.js';
import { Lanes } from './lanes.js';
import { isWaiting, place, type PlacedRun, type PlacedStage, ROOM_TO_FADE } from './placing.js';
import { StagePanel } from './stage-panel.js';
import { StageRow, StepRow } from './stage-row.js';

export function Waterfall({ timeline }: { timeline: Timeline }): VNode {
  const { submission, notices } = timeline;
  const now = useNow(submission.running.length > 0 ? SECOND : null);
  const { usualOf, isLoading } = useUsual();
  const runs = timeline.runs.map((run) => place(run, now));
  const gaps = notices.filter(({ kind }) => kind === 'gap');

  const { stage: openName, nth } = useShared(route).parameters;
  const namesakes = (name?: string): PlacedStage[] =>
    runs.flatMap(({ stages }) => stages).filter(({ stage }) => stage.name === name);
  const named = namesakes(openName);
  // An alert or a finding names a stage and not its run, and is about the one in trouble.
  const open =
    nth === undefined
      ? (named.findLast(({ stage }) => stage.outcome !== 'succeeded') ?? named.at(-1))
      : named[Number(nth) - 1];
  const toggle = (placed: PlacedStage): void => {
    const { name } = placed.stage;
    const all = namesakes(name);
    const isOpening = placed !== open;
    adjust({
      stage: isOpening ? name : null,
      nth: isOpening && all.length > 1 ? all.indexOf(placed) + 1 : null,
      event: null,
    });
  };

  return (
    <Card
      title="Timeline"
      tools={runs.length > 0 && <Legend timeline={timeline} hasGaps={gaps.length > 0} />}
    >
      {runs.length === 0 && (
        <Empty>
          No run of this submission has been seen. To see its runs, upload the pipeline's log or its console
          page.
        </Empty>
      )}
      <div class="waterfall" aria-busy={isLoading}>
        {runs.map((placed, at) => (
          <RunChart key={at} {...{ placed, timeline, gaps, usualOf, open, toggle }} />
        ))}
        <Lanes runs={runs} gaps={gaps} />
      </div>
    </Card>
  );
}

interface RunProps {
  placed: PlacedRun;
  timeline: Timeline;
  gaps: TimelineNotice[];
  usualOf: UsualOf;
  open: PlacedStage | undefined;
  toggle: (stage: PlacedStage) => void;
}

/** Each run has a scale of its own, so that an hour of scoring does not squash five minutes of deployment. */
function RunChart({
  placed: { run, stages, length_s },
  timeline,
  gaps,
  usualOf,
  open,
  toggle,
}: RunProps): VNode {
  const { submission } = timeline;
  const failures = failedRequestsByStage(timeline);
  const rows = stages.map((placed) => ({ placed, usual: usualOf(placed.stage.name, submission.model_size) }));
  // Room for a stage to grow into, so that it is the bar that moves and not the scale.
  const expected = rows.map(({ placed, usual }) =>
    placed.isGrowing ? placed.from_s + Math.max(placed.length_s * 1.1, usual?.p90_s ?? 0) : 0,
  );
  const scale_s = Math.max(length_s * (run.outcome === 'unfinished' ? ROOM_TO_FADE : 1), ...expected) || 1;
  const isEstimated = run.stages.some(({ time_source }) => time_source === 'estimated');
  const gaps_s = gaps.map(({ time }) => (Date.parse(time ?? '') - Date.parse(run.start ?? '')) / SECOND);

  return (
    <section class={`run${isEstimated ? ' estimated' : ''}`} style={gridOf(scale_s)}>
      <div class="row head">
        <span class="label">
          <h3 class="kind">{run.kind}</h3>
          {run.outcome !== 'succeeded' && <State state={run.outcome} />}
          {run.start !== null && (
            <time class="muted" dateTime={run.start}>
              {isEstimated && '≈ '}
              {moment(run.start)}
            </time>
          )}
          {isEstimated && (
            <Badge hint="These lines have no timestamps. Durations are as printed; start times are lower bounds.">
              estimated
            </Badge>
          )}
        </span>
        <span class="standing muted">{rows.some(({ usual }) => usual) && 'against usual'}</span>
        <Ruler scale_s={scale_s} />
      </div>
      <ol>
        {rows.map(({ placed, usual }, at) => (
          <li key={at} class={placed === open ? 'open' : ''}>
            <button class="row stage" aria-expanded={placed === open} onClick={() => toggle(placed)}>
              <StageRow
                {...{ placed, usual, scale_s, gaps_s }}
                failedRequests={failures.get(placed.stage) ?? 0}
              />
            </button>
            {placed.steps.map((step) => (
              <StepRow placed={step} scale_s={scale_s} isGrowing={placed.isGrowing} />
            ))}
            {placed === open && <StagePanel {...{ placed, usual, timeline }} />}
          </li>
        ))}
      </ol>
    </section>
  );
}

/** Explains only the marks that this timeline has. */
function Legend({ timeline: { runs }, hasGaps }: { timeline: Timeline; hasGaps: boolean }): VNode {
  const stages = runs.flatMap((run) => run.stages);
  const has = (outcome: string): boolean => stages.some((stage) => stage.outcome === outcome);
  const marks: [isShown: boolean, mark: string, words: string][] = [
    [true, 'bar', 'working'],
    [stages.some(({ steps }) => steps.some(isWaiting)), 'bar waiting', 'waiting'],
    [has('running'), 'bar usual', 'usual length'],
    [has('failed'), 'bar failed', 'failed'],
    [has('unfinished'), 'bar unfinished', 'no end seen'],
    [stages.some(({ attribution }) => attribution === 'doubtful'), 'bar doubtful', 'doubtful'],
    [hasGaps, 'gap', 'lines may be missing'],
  ];
  return (
    <ul class="legend">
      {marks.map(
        ([isShown, mark, words]) =>
          isShown && (
            <li>
              <i class={mark} /> {words}
            </li>
          ),
      )}
    </ul>
  );
}

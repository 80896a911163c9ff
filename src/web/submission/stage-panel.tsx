import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Submission } from '../../model/timeline.js';
import { Histogram } from '../charts/histogram.js';
import { duration, moment, visible } from '../format.js';
import { linkTo } from '../route.js';
import { rankOf, type Usual } from '../service/usual.js';
import { Log } from './log.js';
import type { PlacedStage } from './placing.js';

interface PanelProps {
  placed: PlacedStage;
  usual: Usual | undefined;
  submission: Submission;
}

/** What opens under a stage: its lines, and where it stands in its history. */
export function StagePanel({ placed, usual, submission: { key, model_size } }: PanelProps): VNode {
  const { name, start, end, duration_s, reason, resource, time_source } = placed.stage;
  const own_s = duration_s ?? (placed.isGrowing ? Math.floor(placed.length_s) : undefined);
  const about = time_source === 'estimated' ? 'no sooner than ' : '';
  const facts = {
    Began: start && about + moment(start),
    Ended: end && about + moment(end),
    Took: duration_s === null ? null : `${duration_s} s`,
    Ran: resource,
    Why: reason,
  };
  const panel = useRef<HTMLDivElement>(null);
  useEffect(() => {
    panel.current?.scrollIntoView({ block: 'nearest' });
  }, []);

  return (
    <div class="panel" ref={panel}>
      <Log submission={key} stage={name} />
      <div class="history">
        <dl class="facts">
          {Object.entries(facts).map(
            ([label, text]) =>
              text !== null && (
                <div>
                  <dt>{label}</dt>
                  <dd>{visible(text)}</dd>
                </div>
              ),
          )}
        </dl>
        {usual === undefined ? (
          <p class="muted">It takes ten runs of this stage to say what is usual.</p>
        ) : (
          <>
            <p>
              {own_s !== undefined &&
                `${duration_s === null ? 'Already longer' : 'Longer'} than ${rankOf(own_s, usual)}% of `}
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

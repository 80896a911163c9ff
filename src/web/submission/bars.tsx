import type { VNode } from 'preact';
import type { Outcome } from '../../core/model/timeline.js';
import { tickOf, timeStep } from '../charts/axes.js';
import { percentOf } from '../format.js';
import { isWaiting, type PlacedStage, type Span } from './placing.js';

export function positioned({ from_s, length_s }: Span, scale_s: number): Record<string, string> {
  return { left: percentOf(from_s, scale_s), width: percentOf(length_s, scale_s) };
}

export function Bar({
  span,
  scale_s,
  outcome,
  kind,
  title,
}: {
  span: Span;
  scale_s: number;
  outcome: Outcome;
  kind: string;
  title: string;
}): VNode {
  return <i class={`bar ${outcome} ${kind}`} title={title} style={positioned(span, scale_s)} />;
}

/** A stage's bar, with its waits cut into it. */
export function StageBar({
  placed,
  scale_s,
  offset_s = 0,
}: {
  placed: PlacedStage;
  scale_s: number;
  offset_s?: number;
}): VNode {
  const moved = ({ from_s, length_s }: Span): Span => ({ from_s: from_s + offset_s, length_s });
  const { name, outcome, attribution } = placed.stage;
  const doubt = attribution === 'doubtful' ? ' doubtful' : '';
  return (
    <>
      <Bar span={moved(placed)} scale_s={scale_s} outcome={outcome} kind={`whole${doubt}`} title={name} />
      {outcome !== 'unfinished' &&
        placed.steps
          .filter(({ step }) => isWaiting(step))
          .map((wait) => (
            <Bar
              span={moved(wait)}
              scale_s={scale_s}
              outcome={wait.step.outcome}
              kind={`whole waiting${doubt}`}
              title={`${name}, waiting`}
            />
          ))}
    </>
  );
}

const TICKS = 6;
/** Beyond this share of the scale, a tick's words go before its line. */
const LAST_LABEL = 0.92;

/** The style that gives tracks a grid line at each of the ruler's ticks. */
export function gridOf(scale_s: number): Record<string, string> {
  return { '--tick': percentOf(timeStep(scale_s, TICKS), scale_s) };
}

export function Ruler({ scale_s }: { scale_s: number }): VNode {
  const step = timeStep(scale_s, TICKS);
  const ticks = Array.from({ length: Math.ceil(scale_s / step) }, (_, at) => at * step);
  return (
    <span class="ruler" aria-hidden="true">
      {ticks.map((seconds) => (
        <span
          class={seconds > scale_s * LAST_LABEL ? 'last' : ''}
          style={{ left: percentOf(seconds, scale_s) }}
        >
          {seconds === 0 ? '0' : tickOf(seconds, scale_s)}
        </span>
      ))}
    </span>
  );
}

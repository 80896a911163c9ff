import type { VNode } from 'preact';
import { tickOf, timeStep } from '../charts/axes.js';
import { percentOf } from '../format.js';
import { isWaiting, type PlacedStage, type Span } from './placing.js';

export function positioned({ from_s, length_s }: Span, scale_s: number): Record<string, string> {
  return { left: percentOf(from_s, scale_s), width: percentOf(length_s, scale_s) };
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
  const { name, outcome, attribution } = placed.stage;
  const doubt = attribution === 'doubtful' ? ' doubtful' : '';
  const bar = ({ from_s, length_s }: Span, look: string, title: string): VNode => (
    <i
      class={`bar whole ${look}${doubt}`}
      title={title}
      style={positioned({ from_s: from_s + offset_s, length_s }, scale_s)}
    />
  );
  const waits = outcome === 'unfinished' ? [] : placed.steps.filter(({ step }) => isWaiting(step));
  return (
    <>
      {bar(placed, outcome, name)}
      {waits.map((wait) => bar(wait, `${wait.step.outcome} waiting`, `${name}, waiting`))}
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

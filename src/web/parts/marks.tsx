import type { ComponentChildren, VNode } from 'preact';
import type { Distribution } from '../../core/model/timeline.js';
import { SECOND } from '../../core/model/units.js';
import { duration, moment, NONE, percentOf, relative } from '../format.js';
import { useNow } from '../service/clock.js';

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'plain';

export function Badge({
  tone = 'plain',
  hint,
  children,
}: {
  tone?: Tone;
  hint?: string;
  children: ComponentChildren;
}): VNode {
  return (
    <span class={`badge ${tone}`} title={hint}>
      {children}
    </span>
  );
}

const TONES = new Map<string, Tone>([
  ['deployed', 'good'],
  ['succeeded', 'good'],
  ['failed', 'bad'],
  ['pending', 'busy'],
  ['running', 'busy'],
  ['unfinished', 'warn'],
  ['interrupted', 'warn'],
]);

/** A submission's status, a stage's outcome or a probe's state. */
export function State({ state }: { state: string | null }): VNode {
  return state === null ? (
    <span class="muted">no status</span>
  ) : (
    <Badge tone={TONES.get(state)}>{state}</Badge>
  );
}

export function When({ time }: { time: string | null }): VNode {
  const now = useNow(30 * SECOND);
  return time === null ? (
    <span class="muted">{NONE}</span>
  ) : (
    <time dateTime={time} title={moment(time)}>
      {relative(time, now)}
    </time>
  );
}

/** A box plot from 0 to `most_s`: whiskers at the 5th and 95th percentiles, and a dot for one run. */
export function Spread({
  of,
  most_s,
  own_s,
}: {
  of: Distribution;
  most_s: number;
  own_s?: number;
}): VNode | null {
  if (of.quantiles_s.length === 0) return null;
  const at = (percent: number): number => of.quantiles_s[percent / 5] ?? 0;
  const between = (from: number, to: number): Record<string, string> => ({
    left: percentOf(at(from), most_s),
    width: percentOf(Math.min(at(to), most_s) - at(from), most_s),
  });
  const label = `Median ${duration(at(50))}; nine runs in ten take ${duration(at(5))} to ${duration(at(95))}`;
  return (
    <span class="spread" role="img" aria-label={label} title={label}>
      <i class="whisker" style={between(5, 95)} />
      <i class="box" style={between(25, 75)} />
      <i class="median" style={{ left: percentOf(at(50), most_s) }} />
      {own_s !== undefined && <i class="own" style={{ left: percentOf(own_s, most_s) }} />}
    </span>
  );
}

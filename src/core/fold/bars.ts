import { LIMITS } from '../model/limits.js';
import type { Frame } from '../model/statements.js';
import type { Bar } from '../model/timeline.js';
import { type BarSecond, findStalls, thin } from '../stats/stalls.js';

export interface BarState extends Frame {
  frames: number;
  seconds: BarSecond[];
  /** Frames that went to a newer bar of the same label since this one was last drawn. */
  missed: number;
}

/** A bar that has sat out this many of its namesake's frames is over, not running beside it. */
const MOST_MISSED = 8;
const MOST_SECONDS = 600;
const CURVE_POINTS = 48;

export function addFrame(bars: BarState[], frame: Frame): void {
  let bar: BarState | undefined;
  for (const candidate of bars) {
    if (mayContinue(candidate, frame) && (bar === undefined || isCloser(candidate, bar, frame)))
      bar = candidate;
  }
  if (bar === undefined) {
    if (bars.length >= LIMITS.itemsPerStage) return;
    bar = { frames: 0, seconds: [], missed: 0, ...frame };
    bars.push(bar);
  }
  if (bars.length > 1) for (const other of bars) if (other.label === frame.label) other.missed++;

  bar.missed = 0;
  bar.frames++;
  bar.percent = frame.percent;
  bar.done = frame.done ?? bar.done;
  bar.total = frame.total ?? bar.total;
  bar.elapsed_s = frame.elapsed_s ?? bar.elapsed_s;
  if (frame.done === null || frame.elapsed_s === null) return;

  const second = bar.seconds[bar.seconds.length - 1];
  if (second?.[0] === frame.elapsed_s) second[2] = frame.done;
  else bar.seconds.push([frame.elapsed_s, frame.done, frame.done]);
  if (bar.seconds.length > MOST_SECONDS) bar.seconds = thin(bar.seconds, MOST_SECONDS / 2);
}

function mayContinue(bar: BarState, frame: Frame): boolean {
  if (bar.label !== frame.label || bar.missed > MOST_MISSED) return false;
  // Past its total, a bar stops printing one.
  if (frame.total !== null && frame.total !== bar.total && bar.done !== null) return false;
  const goesBack = (before: number | null, now: number | null): boolean =>
    before !== null && now !== null && now < before;
  return (
    !goesBack(bar.done, frame.done) &&
    !goesBack(bar.elapsed_s, frame.elapsed_s) &&
    !goesBack(bar.percent, frame.percent)
  );
}

/** Of two bars that a frame could continue, the unfinished one; then the one that is further on; then the newer. */
function isCloser(newer: BarState, older: BarState, frame: Frame): boolean {
  const isFull = (bar: BarState): boolean => bar.total !== null && bar.done === bar.total;
  if (isFull(newer) !== isFull(older))
    return isFull(older) || (frame.done === newer.done && newer.missed === 0);
  return (newer.done ?? 0) >= (older.done ?? 0);
}

export function barRecord(bar: BarState, stage: string | null): Bar {
  const { label, done, total, percent, frames, elapsed_s } = bar;
  const curve = thin(bar.seconds, CURVE_POINTS).map(([second, , last]) => [second, last]);
  return { label, stage, done, total, percent, frames, elapsed_s, curve, stalls: findStalls(bar.seconds) };
}

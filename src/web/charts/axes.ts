import { DAY, MINUTE, SECOND } from '../../core/model/units.js';
import { day, figure } from '../format.js';
import type { Axis } from './series.js';

const TIME_STEPS_S = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400];

/** A round span of time that cuts `span_s` into at most `parts`. */
export function timeStep(span_s: number, parts: number): number {
  const least_s = span_s / parts;
  if (least_s < 0.5) return [0.01, 0.02, 0.05, 0.1, 0.2, 0.5].find((step) => step >= least_s) ?? 1;
  return TIME_STEPS_S.find((step) => step >= least_s) ?? Math.ceil(least_s / 86_400) * 86_400;
}

/** A tick's words, in one unit for the whole axis. */
export function tickOf(seconds: number, span_s: number): string {
  const [unit, size] = span_s > 3 * 3600 ? ['h', 3600] : span_s > 15 * 60 ? ['min', 60] : ['s', 1];
  return `${Number((seconds / size).toPrecision(4))} ${unit}`;
}

/** For durations up to `most_s`. */
export function secondsAxis(most_s: number, span_s: number = most_s): Axis {
  return {
    format: (seconds) => tickOf(seconds, most_s),
    ...(most_s > 15 * 60 && { step: timeStep(span_s, 5) }),
  };
}

export function countAxis(title: string): Axis {
  return { title, format: (count) => (Number.isInteger(count) ? figure(count) : '') };
}

/** For epoch milliseconds, in UTC. */
export function calendarAxis(times: number[], leastSpanMs: number = MINUTE): Axis {
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const margin = Math.max(0, leastSpanMs - (last - first)) / 2;
  const step = timeStep((last - first + 2 * margin) / SECOND, 6) * SECOND;
  const format = (time: number): string =>
    time % DAY === 0 ? day(time) : new Date(time).toISOString().slice(11, step < MINUTE ? 19 : 16);
  return { format, step, min: first - margin, max: last + margin };
}

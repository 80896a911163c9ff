import type { Moment } from '../../fold/state.js';

/** The cost of one thread printing its next line at `to`, having printed its last at `from`. It is below 3. */
export function distanceCost(from: Moment, to: Moment): number {
  const lines = Math.max(0, to.line - from.line - 3);
  return (3 * lines) / (lines + 6);
}

import { SECOND } from '../core/model/units.js';
import type { Clock } from '../runtime/clock.js';

const TICK_MS = 10;

/** Watches this thread's event loop. `lag` is the mean wait, in seconds, of a reply that arrives at a random moment. */
export function watchLoop(clock: Clock): { lag: () => number; end: () => void } {
  const began = clock.now();
  let [last, waited] = [began, 0];
  const tick = (): void => {
    const now = clock.now();
    // The chance of arriving in a stall grows with its length, and the mean wait is then half of that length.
    waited += Math.max(0, now - last - TICK_MS) ** 2 / 2;
    last = now;
  };
  const timer = setInterval(tick, TICK_MS);
  return {
    lag: () => {
      tick();
      return waited / Math.max(TICK_MS, last - began) / SECOND;
    },
    end: () => clearInterval(timer),
  };
}

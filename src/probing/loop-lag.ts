const TICK_MS = 10;

/** Starts to watch this thread's event loop. The result says how long something that came at a random moment had to wait, in seconds. */
export function watchLoop(): { lag: () => number; end: () => void } {
  const began = performance.now();
  let [last, waited] = [began, 0];
  const tick = (): void => {
    const now = performance.now();
    // A stall is hit in proportion to its length, and then costs half of it.
    waited += Math.max(0, now - last - TICK_MS) ** 2 / 2;
    last = now;
  };
  const timer = setInterval(tick, TICK_MS);
  return {
    lag: () => {
      tick();
      return waited / Math.max(TICK_MS, last - began) / 1000;
    },
    end: () => clearInterval(timer),
  };
}

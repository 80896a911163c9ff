import { setImmediate as yieldTurn } from 'node:timers/promises';

/** A clock that moves only when a test steps it. */
export function steppedClock(now) {
  const sleepers = new Set();
  // Work that was woken may yield a few times before it sleeps again.
  const settle = async () => {
    for (let turn = 0; turn < 5; turn++) await yieldTurn();
  };
  return {
    now: () => now,
    sleep: (ms, stop) =>
      new Promise((resolve) => {
        const sleeper = { at: now + ms, wake };
        function wake() {
          sleepers.delete(sleeper);
          stop?.removeEventListener('abort', wake);
          resolve();
        }
        sleepers.add(sleeper);
        stop?.addEventListener('abort', wake);
        if (stop?.aborted) wake();
      }),
    /** Moves on by `ms`, and wakes each sleeper at its own time. */
    async step(ms = 0) {
      for (const until = now + ms; ;) {
        await settle();
        const [next] = [...sleepers].filter(({ at }) => at <= until).sort((a, b) => a.at - b.at);
        now = Math.max(now, next?.at ?? until);
        if (next === undefined) return;
        next.wake();
      }
    },
    /** Moves on at one go, as when a machine has been suspended. */
    jump(ms) {
      now += ms;
      return this.step();
    },
  };
}

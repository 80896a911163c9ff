import { setTimeout as sleep } from 'node:timers/promises';

/** The one source of time. Tests pass in a clock that they step, so that they never sleep. */
export interface Clock {
  /** Epoch milliseconds. */
  now(): number;
  /** Resolves after `ms`, or as soon as `stop` is aborted. */
  sleep(ms: number, stop?: AbortSignal): Promise<void>;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  sleep: (ms, stop) => sleep(ms, undefined, { signal: stop }).catch(() => undefined),
};

/** For measuring: it has fractions of a millisecond, and a change of the system's time does not move it. */
export const steadyClock: Clock = { ...systemClock, now: () => performance.timeOrigin + performance.now() };

import { messageOf, StagewatchError } from '../core/model/errors.js';
import { MINUTE, SECOND } from '../core/model/units.js';
import type { Clock } from './clock.js';
import type { Log } from './log.js';

interface Looping {
  clock: Clock;
  log: Log;
}

/** The result of `work`, or a rejection once `ms` have passed. The work itself goes on. */
export async function within<Result>(clock: Clock, ms: number, work: Promise<Result>): Promise<Result> {
  const done = new AbortController();
  const late = clock.sleep(ms, done.signal).then(() => {
    throw new StagewatchError('unavailable', `There was no answer within ${ms / SECOND} s.`);
  });
  return Promise.race([work, late]).finally(() => done.abort());
}

/** Waits for `work`, but for no longer than `ms`. Returns whether it succeeded in that time. */
export function finishesWithin(clock: Clock, ms: number, work: Promise<unknown>): Promise<boolean> {
  return within(clock, ms, work).then(
    () => true,
    () => false,
  );
}

/** Runs `round` until `stop`, with a pause after each: a time, or a wait of its own. A failure is logged once, and tried again. */
export async function repeat(
  what: string,
  round: () => Promise<void> | void,
  pause: number | (() => Promise<void>),
  { clock, log }: Looping,
  stop: AbortSignal,
): Promise<void> {
  for (let trouble: string | null = null; !stop.aborted;) {
    try {
      await round();
      trouble = null;
    } catch (error) {
      if (error === stop.reason) return;
      if (messageOf(error) !== trouble)
        log.warn({ err: error }, `Cannot ${what}, and will try again: ${messageOf(error)}`);
      trouble = messageOf(error);
      await clock.sleep(SECOND, stop);
    }
    await (typeof pause === 'number' ? clock.sleep(pause, stop) : pause());
  }
}

/** Repeats a clean-up: soon after the start, and then with pauses that double up to ten minutes. */
export async function repeatSeldom(
  what: string,
  round: () => Promise<void>,
  looping: Looping,
  stop: AbortSignal,
): Promise<void> {
  let pauseMs = SECOND;
  const pause = (): Promise<void> =>
    looping.clock.sleep((pauseMs = Math.min(10 * MINUTE, 2 * pauseMs)), stop);
  await pause();
  await repeat(what, round, pause, looping, stop);
}

/** Doubles with each failure in a row. The jitter keeps clients that failed together from returning together. */
export function backOffMs(failures: number, longestMs: number): number {
  return Math.min(longestMs, 100 * 2 ** failures) * (0.75 + Math.random() / 4);
}

/** Lets one task sleep until another has work for it. A notice that comes while it is awake ends its next wait at once. */
export class Wakeup {
  private notice = new AbortController();

  constructor(private readonly clock: Clock) {}

  // A reason is given because the default one is an exception, whose stack trace is slow to make.
  readonly notify = (): void => this.notice.abort(null);

  async wait(longestMs: number, stop: AbortSignal): Promise<void> {
    stop.addEventListener('abort', this.notify);
    if (!stop.aborted && !this.notice.signal.aborted) await this.clock.sleep(longestMs, this.notice.signal);
    stop.removeEventListener('abort', this.notify);
    this.notice = new AbortController();
  }
}

/** The type checker takes `aborted` for constant across an `await`. */
export function isStopped(stop: AbortSignal): boolean {
  return stop.aborted;
}

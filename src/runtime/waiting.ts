import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, StagewatchError } from '../core/model/errors.js';
import type { Log } from '../ingest/sources/source.js';

/** Waits, but no longer than until `stop`. */
export async function pause(ms: number, stop: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal: stop }).catch(() => undefined);
}

/** The result, or a rejection once `ms` have passed. The work itself goes on. */
export async function within<Result>(ms: number, work: Promise<Result>): Promise<Result> {
  const done = new AbortController();
  const late = sleep(ms, undefined, { signal: done.signal }).then(() => {
    throw new StagewatchError('unavailable', `There was no answer within ${ms / 1000} s.`);
  });
  return Promise.race([work, late]).finally(() => done.abort());
}

/** Runs `round` until `stop`, with a wait after each. A failure is logged once, and tried again. */
export async function repeat(
  round: () => Promise<void>,
  wait: () => Promise<void>,
  { what, log, stop }: { what: string; log: Log; stop: AbortSignal },
): Promise<void> {
  for (let trouble: string | null = null; !stop.aborted;) {
    try {
      await round();
      trouble = null;
    } catch (error) {
      if (messageOf(error) !== trouble)
        log.warn({ err: error }, `Cannot ${what}, and will try again: ${messageOf(error)}`);
      trouble = messageOf(error);
      await pause(1000, stop);
    }
    await wait();
  }
}

/** Doubles with each failure in a row, with jitter so that many who failed together do not return together. */
export function backOffMs(failures: number, longestMs: number): number {
  return Math.min(longestMs, 100 * 2 ** failures) * (0.75 + Math.random() / 4);
}

/** Lets one task sleep until another has news for it. News that comes early is kept. */
export class Wakeup {
  private hasRung = false;
  private wake: (() => void) | null = null;

  notify(): void {
    this.hasRung = true;
    this.wake?.();
  }

  async wait(longestMs: number, stop: AbortSignal): Promise<void> {
    if (!this.hasRung && !stop.aborted) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(wake, longestMs);
        function wake(): void {
          clearTimeout(timer);
          stop.removeEventListener('abort', wake);
          resolve();
        }
        stop.addEventListener('abort', wake);
        this.wake = wake;
      });
    }
    this.hasRung = false;
    this.wake = null;
  }
}

import { setTimeout as sleep } from 'node:timers/promises';

/** Waits, but no longer than until `stop`. */
export async function pause(ms: number, stop: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal: stop }).catch(() => undefined);
}

/** Doubles with each failure in a row, with jitter so that many who failed together do not return together. */
export function backOffMs(failures: number, longestMs: number): number {
  return Math.min(longestMs, 100 * 2 ** failures) * (0.75 + Math.random() / 4);
}

/** Lets one task sleep until another has news for it. News that comes early is kept. */
export class Bell {
  private hasRung = false;
  private wake: (() => void) | null = null;

  ring(): void {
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

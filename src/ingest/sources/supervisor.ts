import { messageOf } from '../../core/model/errors.js';
import { MINUTE, SECOND } from '../../core/model/units.js';
import type { Clock } from '../../runtime/clock.js';
import type { Log } from '../../runtime/log.js';
import { backOffMs, isStopped } from '../../runtime/waiting.js';

const LONGEST_BACK_OFF_MS = 30 * SECOND;
/** Work that was started again counts as recovered once it has run this long. */
const RECOVERED_MS = 10 * SECOND;

/** Starts a source, or one of its logs, again when it throws. The other logs go on meanwhile. */
export class Supervisor {
  restarts = 0;
  private readonly failures = new Map<string, { why: string; recoveredAt: number }>();

  constructor(
    private readonly log: Log,
    private readonly clock: Clock,
  ) {}

  /** Why the work of this name is failing, or any work; null if it is not. */
  failure(name?: string): string | null {
    for (const [each, { why, recoveredAt }] of this.failures)
      if ((name ?? each) === each && this.clock.now() < recoveredAt) return why;
    return null;
  }

  /** Returns once `work` has, or at `stop`. Each attempt must begin from what was last committed. */
  async run(name: string, work: () => Promise<void>, stop: AbortSignal): Promise<void> {
    const { log, clock, failures } = this;
    for (let inARow = 0; ; this.restarts++) {
      const began = clock.now();
      try {
        await work();
        break;
      } catch (error) {
        if (stop.aborted) break;
        const why = `Reading ${name} has stopped, and is being started again: ${messageOf(error)}`;
        if (why !== this.failure(name)) log.error({ err: error }, why);
        inARow = clock.now() - began > MINUTE ? 1 : inARow + 1;
        failures.set(name, { why, recoveredAt: Infinity });
        await clock.sleep(backOffMs(inARow, LONGEST_BACK_OFF_MS), stop);
        failures.set(name, { why, recoveredAt: clock.now() + RECOVERED_MS });
        if (isStopped(stop)) break;
      }
    }
    failures.delete(name);
  }
}

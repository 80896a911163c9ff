import { createHash } from 'node:crypto';
import { messageOf } from '../model/errors.js';
import type { Journal } from '../model/journal.js';
import type { Log } from '../model/source.js';
import type { Store } from '../model/store.js';
import type { Submission, Timeline } from '../model/timeline.js';
import type { ProbePolicy } from '../probes/plan.js';
import type { ProfileRequest, StressRequest } from '../probes/requests.js';
import type { ProbeQueue } from './probe-queue.js';
import { findRun, prepared } from './probe-runs.js';
import { within } from './patience.js';

export interface Automation {
  /** With `{submission}` in it. */
  url: string;
  check: Omit<StressRequest, 'url'>;
  profile: Omit<ProfileRequest, 'url'> | null;
  queue: ProbeQueue;
  store: Store;
  journal: Journal;
  policy: ProbePolicy;
  log: Log;
}

const RECENT_MS = 300_000;
const STORE_MS = 2000;
/** All that a log contributes to the address. It cannot leave its label or segment. */
const DNS_LABEL = /^[a-z0-9][a-z0-9-]{0,62}$/;

/** Checks a deployment's inference service once, when a live log says that it is ready. */
export class AutoProbes {
  /** Those that have been started or refused, each until it is no longer recent. */
  private readonly handled = new Map<string, number>();

  constructor(private readonly context: Automation) {}

  consider(timelines: Timeline[]): void {
    const now = Date.now();
    for (const [id, readyAt] of this.handled) if (now - readyAt > RECENT_MS) this.handled.delete(id);
    for (const { submission, runs } of timelines) {
      const deploys = runs.filter(({ kind }) => kind === 'deploy');
      const stage = deploys
        .at(-1)
        ?.stages.findLast(({ steps }) => steps.some(({ name }) => name === 'ready'));
      const ready = stage?.steps.findLast(({ name }) => name === 'ready');
      const readyAt = Date.parse(ready?.end ?? '');
      const isLive = stage?.time_source === 'observed' && Math.abs(now - readyAt) <= RECENT_MS;
      const isGone = submission.status === 'torndown' || submission.status === 'failed';
      if (ready?.outcome !== 'succeeded' || !isLive || isGone || !DNS_LABEL.test(submission.key)) continue;

      // Its printed duration is the same in every stream that saw it, which its time need not be.
      const id = idOf(`${submission.key}\n${ready.duration_s ?? ready.end ?? ''}`);
      if (this.handled.has(id)) continue;
      this.handled.set(id, readyAt);
      void this.check(id, submission);
    }
  }

  private async check(id: string, submission: Submission): Promise<void> {
    const { check, profile, queue, store, journal, policy, log } = this.context;
    const common = {
      url: this.context.url.replaceAll('{submission}', submission.key),
      submission: submission.key,
    };
    const complain = (error: unknown): void =>
      log.warn({ submission: submission.key }, `Cannot probe ${submission.key}: ${messageOf(error)}`);
    const thenProfile = ({ state }: { state: string }): void => {
      try {
        if (state === 'succeeded' && profile !== null)
          queue.enqueue(
            prepared(idOf(id), { kind: 'profile', ...profile, ...common }, submission, null, policy),
          );
      } catch (error) {
        complain(error);
      }
    };
    try {
      const receipt = { id: `probe/${id}`, note: 'started' };
      if (journal.receipt(receipt.id) !== null) return;
      // Another writer may have run it, or this one before it lost its journal.
      if ((await within(STORE_MS, findRun(store, id)).catch(() => null)) !== null) return;
      queue.enqueue(
        prepared(id, { kind: 'stress_check', ...check, ...common }, submission, null, policy),
        [receipt],
        thenProfile,
      );
    } catch (error) {
      complain(error);
    }
  }
}

function idOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 16);
}

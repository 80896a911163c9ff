import { digestOf } from '../core/model/digest.js';
import { messageOf } from '../core/model/errors.js';
import type { Step, Submission, Timeline } from '../core/model/timeline.js';
import { HOUR, MINUTE } from '../core/model/units.js';
import type { Changes } from '../runtime/changes.js';
import type { Clock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import { within } from '../runtime/waiting.js';
import type { Journal } from '../storage/journal.js';
import type { Store } from '../storage/store.js';
import type { ProbePolicy } from './plan.js';
import type { ProbeQueue } from './queue.js';
import { findRun, prepared } from './runs.js';
import type { ProbeSettings } from './settings.js';

export interface Automation {
  settings: ProbeSettings;
  changes: Changes;
  clock: Clock;
  queue: ProbeQueue;
  store: Store;
  journal: Journal;
  policy: ProbePolicy;
  log: Log;
}

const RECENT_MS = 5 * MINUTE;
/** Reading an old file also shows a wait and then its end, but at once. */
const LEAST_WAIT_MS = 1000;
const MEMORY_MS = 6 * HOUR;
const STORE_MS = 2000;
/** All that a log contributes to the address. It cannot leave its label or segment. */
const DNS_LABEL = /^[a-z0-9][a-z0-9-]{0,62}$/;

/** Checks a deployment's inference service once, when a live log says that it is ready. */
export class AutoProbes {
  /** The checks that have been started or refused, by when. */
  private readonly handled = new Map<string, number>();
  /** The submissions whose services were seen to be waited for, by when. */
  private readonly awaited = new Map<string, number>();

  constructor(private readonly context: Automation) {
    const url = context.settings.probe_auto_url;
    if (url !== undefined) context.changes.on('timelines', (timelines) => this.consider(timelines, url));
  }

  private consider(timelines: Timeline[], url: string): void {
    const now = this.context.clock.now();
    for (const memory of [this.handled, this.awaited])
      for (const [name, at] of memory) if (now - at > MEMORY_MS) memory.delete(name);
    for (const timeline of timelines) {
      const { submission } = timeline;
      const ready = this.justReady(timeline, now);
      const isGone = submission.status === 'torndown' || submission.status === 'failed';
      if (ready === null || isGone || !DNS_LABEL.test(submission.key)) continue;
      // Its printed duration is the same in every stream that saw it, which its time need not be.
      const id = idOf(`${submission.key}\n${ready.duration_s ?? ready.end ?? ''}`);
      if (this.handled.has(id)) continue;
      this.handled.set(id, now);
      void this.check(id, submission, url.replaceAll('{submission}', submission.key));
    }
  }

  /** The deployment's wait for its service, if that has ended lately. Lines without times must have been seen to come. */
  private justReady({ submission: { key }, runs }: Timeline, now: number): Step | null {
    const deploy = runs.findLast(({ kind }) => kind === 'deploy');
    const stage = deploy?.stages.findLast(({ steps }) => steps.some(({ name }) => name === 'ready'));
    const ready = stage?.steps.findLast(({ name }) => name === 'ready');
    const awaitedSince = this.awaited.get(key) ?? now;
    if (ready?.outcome === 'running') this.awaited.set(key, awaitedSince);
    else this.awaited.delete(key);
    const isLive =
      stage?.time_source === 'observed'
        ? Math.abs(now - Date.parse(ready?.end ?? '')) <= RECENT_MS
        : deploy?.outcome === 'running' && now - awaitedSince >= LEAST_WAIT_MS;
    return ready?.outcome === 'succeeded' && isLive ? ready : null;
  }

  private async check(id: string, submission: Submission, url: string): Promise<void> {
    const { settings, queue, store, journal, policy, clock, log } = this.context;
    const { probe_auto_check: check, probe_auto_profile: profile } = settings;
    const common = { url, submission: submission.key };
    const complain = (error: unknown): void =>
      log.warn({ submission: submission.key }, `Cannot probe ${submission.key}: ${messageOf(error)}`);
    const thenProfile = async ({ state }: { state: string }): Promise<void> => {
      try {
        if (state === 'succeeded' && profile !== undefined)
          await queue.enqueue(
            prepared(
              idOf(id),
              { kind: 'profile', ...profile, ...common },
              submission,
              null,
              policy,
              clock.now(),
            ),
          );
      } catch (error) {
        complain(error);
      }
    };
    try {
      const receipt = { id: `probe/${id}`, note: 'started' };
      if (journal.receipt(receipt.id) !== null) return;
      // Another writer may have run it, or this one before it lost its journal.
      if ((await within(clock, STORE_MS, findRun(store, id, clock.now())).catch(() => null)) !== null) return;
      await queue.enqueue(
        prepared(id, { kind: 'stress_check', ...check, ...common }, submission, null, policy, clock.now()),
        [receipt],
        (run) => void thenProfile(run),
      );
    } catch (error) {
      complain(error);
    }
  }
}

function idOf(text: string): string {
  return digestOf(text, 16);
}

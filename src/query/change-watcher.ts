import { createHash } from 'node:crypto';
import { keysMeantBy } from '../core/model/names.js';
import type { Changes } from '../runtime/changes.js';
import type { Clock } from '../runtime/clock.js';
import { Wakeup } from '../runtime/waiting.js';
import type { Store } from '../storage/store.js';
import type { Topic } from './insight-schemas.js';

interface Watcher {
  submission: string | undefined;
  seen: Map<Topic, string>;
  tell: (topic: Topic) => void;
}

const POLL_MS = 1500;
/** The pause between polls grows with the last poll's time, so that watching cannot keep a slow store busy. */
const LEAST_PAUSE_MS = 400;
const PAUSE_RATIO = 5;
const NEWEST = { limit: 50 };
const MOST_RUNNING = 200;

/**
 * Tells watchers when the store has something new for them. It polls the store itself, so a watcher is never told
 * of something that a query cannot find yet, and a replica works too. This process's own writes only make it poll sooner.
 */
export class ChangeWatcher {
  private readonly watchers = new Set<Watcher>();
  private readonly wakeup: Wakeup;
  private polling: AbortController | null = null;

  constructor(private readonly context: { store: Store; changes: Changes; clock: Clock }) {
    this.wakeup = new Wakeup(context.clock);
    context.changes.on('timelines', this.wakeup.notify).on('alerts', this.wakeup.notify);
  }

  /** Every topic is told once at first, since anything may have changed before. Returns how to stop. */
  watch(submission: string | undefined, tell: (topic: Topic) => void): () => void {
    const watcher: Watcher = { submission, seen: new Map(), tell };
    this.watchers.add(watcher);
    if (this.polling === null) void this.run((this.polling = new AbortController()).signal);
    else this.wakeup.notify();
    return () => {
      this.watchers.delete(watcher);
      if (this.watchers.size > 0) return;
      this.polling?.abort();
      this.polling = null;
    };
  }

  private async run(stop: AbortSignal): Promise<void> {
    const { clock } = this.context;
    await clock.sleep(LEAST_PAUSE_MS, stop);
    while (!stop.aborted) {
      const began = clock.now();
      await this.poll();
      await clock.sleep(
        Math.min(10_000, Math.max(LEAST_PAUSE_MS, (clock.now() - began) * PAUSE_RATIO)),
        stop,
      );
      await this.wakeup.wait(POLL_MS - LEAST_PAUSE_MS, stop);
    }
  }

  private async poll(): Promise<void> {
    const { store } = this.context;
    const watchers = [...this.watchers];
    const [submissions, alerts] = await Promise.all([
      fingerprint([
        store.submissions({}, NEWEST),
        store.submissions({ having: { outcome: 'running' } }, { limit: MOST_RUNNING }),
      ]),
      fingerprint([
        store.records('alert', {}, NEWEST),
        store.records('alert', { state: 'firing' }, NEWEST),
        store.records('silence', { state: 'active' }, NEWEST),
      ]),
    ]);
    const timelines = new Map<string, Promise<string>>();
    for (const { submission, seen, tell } of watchers) {
      const now = new Map<Topic, string>([
        ['submissions', submissions],
        ['alerts', alerts],
      ]);
      if (submission !== undefined) {
        const timeline =
          timelines.get(submission) ??
          fingerprint(keysMeantBy(submission).map((key) => store.submissionRecord(key)));
        timelines.set(submission, timeline);
        now.set('timeline', await timeline);
      }
      for (const [topic, print] of now) {
        if (seen.get(topic) !== print) tell(topic);
        seen.set(topic, print);
      }
    }
  }
}

/** An outage counts as a change, and so does its end. */
async function fingerprint(answers: Promise<unknown>[]): Promise<string> {
  const all = await Promise.all(answers).catch(() => 'unavailable');
  return createHash('sha1').update(JSON.stringify(all)).digest('base64');
}

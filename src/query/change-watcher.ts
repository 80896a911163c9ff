import { createHash } from 'node:crypto';
import { keysMeantBy } from '../core/model/names.js';
import type { Changes } from '../runtime/changes.js';
import { pause, Wakeup } from '../runtime/waiting.js';
import type { Store } from '../storage/store.js';
import type { Topic } from './insight-schemas.js';

interface Watcher {
  submission: string | undefined;
  seen: Map<Topic, string>;
  tell: (topic: Topic) => void;
}

const LOOK_MS = 1500;
/** Between looks it rests at least this long, and at least this many times as long as a look took. */
const LEAST_REST_MS = 400;
const REST_RATIO = 5;
const NEWEST = { limit: 50 };
const MOST_RUNNING = 200;

/**
 * Tells watchers when the store has something new for them. It looks in the store itself, while anyone watches, so its
 * news is never ahead of the queries, and a replica or a second writer has it too. Our own writes only make it look sooner.
 */
export class ChangeWatcher {
  private readonly watchers = new Set<Watcher>();
  private readonly wakeup = new Wakeup();
  private looking: AbortController | null = null;

  constructor(
    private readonly store: Store,
    changes: Changes,
  ) {
    changes.on('timelines', () => this.wakeup.notify()).on('alerts', () => this.wakeup.notify());
  }

  /** Every topic is told once at first, since anything may have changed before. Returns how to stop. */
  watch(submission: string | undefined, tell: (topic: Topic) => void): () => void {
    const watcher: Watcher = { submission, seen: new Map(), tell };
    this.watchers.add(watcher);
    if (this.looking === null) void this.run((this.looking = new AbortController()).signal);
    else this.wakeup.notify();
    return () => {
      this.watchers.delete(watcher);
      if (this.watchers.size > 0) return;
      this.looking?.abort();
      this.looking = null;
    };
  }

  private async run(stop: AbortSignal): Promise<void> {
    await pause(LEAST_REST_MS, stop);
    while (!stop.aborted) {
      const began = performance.now();
      await this.look();
      await pause(Math.min(10_000, Math.max(LEAST_REST_MS, (performance.now() - began) * REST_RATIO)), stop);
      await this.wakeup.wait(LOOK_MS - LEAST_REST_MS, stop);
    }
  }

  private async look(): Promise<void> {
    const { store } = this;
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

/** An outage is news too, and so is its end. */
async function fingerprint(answers: Promise<unknown>[]): Promise<string> {
  const all = await Promise.all(answers).catch(() => 'unavailable');
  return createHash('sha1').update(JSON.stringify(all)).digest('base64');
}

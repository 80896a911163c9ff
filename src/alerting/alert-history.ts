import type { Alert, Silence } from '../core/model/alerts.js';
import type { Submission } from '../core/model/timeline.js';
import { StageHistory } from '../core/stats/stage-history.js';
import { within } from '../runtime/waiting.js';
import type { Store } from '../storage/store.js';
import type { AlertRecord } from './decide.js';

/** How long an alert that is fresh waits for the store. */
export const BRIEF_MS = 700;
const RECENT_SUBMISSIONS = 500;
const MOST_RECORDS = 5000;
/** An answer is reused for this many times as long as it took to get. */
const REUSE = 100;

interface Remembered<Value> {
  value: Value;
  until: number;
  asking: Promise<void> | null;
}

/** What alerting asks of the store. It never waits long and never fails: a store that is away gives its last answer. */
export class AlertHistory {
  private isAway = false;
  private isProbing = false;
  private readonly history = remembered(new StageHistory());
  private readonly submissions = remembered<Submission[]>([]);
  private readonly activeSilences = remembered<Silence[]>([]);

  constructor(private readonly store: Store) {}

  stageHistory(): Promise<StageHistory> {
    return this.recall(
      this.history,
      REUSE,
      async () => new StageHistory(await this.store.stageTallies({}, 'model_size')),
    );
  }

  recentSubmissions(): Promise<Submission[]> {
    return this.recall(this.submissions, REUSE, () =>
      this.store.submissions({}, { limit: RECENT_SUBMISSIONS }),
    );
  }

  silences(): Promise<Silence[]> {
    return this.recall(this.activeSilences, 0, async () => {
      const records = await this.store.records<Silence>(
        'silence',
        { state: 'active' },
        { limit: MOST_RECORDS },
      );
      return records.map(({ body }) => body);
    });
  }

  async alerts(keys: string[], ids: string[], timeoutMs: number): Promise<AlertRecord[]> {
    return (await this.ask(() => alertsAbout(this.store, keys, ids), timeoutMs)) ?? [];
  }

  async firing(): Promise<AlertRecord[]> {
    return (await this.ask(() => firingIn(this.store), BRIEF_MS)) ?? [];
  }

  private async recall<Value>(
    memory: Remembered<Value>,
    reuse: number,
    load: () => Promise<Value>,
  ): Promise<Value> {
    const began = Date.now();
    if (began < memory.until) return memory.value;
    const refresh = async (): Promise<void> => {
      memory.value = await load();
      memory.until = began + Math.min(600_000, (Date.now() - began) * reuse);
    };
    // An answer that comes too late for this caller serves the next.
    await this.ask(() => (memory.asking ??= refresh().finally(() => (memory.asking = null))), BRIEF_MS);
    return memory.value;
  }

  private async ask<Value>(question: () => Promise<Value>, timeoutMs: number): Promise<Value | null> {
    if (this.isAway) {
      this.probe();
      return null;
    }
    try {
      return await within(timeoutMs, question());
    } catch {
      this.isAway = true;
      this.probe();
      return null;
    }
  }

  private probe(): void {
    if (this.isProbing) return;
    this.isProbing = true;
    void this.store
      .ping()
      .then(
        () => (this.isAway = false),
        () => undefined,
      )
      .finally(() => (this.isProbing = false));
  }
}

function remembered<Value>(value: Value): Remembered<Value> {
  return { value, until: 0, asking: null };
}

export async function alertsAbout(store: Store, keys: string[], ids: string[]): Promise<AlertRecord[]> {
  const found = await Promise.all([
    keys.length === 0 ? [] : store.records<Alert>('alert', { submissions: keys }, { limit: MOST_RECORDS }),
    store.recordsById<Alert>('alert', ids),
  ]);
  return found.flat();
}

export function firingIn(store: Store, name?: string): Promise<AlertRecord[]> {
  return store.records<Alert>('alert', { state: 'firing', name }, { limit: MOST_RECORDS });
}

import type { Silence } from '../core/model/alerts.js';
import type { Submission } from '../core/model/timeline.js';
import { SECOND } from '../core/model/units.js';
import { StageHistory } from '../core/stats/stage-history.js';
import { StageHistoryCache } from '../query/index.js';
import type { Clock } from '../runtime/clock.js';
import { within } from '../runtime/waiting.js';
import { type AlertRecord, alertsAbout, firingIn } from '../storage/alert-records.js';
import type { Store } from '../storage/store.js';
import { Silences } from './silences.js';

/** How long a fresh alert waits for the store. */
export const BRIEF_MS = 700;
/** How long an answer about other submissions is reused, so that a burst of lines asks once. */
const REUSE_MS = SECOND;
const RECENT_SUBMISSIONS = 500;

/** What alerting asks of the store. It never waits long and never fails: while the store is away, the last answer stands. */
export class AlertHistory {
  readonly stageHistory: () => Promise<StageHistory>;
  readonly recentSubmissions: () => Promise<Submission[]>;
  /** Null until the store has answered once. */
  readonly silences: () => Promise<Silence[] | null>;
  /** While the store is away, this is the ping that will find it back. */
  private pinging: Promise<unknown> | null = null;
  private isAway = false;

  constructor(private readonly context: { store: Store; clock: Clock }) {
    const { store, clock } = context;
    const stages = new StageHistoryCache(store, clock);
    this.stageHistory = this.cached(new StageHistory(), REUSE_MS, () => stages.get());
    this.recentSubmissions = this.cached([], REUSE_MS, () =>
      store.submissions({}, { limit: RECENT_SUBMISSIONS }),
    );
    this.silences = this.cached<Silence[] | null>(null, 0, () => new Silences(context).inForce());
  }

  async alerts(keys: string[], ids: string[], timeoutMs: number): Promise<AlertRecord[]> {
    return (await this.ask(() => alertsAbout(this.context.store, keys, ids), timeoutMs)) ?? [];
  }

  async firing(): Promise<AlertRecord[]> {
    return (await this.ask(() => firingIn(this.context.store), BRIEF_MS)) ?? [];
  }

  private cached<Value>(value: Value, lifetimeMs: number, load: () => Promise<Value>): () => Promise<Value> {
    const { clock } = this.context;
    let until = 0;
    let loading: Promise<void> | null = null;
    const refresh = async (): Promise<void> => {
      value = await load();
      until = clock.now() + lifetimeMs;
    };
    return async () => {
      // An answer that comes too late for this caller serves the next.
      if (clock.now() >= until)
        await this.ask(() => (loading ??= refresh().finally(() => (loading = null))), BRIEF_MS);
      return value;
    };
  }

  private async ask<Value>(question: () => Promise<Value>, timeoutMs: number): Promise<Value | null> {
    try {
      if (!this.isAway) return await within(this.context.clock, timeoutMs, question());
    } catch {
      this.isAway = true;
    }
    this.pinging ??= this.context.store
      .ping()
      .then(
        () => (this.isAway = false),
        () => undefined,
      )
      .finally(() => (this.pinging = null));
    return null;
  }
}

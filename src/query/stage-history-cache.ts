import { MINUTE } from '../core/model/units.js';
import { StageHistory } from '../core/stats/stage-history.js';
import type { Clock } from '../runtime/clock.js';
import type { Store } from '../storage/store.js';

/** Tallying this many stages takes long enough to be felt, and one more minute hardly moves their percentiles. */
const LARGE_STAGES = 10_000;
const LARGE_LIFETIME_MS = MINUTE;

/** The durations of all stored stages. A small store's are current, and a large store's are up to a minute old. */
export class StageHistoryCache {
  private kept: { history: StageHistory; until: number } | null = null;

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
  ) {}

  async get(): Promise<StageHistory> {
    if (this.kept !== null && this.clock.now() < this.kept.until) return this.kept.history;
    const history = new StageHistory(await this.store.stageTallies({}, 'model_size'));
    const isLarge = history.tallies.reduce((stages, { count }) => stages + count, 0) >= LARGE_STAGES;
    this.kept = isLarge ? { history, until: this.clock.now() + LARGE_LIFETIME_MS } : null;
    return history;
  }
}

import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { SubmissionSummary } from '../core/model/summary.js';
import { type Filter, type SortKey, sortTime, type Store } from '../storage/store.js';

const AT_ONCE = 1000;

/** Every summary that passes the filter, newest first. Only one page is in memory, and other work runs between pages. */
export async function* summariesOf(store: Store, filter: Filter): AsyncGenerator<SubmissionSummary> {
  for (let after: SortKey | undefined; ;) {
    const page = await store.summaries(filter, { limit: AT_ONCE, after });
    yield* page;
    const last = page[AT_ONCE - 1];
    if (last === undefined) return;
    after = [sortTime(last.time), last.key];
    await yieldTurn();
  }
}

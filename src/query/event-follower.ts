import type { LogEvent } from '../core/model/events.js';
import { SECOND } from '../core/model/units.js';
import type { Clock } from '../runtime/clock.js';
import { type SortKey, sortTime, type Store } from '../storage/store.js';
import { UnknownSubmission } from './find-submission.js';
import { type EventsQuery, MOST_PER_LISTING } from './inputs.js';
import type { Queries } from './queries.js';

/** A line may be given to its submission or its stage only after it was stored, and pass the filters then. */
const LOOK_BACK_MS = 20 * SECOND;

/** Gives each event once. It goes by when events were stored, since a line may come late, or have no time at all. */
export class EventFollower {
  private marks: { at: number; mark: number }[] = [];
  private seen: Set<string> | null = null;

  constructor(
    private readonly query: Omit<EventsQuery, 'limit'>,
    private readonly backlog: number,
    private readonly clock: Clock,
  ) {}

  /** At first the newest `backlog` events, and then those that are new. Both are in time order. */
  async next(queries: Queries): Promise<LogEvent[]> {
    const { seen } = this;
    const storedAfter = await this.mark(queries.store);
    // One submission has few lines, so all are read again, and none is missed however late it is named.
    const recent = await this.read(
      queries,
      this.query.submission === undefined ? storedAfter : undefined,
      Infinity,
    );
    const fresh =
      seen === null
        ? await this.read(queries, undefined, this.backlog)
        : recent.filter(({ id }) => !seen.has(id));
    this.seen = new Set([...recent, ...fresh].map(({ id }) => id));
    return fresh;
  }

  /** The newest mark that is older than the look-back, or else the first. */
  private async mark(store: Store): Promise<number> {
    const at = this.clock.now();
    const stale = this.marks.findLastIndex((each) => each.at < at - LOOK_BACK_MS);
    this.marks = [...this.marks.slice(Math.max(0, stale)), { at, mark: await store.eventMark() }];
    return Math.min(...this.marks.map(({ mark }) => mark));
  }

  private async read(queries: Queries, storedAfter: number | undefined, most: number): Promise<LogEvent[]> {
    const events: LogEvent[] = [];
    try {
      for (let cursor: SortKey | undefined; events.length < most;) {
        const limit = Math.min(most - events.length, MOST_PER_LISTING);
        const { items, next } = await queries.events({
          ...this.query,
          storedAfter,
          order: 'newest',
          limit,
          cursor,
        });
        events.push(...items);
        const last = items.at(-1);
        if (next === null || last === undefined) break;
        cursor = [sortTime(last.time), last.id];
      }
    } catch (error) {
      if (!(error instanceof UnknownSubmission)) throw error;
    }
    return events.reverse();
  }
}

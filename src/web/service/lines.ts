import type { LogEvent } from '../../core/model/events.js';
import type { Parameters } from '../route.js';
import { get, isNotFound, type Listing } from './api.js';

const LINES_AT_ONCE = 1000;
/** The lines before the one that a log opens at. */
const LEAD_IN = 200;

/** Where a log opens: at the event with this id if it has one, and otherwise at its start or its end. */
export interface Opening {
  event?: string | undefined;
  atEnd?: boolean;
}

/** How often "earlier" and "later" have been asked for. */
export interface Reach {
  earlier: number;
  later: number;
}

export interface Excerpt {
  events: LogEvent[];
  hasEarlier: boolean;
  hasLater: boolean;
}

export async function readLines(
  filter: Parameters,
  { event, atEnd = false }: Opening,
  reach: Reach,
  signal: AbortSignal,
): Promise<Excerpt> {
  const read = async (from: Parameters, limit: number, more: number): Promise<Listing<LogEvent>> => {
    const all = await get<Listing<LogEvent>>('events', { ...filter, ...from, limit }, signal);
    for (; more > 0 && all.next !== null; more--) {
      const paging = { order: from.order, cursor: all.next, limit: LINES_AT_ONCE };
      const { items, next } = await get<Listing<LogEvent>>('events', { ...filter, ...paging }, signal);
      all.items.push(...items);
      all.next = next;
    }
    return all;
  };

  if (event !== undefined) {
    try {
      const [before, after] = await Promise.all([
        read({ start: event, order: 'newest' }, LEAD_IN, reach.earlier),
        read({ start: event }, LINES_AT_ONCE, reach.later),
      ]);
      const events = [...before.items.slice(1).reverse(), ...after.items];
      return { events, hasEarlier: before.next !== null, hasLater: after.next !== null };
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
  }
  const { items, next } = atEnd
    ? await read({ order: 'newest' }, LINES_AT_ONCE, reach.earlier)
    : await read({}, LINES_AT_ONCE, reach.later);
  const hasMore = next !== null;
  return {
    events: atEnd ? items.reverse() : items,
    hasEarlier: atEnd && hasMore,
    hasLater: !atEnd && hasMore,
  };
}

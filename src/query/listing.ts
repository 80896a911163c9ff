import type { SortKey } from '../storage/store.js';
import { cursorOf } from './inputs.js';

/** One part of a long answer. */
export interface Listing<Item> {
  items: Item[];
  /** Null on the last part. */
  next: string | null;
}

/** `found` holds one more than the limit if there is a next part. */
export function listingOf<Item>(found: Item[], limit: number, keyOf: (item: Item) => SortKey): Listing<Item> {
  const items = found.slice(0, limit);
  const last = items.at(-1);
  return { items, next: found.length > limit && last !== undefined ? cursorOf(keyOf(last)) : null };
}

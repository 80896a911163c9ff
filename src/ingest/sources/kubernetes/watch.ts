import { messageOf } from '../../../core/model/errors.js';
import { SECOND } from '../../../core/model/units.js';
import { LineSplitter } from '../../../core/unwrap/line-splitter.js';
import { backOffMs, isStopped } from '../../../runtime/waiting.js';
import type { Query, Resource } from './cluster.js';
import type { PodContext } from './container-log.js';

export interface Listener<Item> {
  /** All that match, now. */
  onList(items: Item[]): void;
  onChange(item: Item, isGone: boolean): void;
  /** Why they cannot be watched; null once they can. */
  onTrouble(trouble: string | null): void;
}

interface WatchEvent<Item> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: Item;
}

/** A watch can go mute, so none is trusted for longer than this before all is listed again. */
const WATCH_SECONDS = 60;
const LONGEST_BACK_OFF_MS = 10_000;

/** Lists and watches, over and over, until stopped. It never has more than one watch open. */
export async function watch<Item>(
  { cluster, clock, log, stop }: PodContext,
  resource: Resource,
  selectors: Query,
  listener: Listener<Item>,
): Promise<void> {
  let trouble: string | null = null;
  for (let shortRounds = 0; !stop.aborted;) {
    const began = clock.now();
    try {
      const list = await cluster.list<Item>(resource, selectors, stop);
      listener.onList(list.items);
      const query = {
        ...selectors,
        watch: 'true',
        resourceVersion: list.metadata?.resourceVersion,
        timeoutSeconds: `${WATCH_SECONDS}`,
      };
      const body = await cluster.open(resource, query, stop, (WATCH_SECONDS + 5) * SECOND);
      listener.onTrouble((trouble = null));
      await readWatch(body, listener);
    } catch (error) {
      const message = `Cannot watch the ${resource} in ${cluster.namespace}: ${messageOf(error)}`;
      if (message !== trouble && !isStopped(stop)) log.warn({}, message);
      listener.onTrouble((trouble = message));
    }
    shortRounds = clock.now() - began < LONGEST_BACK_OFF_MS ? shortRounds + 1 : 0;
    await clock.sleep(backOffMs(shortRounds, LONGEST_BACK_OFF_MS), stop);
  }
}

async function readWatch<Item>(body: AsyncIterable<Buffer>, listener: Listener<Item>): Promise<void> {
  const events: WatchEvent<Item>[] = [];
  let text = '';
  const splitter = new LineSplitter((piece, cut) => {
    text += piece;
    if (cut) return;
    events.push(JSON.parse(text) as WatchEvent<Item>);
    text = '';
  });
  for await (const chunk of body) {
    splitter.push(chunk);
    for (const { type, object } of events.splice(0)) {
      // Most often a 410: the version to watch from has expired.
      if (type === 'ERROR') return;
      if (type !== 'BOOKMARK') listener.onChange(object, type === 'DELETED');
    }
  }
}

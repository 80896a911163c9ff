import type { V1Pod } from '@kubernetes/client-node';
import { messageOf } from '../../../core/model/errors.js';
import { SECOND } from '../../../core/model/units.js';
import { LineSplitter } from '../../../core/unwrap/line-splitter.js';
import { backOffMs, isStopped } from '../../../runtime/waiting.js';
import type { PodContext } from './container-log.js';

export interface PodListener {
  /** All pods that match, now. */
  onList(pods: V1Pod[]): void;
  onChange(pod: V1Pod, isGone: boolean): void;
  /** Why the pods cannot be watched; null once they can. */
  onTrouble(trouble: string | null): void;
}

interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: V1Pod;
}

/** A watch can go mute, so none is trusted for longer than this before the pods are listed again. */
const WATCH_SECONDS = 60;
const LONGEST_BACK_OFF_MS = 10_000;

/** Lists and watches, over and over, until stopped. There is never more than one watch. */
export async function watchPods(
  { cluster, clock, log, stop }: PodContext,
  labelSelector: string | undefined,
  listener: PodListener,
): Promise<void> {
  let trouble: string | null = null;
  for (let shortRounds = 0; !stop.aborted;) {
    const began = clock.now();
    try {
      const list = await cluster.listPods({ labelSelector }, stop);
      listener.onList(list.items);
      const query = {
        labelSelector,
        watch: 'true',
        resourceVersion: list.metadata?.resourceVersion,
        timeoutSeconds: `${WATCH_SECONDS}`,
      };
      const body = await cluster.open('', query, stop, (WATCH_SECONDS + 5) * SECOND);
      listener.onTrouble((trouble = null));
      await readWatch(body, listener);
    } catch (error) {
      const message = `Cannot watch the pods in ${cluster.namespace}: ${messageOf(error)}`;
      if (message !== trouble && !isStopped(stop)) log.warn({}, message);
      listener.onTrouble((trouble = message));
    }
    shortRounds = clock.now() - began < LONGEST_BACK_OFF_MS ? shortRounds + 1 : 0;
    await clock.sleep(backOffMs(shortRounds, LONGEST_BACK_OFF_MS), stop);
  }
}

async function readWatch(body: AsyncIterable<Buffer>, listener: PodListener): Promise<void> {
  const events: WatchEvent[] = [];
  let text = '';
  const splitter = new LineSplitter((piece, cut) => {
    text += piece;
    if (cut) return;
    events.push(JSON.parse(text) as WatchEvent);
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

import type { CoreV1Event, V1Pod } from '@kubernetes/client-node';
import { compareText } from '../../../core/model/collections.js';
import { isoTime } from '../../../core/model/time.js';
import { SECOND } from '../../../core/model/units.js';
import type { InstanceCursor, PodContext } from './container-log.js';
import { originOf, timeOf } from './pods.js';
import type { Listener } from './watch.js';

/** It is always done, so that a pod's deletion leaves no gap in it. */
type EventsCursor = InstanceCursor & { stored: string[] };

/** Far more than a pod has before its oldest Events expire. */
const MOST_REMEMBERED = 500;

/** Stores the cluster's Events about the pods of jobs and predictors. A repeat only raises an Event's count, and is left out. */
export class PodEvents implements Listener<CoreV1Event> {
  /** By their pod's uid, and their own. An Event may come before its pod does. */
  private readonly waiting = new Map<string, Map<string, CoreV1Event>>();
  private readonly pods = new Map<string, V1Pod>();

  constructor(private readonly context: PodContext) {}

  onList(events: CoreV1Event[]): void {
    for (const uid of this.waiting.keys()) if (!this.pods.has(uid)) this.waiting.delete(uid);
    for (const event of events) this.onChange(event, false);
  }

  onChange(event: CoreV1Event, isGone: boolean): void {
    const uid = event.involvedObject.uid ?? '';
    const own = this.waiting.get(uid) ?? new Map<string, CoreV1Event>();
    if (!isGone) this.waiting.set(uid, own.set(event.metadata.uid ?? '', event));
  }

  /** Logs are followed without Events, so their absence is no trouble of the source. */
  onTrouble(): void {}

  onPod(pod: V1Pod): void {
    const { job, role } = originOf(pod, null, this.context.naming);
    if ((job ?? role) !== undefined) this.pods.set(pod.metadata?.uid ?? '', pod);
  }

  /** Forgets the other pods. One that was deleted is kept until then, for its last Events. */
  keep(isThere: (uid: string) => boolean): void {
    for (const uid of this.pods.keys()) if (!isThere(uid) && !this.waiting.has(uid)) this.pods.delete(uid);
  }

  /** For each stream with Events to store, its name and what stores them. */
  *due(): Generator<[name: string, store: () => Promise<void>]> {
    for (const [uid, pod] of this.pods) {
      const name = `pod:${uid}:cluster.events:0`;
      if (this.waiting.has(uid)) yield [name, () => this.store(name, uid, pod)];
    }
  }

  private async store(name: string, uid: string, pod: V1Pod): Promise<void> {
    const { intake, naming } = this.context;
    const { stored = [] } = (intake.cursor(name) as EventsCursor | undefined) ?? {};
    const news = [...(this.waiting.get(uid) ?? [])].filter(([id]) => !stored.includes(id));
    // If this commit fails, the next listing brings them again.
    this.waiting.delete(uid);
    if (news.length === 0) return;

    const feed = intake.stream(name, originOf(pod, null, naming));
    const pod_created = isoTime(timeOf(pod.metadata?.creationTimestamp));
    for (const [, event] of news.sort(([, a], [, b]) => inOrder(a, b))) {
      const { reason = '', message = '', type, involvedObject } = event;
      const container = /\{(.+)\}/.exec(involvedObject.fieldPath ?? '')?.[1] ?? null;
      const notice = {
        kind: 'cluster_event',
        reason,
        is_warning: type === 'Warning',
        container,
        pod_created,
      } as const;
      feed.notice(notice, `${reason}: ${message}`, firstTimeOf(event), positionOf(event));
    }
    await feed.commit({
      read: null,
      isDone: true,
      pod: pod.metadata?.name ?? '',
      stored: [...stored, ...news.map(([id]) => id)].slice(-MOST_REMEMBERED),
    } satisfies EventsCursor);
  }
}

/** The kubelet's timestamps have whole seconds, but it ends an Event's name in the nanoseconds, in hexadecimal. */
function firstTimeOf({ eventTime, firstTimestamp, metadata }: CoreV1Event): number | null {
  const stamped = timeOf(eventTime) ?? timeOf(firstTimestamp) ?? timeOf(metadata.creationTimestamp);
  const named = Math.floor(parseInt(metadata.name?.split('.').at(-1) ?? '', 16) / 1e6);
  return stamped !== null && named >= stamped && named < stamped + SECOND ? named : stamped;
}

/** The kubelet often writes two Events in one millisecond, and then only their names tell the order. */
function inOrder(a: CoreV1Event, b: CoreV1Event): number {
  return (
    (firstTimeOf(a) ?? 0) - (firstTimeOf(b) ?? 0) || compareText(a.metadata.name ?? '', b.metadata.name ?? '')
  );
}

function positionOf(event: CoreV1Event): string {
  return `${isoTime(firstTimeOf(event))?.replaceAll(':', '') ?? ''}.${event.metadata.uid ?? ''}`;
}

import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import type { V1Pod } from '@kubernetes/client-node';
import { messageOf } from '../../../core/model/errors.js';
import type { Clock } from '../../../runtime/clock.js';
import type { Log } from '../../../runtime/log.js';
import { backOffMs, isStopped, Wakeup } from '../../../runtime/waiting.js';
import { BrokenFeed, type Intake, type StreamFeed } from '../source.js';
import { type Cluster, ClusterError, type Query, SilenceError } from './cluster.js';
import {
  type LogCursor,
  LogResponse,
  movedTo,
  type News,
  sinceTimeOf,
  stampOfLine,
  timeOfPosition,
} from './log-positions.js';
import {
  failureOf,
  type Instance,
  instanceOf,
  originOf,
  type PodNaming,
  servingSince,
  timeOf,
} from './pods.js';
import { RotationGuard } from './rotation-guard.js';

export interface PodContext {
  cluster: Cluster;
  intake: Intake;
  naming: PodNaming;
  clock: Clock;
  log: Log;
  stop: AbortSignal;
  /** How many more logs may be followed. Each takes an inotify instance on its node, so the rest are polled. */
  streams: { free: number };
  /** Whether it is a predictor that is followed beside the selector. */
  isBeside: (pod: V1Pod) => boolean;
}

/** What is saved of an instance: how far it was read, and whether that was all. */
export type InstanceCursor = { read: LogCursor; isDone: boolean; pod: string; isServing?: true };

type Request = Pick<Instance, 'place' | 'isOver'> & { follow: boolean };

/** A follow can go mute after a rotation, so a silent one is opened again. */
const SILENCE_MS = 15_000;
const POLL_MS = 2000;
/** How long a log is polled after its node could not follow it. */
const POLL_INSTEAD_MS = 60_000;
/** The watch reports each pod more often than this, unless the pod has stopped matching. */
const STALE_POD_MS = 75_000;
/** A kubelet serves a new instance a moment before the pod's status shows it. */
const STATUS_LAG_MS = 1000;
const LONGEST_BACK_OFF_MS = 5000;
/** How often the log of a container that has ended may be refused before it counts as lost. */
const LAST_READ_TRIES = 5;

export function streamName(pod: V1Pod, container: string, restartCount: number): string {
  return `pod:${pod.metadata?.uid ?? ''}:${container}:${restartCount}`;
}

/** Reads the log of one instance of one container, from wherever it was left, to its end. */
export class ContainerLog {
  /** Why it cannot be read at present. */
  trouble: string | null = null;
  private readonly name: string;
  private readonly feed: StreamFeed;
  private readonly isBrief: boolean;
  private readonly news: Wakeup;
  private cursor: InstanceCursor;
  /** Its last follow was closed by the server, which is how the end of a deleted pod's log looks. */
  private sawEnd = false;
  private followFrom = 0;
  private rotatedAfter: string | undefined;
  /** When `pod` was known to be current; 0 once that is in doubt. */
  private seenAt: number;

  constructor(
    private pod: V1Pod,
    private readonly container: string,
    private readonly restartCount: number,
    private readonly context: PodContext,
  ) {
    this.news = new Wakeup(context.clock);
    this.seenAt = context.clock.now();
    this.name = streamName(pod, container, restartCount);
    const origin = originOf(pod, container, context.naming);
    this.isBrief = context.isBeside(pod);
    this.feed = context.intake.stream(this.name, this.isBrief ? { ...origin, isBrief: true } : origin);
    this.cursor = (context.intake.cursor(this.name) as InstanceCursor | undefined) ?? {
      read: null,
      isDone: false,
      pod: this.podName,
    };
  }

  private get now(): number {
    return this.context.clock.now();
  }

  private get podName(): string {
    return this.pod.metadata?.name ?? '';
  }

  update(pod: V1Pod, isGone: boolean): void {
    this.pod = pod;
    this.seenAt = isGone ? 0 : this.now;
    if (isGone || this.instance.isOver) this.news.notify();
  }

  async run(): Promise<void> {
    const { stop } = this.context;
    let [failures, refusals] = [0, 0];
    // From here on a restart knows that this log was expected.
    await this.feed.commit(this.cursor);
    while (!this.cursor.isDone && !stop.aborted) {
      try {
        await this.round();
        failures = 0;
      } catch (error) {
        if (isStopped(stop)) return;
        if (error instanceof BrokenFeed) throw error;
        if (error instanceof SilenceError) {
          failures = 0;
          continue;
        }
        this.seenAt = 0;
        // Once is ordinary: the pod has just gone, or a connection has.
        if (++failures > 1) this.complain(error);
        const isRefused = error instanceof ClusterError && [200, 204, 400, 404].includes(error.status ?? 0);
        // While we cannot look, a container whose follow was merely cut off may write more.
        this.sawEnd &&= isRefused;
        if (isRefused && this.instance.isOver && ++refusals >= LAST_READ_TRIES)
          await this.finish(this.sawEnd && this.isBeingDeleted ? null : 'the node no longer serves it');
        await this.context.clock.sleep(backOffMs(failures, LONGEST_BACK_OFF_MS), stop);
      }
    }
  }

  private get instance(): Instance {
    return instanceOf(this.pod, this.container, this.restartCount);
  }

  private get isBeingDeleted(): boolean {
    return this.pod.metadata?.deletionTimestamp !== undefined;
  }

  private complain(error: unknown): void {
    const trouble = `Cannot read the log of pod ${this.podName}, and will try again: ${messageOf(error)}`;
    if (this.trouble === null)
      this.context.log.warn({ pod: this.podName, container: this.container }, trouble);
    this.trouble = trouble;
  }

  private async round(): Promise<void> {
    const { streams, stop } = this.context;
    const silentMs = this.cursor.read === null ? 0 : this.now - timeOfPosition(this.cursor.read.newest);
    if (this.now - this.seenAt > STALE_POD_MS && (await this.lookAgain()) !== 'there')
      return this.finish(this.sawEnd ? null : 'the pod was deleted');
    const { place, isOver } = this.instance;
    if (place === 'lost')
      return this.finish(this.sawEnd ? null : 'the container has restarted more than once since');
    this.sawEnd &&= isOver || this.isBeingDeleted;

    const follow = !isOver && this.now >= this.followFrom && streams.free > 0;
    const before = this.cursor.read?.last;
    streams.free -= Number(follow);
    try {
      if (!(await this.read({ place, isOver, follow }))) return;
    } catch (error) {
      if (error instanceof SilenceError && this.cursor.read?.last === before) await this.tick(silentMs);
      throw error;
    } finally {
      streams.free += Number(follow);
    }
    // Only a read that began after the container's end is sure to have its last lines.
    if (isOver) return this.finish(null);
    if (this.cursor.read?.last === before) await this.tick(silentMs);
    await this.news.wait(follow ? 500 : POLL_MS, stop);
    if (follow) this.seenAt = 0;
  }

  private async lookAgain(): Promise<'there' | 'gone' | 'replaced'> {
    const pod = await this.context.cluster.pod(this.podName, this.context.stop);
    this.seenAt = 0;
    if (pod === null) return 'gone';
    if (pod.metadata?.uid !== this.pod.metadata?.uid) return 'replaced';
    [this.pod, this.seenAt] = [pod, this.now];
    return 'there';
  }

  /**
   * Logs are asked for by name, and the name may have passed to another pod or instance.
   * A response that repeats the last line read is proof enough that it has not.
   */
  private async isStillAt(place: Instance['place']): Promise<boolean> {
    return (await this.lookAgain()) !== 'replaced' && this.instance.place === place;
  }

  /** Returns false if the response cannot be trusted to its end, and another is needed. */
  private async read({ place, isOver, follow }: Request): Promise<boolean> {
    const body = await this.open(place, { follow: `${follow}`, sinceTime: sinceTimeOf(this.cursor.read) });
    const response = new LogResponse(this.cursor.read);
    try {
      const guard = follow ? new RotationGuard(() => this.oldestServed(place), this.context.clock) : null;
      if (this.cursor.read === null && !(await this.isStillAt(place))) return false;
      for await (const chunk of body as AsyncIterable<Buffer>) {
        const news = response.push(chunk);
        if (news.lines.length > 0) this.sawEnd = false;
        if (response.hasCaughtUp && !response.isEmpty) this.trouble = null;
        if (!(await this.accept(news, place, guard))) return false;
      }
      // A deleted pod's log cannot be read again, so its follow has brought all there will be.
      const isLast = follow ? (await this.lookAgain()) !== 'there' : isOver;
      if (!(await this.accept(response.end(isLast), place, null))) return false;
      if (response.complaint !== null) {
        if (follow) this.followFrom = this.now + POLL_INSTEAD_MS;
        throw new ClusterError(200, `The node says: ${response.complaint}`);
      }
      if (!follow && !response.hasCaughtUp) {
        if (!response.isEmpty) throw new ClusterError(200, 'The log ended before the last line read.');
        if (!(await this.recordRotation(place))) return false;
        await this.feed.commit(this.cursor);
      }
      [this.trouble, this.sawEnd] = [null, follow && response.hasCaughtUp];
      return true;
    } catch (error) {
      if (!follow || !(error instanceof SilenceError)) throw error;
      [this.trouble, this.sawEnd] = [null, false];
      // Only a response with an end tells an emptied log from a mute follow.
      if (!response.hasCaughtUp && this.rotatedAfter !== this.cursor.read?.newest)
        this.followFrom = this.now + POLL_MS;
      throw error;
    } finally {
      body.destroy();
    }
  }

  /** The last line read was not served. Returns false if that is because the log is another's. */
  private async recordRotation(place: Instance['place']): Promise<boolean> {
    const after = this.cursor.read?.newest;
    if (this.rotatedAfter !== after) await this.context.clock.sleep(STATUS_LAG_MS, this.context.stop);
    if (!(await this.isStillAt(place))) return false;
    if (this.rotatedAfter !== after) this.recordGap('the log was rotated before they were read', after);
    this.rotatedAfter = after;
    return true;
  }

  private async accept(
    { startsWithGap, lines }: News,
    place: Instance['place'],
    guard: RotationGuard | null,
  ): Promise<boolean> {
    if (!startsWithGap && lines.length === 0) return true;
    const takenAt = this.now;
    if (startsWithGap && !(await this.recordRotation(place))) return false;
    try {
      for (const { line, position } of lines) {
        if (guard?.isRepeat(position)) return false;
        const from = guard?.jumpFrom(position, takenAt) ?? null;
        if (from !== null && (await guard?.isGap(from, position, takenAt)))
          this.recordGap('the log was rotated while reading was behind', from);
        if (this.isBrief && this.cursor.isServing !== true) this.recordReady(timeOfPosition(position));
        this.feed.push(line, position);
        this.cursor = { ...this.cursor, read: movedTo(this.cursor.read, position) };
      }
      return true;
    } finally {
      await this.feed.commit(this.cursor);
    }
  }

  /** Not every server says that it is ready, so the pod's status ends its start too. */
  private recordReady(lineTime: number): void {
    const since = servingSince(this.pod, this.container);
    if (since === null || lineTime < since) return;
    const text = `Pod ${this.podName} is ready. From here on, only its errors are stored.`;
    this.feed.notice(
      { kind: 'server', phase: 'ready' },
      text,
      since,
      `${this.cursor.read?.newest ?? '0'}.ready`,
    );
    this.cursor = { ...this.cursor, isServing: true };
  }

  private open(place: Instance['place'], query: Query): Promise<IncomingMessage> {
    const { cluster, stop } = this.context;
    const common = { container: this.container, timestamps: 'true', previous: `${place === 'previous'}` };
    return cluster.open(`pods/${this.podName}/log`, { ...common, ...query }, stop, SILENCE_MS);
  }

  private async oldestServed(place: Instance['place']): Promise<string | null> {
    // Without an answer a jump counts as a gap, and the follow still gives what it has.
    return this.open(place, { limitBytes: '64' })
      .then(text)
      .then(stampOfLine, () => null);
  }

  private async tick(silentMs: number): Promise<void> {
    if (this.feed.idle(silentMs)) await this.feed.commit(this.cursor);
  }

  private recordGap(reason: string, after: string | undefined): void {
    recordGap(this.feed, this.podName, reason, after, timeOf(this.pod.metadata?.creationTimestamp));
  }

  /** `whyIncomplete`: why the end of the log could not be read. */
  private async finish(whyIncomplete: string | null): Promise<void> {
    const { ended } = this.instance;
    const newest = this.cursor.read?.newest;
    if (whyIncomplete !== null) this.recordGap(whyIncomplete, newest);
    const failure = failureOf(this.pod, this.container, ended);
    if (failure !== null) {
      // The status has whole seconds only, and the end belongs after the last line.
      const time =
        Math.max(timeOf(ended?.finishedAt) ?? 0, newest === undefined ? 0 : timeOfPosition(newest)) ||
        timeOf(this.pod.metadata?.creationTimestamp);
      const notice = {
        kind: 'pod_status',
        state: 'failed',
        reason: failure.reason,
        exit_code: ended?.exitCode ?? null,
      } as const;
      this.feed.notice(notice, failure.text, time, 'status');
    }
    this.feed.end(ended !== null && failure === null && ended.exitCode === 0);
    this.cursor = { ...this.cursor, isDone: true };
    await this.feed.commit(this.cursor);
  }
}

export function recordGap(
  feed: StreamFeed,
  pod: string,
  reason: string,
  after: string | undefined,
  createdAt: number | null,
): void {
  const text = `Lines of pod ${pod} may be missing here: ${reason}.`;
  feed.notice(
    { kind: 'gap', reason },
    text,
    after === undefined ? createdAt : timeOfPosition(after),
    `${after ?? '0'}.gap`,
  );
}

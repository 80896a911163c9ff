import type { V1Pod } from '@kubernetes/client-node';
import { messageOf } from '../../model/errors.js';
import type { Intake, Log, StreamFeed } from '../../model/source.js';
import { LineSplitter } from '../../parse/line-splitter.js';
import { backOffMs, Bell, pause } from '../../usecases/patience.js';
import { ClusterError, SilenceError, type Cluster } from './cluster.js';
import { LogResponse, sinceTimeOf, timeOfPosition, type LogCursor } from './log-positions.js';
import { isStopped } from './pod-watch.js';
import { failureOf, instanceOf, originOf, timeOf, type Instance, type PodNaming } from './pods.js';

export interface PodContext {
  cluster: Cluster;
  intake: Intake;
  naming: PodNaming;
  log: Log;
  stop: AbortSignal;
  /** How many more logs may be followed. Each takes an inotify instance on its node, so the rest are polled. */
  streams: { free: number };
}

/** What is saved of an instance: how far it was read, and whether that was all. */
export type InstanceCursor = { read: LogCursor; isDone: boolean; pod: string };

/** A follow can go mute after a rotation, so a silent one is opened again. */
const SILENCE_MS = 15_000;
const POLL_MS = 2000;
const LONGEST_BACK_OFF_MS = 5000;
/** How often the log of a container that has ended may be refused before it counts as lost. */
const LAST_READ_TRIES = 5;

export function streamName(pod: V1Pod, container: string, restartCount: number): string {
  return `pod:${pod.metadata?.uid ?? ''}:${container}:${restartCount}`;
}

/** Reads the log of one instance of one container, from wherever it was left, to its end. */
export class ContainerLog {
  private readonly name: string;
  private readonly feed: StreamFeed;
  private readonly news = new Bell();
  private cursor: InstanceCursor;
  /** Its last follow was closed by the server, which is how the end of a deleted pod's log looks. */
  private sawEnd = false;
  private mayFollow = true;

  constructor(
    private pod: V1Pod,
    private readonly container: string,
    private readonly restartCount: number,
    private readonly context: PodContext,
  ) {
    this.name = streamName(pod, container, restartCount);
    this.feed = context.intake.stream(this.name, originOf(pod, container, context.naming));
    this.cursor = (context.intake.cursor(this.name) as InstanceCursor | undefined) ?? {
      read: null,
      isDone: false,
      pod: this.podName,
    };
  }

  private get podName(): string {
    return this.pod.metadata?.name ?? '';
  }

  update(pod: V1Pod): void {
    this.pod = pod;
    this.news.ring();
  }

  async run(): Promise<void> {
    const { log, stop } = this.context;
    let [failures, refusals] = [0, 0];
    // From here on a restart knows that this log was expected.
    await this.feed.commit(this.cursor);
    while (!this.cursor.isDone && !stop.aborted) {
      try {
        await this.round();
        failures = 0;
      } catch (error) {
        if (isStopped(stop)) return;
        if (error instanceof SilenceError) continue;
        if (failures++ === 0)
          log.warn(
            { pod: this.podName, container: this.container },
            `Cannot read a log, and will try again: ${messageOf(error)}`,
          );
        const isRefused = error instanceof ClusterError && [200, 204, 400, 404].includes(error.status ?? 0);
        if (isRefused && this.instance.isOver && ++refusals >= LAST_READ_TRIES)
          await this.finish('the node no longer serves it');
        await pause(backOffMs(failures, LONGEST_BACK_OFF_MS), stop);
      }
    }
  }

  private get instance(): Instance {
    return instanceOf(this.pod, this.container, this.restartCount);
  }

  private async round(): Promise<void> {
    const { streams, stop } = this.context;
    const silentMs = this.cursor.read === null ? 0 : Date.now() - timeOfPosition(this.cursor.read.newest);
    if (!(await this.lookAgain())) return this.finish(this.sawEnd ? null : 'the pod was deleted');
    const { place, isOver } = this.instance;
    if (place === 'lost')
      return this.finish(this.sawEnd ? null : 'the container has restarted more than once since');

    const follow = !isOver && this.mayFollow && streams.free > 0;
    const before = this.cursor.read?.last;
    streams.free -= Number(follow);
    try {
      if (!(await this.read(place, follow))) return;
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
  }

  /** Whether the pod is still there. */
  private async lookAgain(): Promise<boolean> {
    const pod = await this.context.cluster.pod(this.podName, this.context.stop);
    if (pod === null || pod.metadata?.uid !== this.pod.metadata?.uid) return false;
    this.pod = pod;
    return true;
  }

  /** Returns false if the log that was served may be another instance's. */
  private async read(place: Instance['place'], follow: boolean): Promise<boolean> {
    const { cluster, stop } = this.context;
    const query = {
      container: this.container,
      timestamps: 'true',
      follow: `${follow}`,
      previous: `${place === 'previous'}`,
      sinceTime: sinceTimeOf(this.cursor.read),
    };
    const uid = this.pod.metadata?.uid;
    const body = await cluster.open(`/${this.podName}/log`, query, stop, SILENCE_MS);
    try {
      // Logs are asked for by name, and the name may have passed to another pod or instance meanwhile.
      const now = await cluster.pod(this.podName, stop);
      if (
        now !== null &&
        (now.metadata?.uid !== uid || instanceOf(now, this.container, this.restartCount).place !== place)
      )
        return false;

      const response = new LogResponse(this.cursor.read, {
        onLine: ({ line, position }) => this.feed.push(line, position),
        onGap: (after) => this.recordGap('the log was rotated before they were read', after),
      });
      const splitter = new LineSplitter((text, cut) => response.push(text, cut));
      this.sawEnd = false;
      for await (const chunk of body as AsyncIterable<Buffer>) {
        splitter.push(chunk);
        if (response.cursor !== this.cursor.read) await this.commit(response.cursor);
      }
      // A line without its newline is the last one only if the container has ended. A complaint has none either.
      if (splitter.held > 0 && (await this.endsHere(follow))) splitter.end();
      if (!follow && splitter.held === 0) response.end();
      await this.commit(response.cursor);
      if (response.complaint !== null) {
        this.mayFollow &&= !follow;
        throw new ClusterError(200, `The node says: ${response.complaint}`);
      }
      this.sawEnd = follow;
      return true;
    } finally {
      body.destroy();
    }
  }

  private async endsHere(wasFollowing: boolean): Promise<boolean> {
    return wasFollowing ? !(await this.lookAgain()) : this.instance.isOver;
  }

  private async tick(silentMs: number): Promise<void> {
    if (this.feed.idle(silentMs)) await this.feed.commit(this.cursor);
  }

  private commit(read: LogCursor): Promise<void> {
    this.cursor = { ...this.cursor, read };
    return this.feed.commit(this.cursor);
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

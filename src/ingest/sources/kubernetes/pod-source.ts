import { setMaxListeners } from 'node:events';
import type { V1Pod } from '@kubernetes/client-node';
import { StagewatchError } from '../../../core/model/errors.js';
import { SERVICE_LABEL } from '../../../core/model/predictors.js';
import { SECOND } from '../../../core/model/units.js';
import { spokenSeconds } from '../../../core/model/wording.js';
import type { Clock } from '../../../runtime/clock.js';
import type { Log } from '../../../runtime/log.js';
import type { Intake, Source, SourceState } from '../source.js';
import { Supervisor } from '../supervisor.js';
import { Cluster, ClusterError } from './cluster.js';
import {
  ContainerLog,
  type InstanceCursor,
  type PodContext,
  recordGap,
  streamName,
} from './container-log.js';
import { matchesSelector } from './label-selector.js';
import { PodEvents } from './pod-events.js';
import {
  containerStatuses,
  failureOf,
  isSidecar,
  originOf,
  pendingReasonOf,
  type PodNaming,
  timeOf,
} from './pods.js';
import { type Listener, watch } from './watch.js';

export interface PodOptions extends PodNaming {
  namespace: string | undefined;
  selector: string | undefined;
  /** Also follow the predictors that the selector leaves out: their start, and then their errors. */
  followsPredictors: boolean;
  maxStreams: number;
  /** How long a pod may be pending before its timeline says so. */
  pendingLimitMs: number;
}

const PREDICTORS = `${SERVICE_LABEL},component notin (transformer,explainer)`;

/** Follows every container of the pods that match: those that are there, and those that come. */
export class PodSource implements Source {
  readonly supervisor: Supervisor;
  private readonly cluster: Cluster;
  private pods: FollowedPods | null = null;

  constructor(
    private readonly options: PodOptions,
    private readonly log: Log,
    private readonly clock: Clock,
  ) {
    this.cluster = new Cluster(options.namespace, clock);
    this.supervisor = new Supervisor(log, clock);
  }

  get description(): string {
    const { selector, followsPredictors } = this.options;
    const beside = followsPredictors ? ', and its predictors' : '';
    return `the pods in ${this.cluster.namespace}${selector === undefined ? '' : ` that match ${selector}${beside}`}`;
  }

  get state(): SourceState {
    return { description: this.description, matched: null, streams: 0, trouble: null, ...this.pods?.state };
  }

  /** Refuses a selector that the cluster will never accept. A cluster that is down is waited for. */
  async check(): Promise<void> {
    try {
      await this.cluster.list(
        'pods',
        { labelSelector: this.options.selector, limit: '1' },
        AbortSignal.timeout(3000),
      );
    } catch (error) {
      if (!(error instanceof ClusterError) || error.status !== 400) return;
      throw new StagewatchError('bad_input', `${error.message} Check --selector and --namespace.`, {
        cause: error,
      });
    }
  }

  async follow(intake: Intake, outerStop: AbortSignal): Promise<void> {
    const { cluster, options, log, clock } = this;
    const { selector, followsPredictors } = options;
    const ended = new AbortController();
    const stop = AbortSignal.any([outerStop, ended.signal]);
    setMaxListeners(0, stop);
    const context = {
      cluster,
      intake,
      naming: options,
      log,
      clock,
      stop,
      streams: { free: options.maxStreams },
      isBeside: (pod: V1Pod) => followsPredictors && !matchesSelector(selector ?? '', pod.metadata?.labels),
    };
    const pods = new FollowedPods(context, options.pendingLimitMs, this.supervisor);
    this.pods = pods;
    const reporting = async (): Promise<void> => {
      while (!stop.aborted) {
        pods.reportSilentPods();
        pods.storeEvents();
        await clock.sleep(SECOND, stop);
      }
    };
    const loops = [
      watch(context, 'pods', { labelSelector: selector }, pods.listener('selected')),
      ...(followsPredictors && selector !== undefined
        ? [watch(context, 'pods', { labelSelector: PREDICTORS }, pods.listener('beside'))]
        : []),
      watch(context, 'events', { fieldSelector: 'involvedObject.kind=Pod' }, pods.events),
      reporting(),
    ];
    await Promise.race(loops).finally(async () => {
      ended.abort();
      await Promise.allSettled(loops);
      await pods.settled();
    });
  }
}

/** The pods that the user's selector matches, or the predictors beside them. */
type Group = 'selected' | 'beside';

/** Decides which logs to read, as the watches report pods. */
class FollowedPods {
  readonly events: PodEvents;
  private readonly pods = new Map<string, V1Pod>();
  /** By stream name. Null once a log has been read to its end. */
  private readonly logs = new Map<string, ContainerLog | null>();
  private readonly tasks = new Map<string, Promise<void>>();
  private readonly unlisted = new Set<Group>();
  private readonly troubles = new Map<Group, string | null>();

  constructor(
    private readonly context: PodContext,
    private readonly pendingLimitMs: number,
    private readonly supervisor: Supervisor,
  ) {
    this.events = new PodEvents(context);
  }

  get state(): Omit<SourceState, 'description'> {
    const reading = [...this.logs.values()].filter((log) => log !== null);
    return {
      matched: this.unlisted.has('selected') ? null : this.podsOf('selected').length,
      streams: reading.length,
      trouble:
        [...this.troubles.values()].find(Boolean) ??
        reading.find(({ trouble }) => trouble !== null)?.trouble ??
        null,
    };
  }

  listener(group: Group): Listener<V1Pod> {
    const isOwn = (pod: V1Pod): boolean => group === 'selected' || this.context.isBeside(pod);
    this.unlisted.add(group);
    return {
      onList: (pods) => this.onList(group, pods.filter(isOwn)),
      onChange: (pod, isGone) => {
        if (isOwn(pod)) this.onChange(pod, isGone);
      },
      onTrouble: (trouble) => this.troubles.set(group, trouble),
    };
  }

  storeEvents(): void {
    for (const [name, store] of this.events.due()) if (!this.tasks.has(name)) this.start(name, store);
  }

  private podsOf(group: Group): [uid: string, pod: V1Pod][] {
    return [...this.pods].filter(([, pod]) => this.context.isBeside(pod) === (group === 'beside'));
  }

  private onList(group: Group, pods: V1Pod[]): void {
    const before = this.podsOf(group);
    for (const [uid] of before) this.pods.delete(uid);
    this.unlisted.delete(group);
    for (const pod of pods) this.onChange(pod, false);
    // No watch told of these pods' end, so they may have started, written and gone.
    for (const [uid, pod] of before) if (!this.pods.has(uid)) this.onVanished(pod);
    if (this.unlisted.size > 0) return;
    this.events.keep((uid) => this.pods.has(uid));
    for (const name of this.context.intake.names('pod:')) {
      if (!this.pods.has(name.split(':')[1] ?? '') && !this.tasks.has(name))
        this.start(name, () => this.retire(name));
    }
  }

  private onChange(pod: V1Pod, isGone: boolean): void {
    this.events.onPod(pod);
    if (isGone) this.pods.delete(pod.metadata?.uid ?? '');
    else this.pods.set(pod.metadata?.uid ?? '', pod);
    // At the first container id, in any phase: a quick job never shows as running.
    for (const { name: container, containerID, restartCount, lastState } of containerStatuses(pod)) {
      if (!containerID && lastState?.terminated === undefined) continue;
      for (const instance of this.instancesToRead(pod, container, restartCount))
        this.read(pod, container, instance, isGone);
    }
  }

  /** Reports what only a pod's status knows, of pods that have printed nothing. */
  reportSilentPods(): void {
    for (const pod of this.pods.values()) {
      if (containerStatuses(pod).some(({ containerID }) => containerID)) continue;
      const failure = failureOf(pod, null, null);
      const createdAt = timeOf(pod.metadata?.creationTimestamp) ?? this.context.clock.now();
      if (failure !== null) this.report(pod, 'failed', failure.reason, failure.text, createdAt);
      else if (
        pod.status?.phase === 'Pending' &&
        this.context.clock.now() - createdAt > this.pendingLimitMs
      ) {
        const { reason, message } = pendingReasonOf(pod);
        const text = `Pod ${pod.metadata?.name ?? ''} was pending for over ${spokenSeconds(this.pendingLimitMs / SECOND)}: ${reason}. ${message}`;
        this.report(pod, 'pending', reason, text.trim(), createdAt + this.pendingLimitMs);
      }
    }
  }

  async settled(): Promise<void> {
    await Promise.all(this.tasks.values());
  }

  private onVanished(pod: V1Pod): void {
    this.onChange(pod, true);
    if (pod.status?.phase !== 'Pending') return;
    const unread = pod.spec?.containers.find(({ name }) => !this.logs.has(streamName(pod, name, 0)));
    if (unread !== undefined) this.read(pod, unread.name, 0, true);
  }

  /** The current one and the one before, which the node still has; and any since the last that we knew, which get a gap. */
  private instancesToRead(pod: V1Pod, container: string, restartCount: number): number[] {
    const prefix = streamName(pod, container, 0).slice(0, -1);
    const isNew = restartCount > 1 && !this.logs.has(streamName(pod, container, restartCount));
    const known = isNew
      ? this.context.intake.names(prefix).map((name) => Number(name.slice(prefix.length)))
      : [];
    const newestKnown = known.length === 0 ? restartCount - 2 : Math.max(...known);
    const firstMissed = newestKnown + 1 < restartCount - 1 ? [newestKnown + 1] : [];
    return [...new Set([...known, ...firstMissed, restartCount - 1, restartCount])].filter(
      (instance) => instance >= 0,
    );
  }

  private read(pod: V1Pod, container: string, instance: number, isGone: boolean): void {
    if (this.context.isBeside(pod) && isSidecar(pod, container)) return;
    const name = streamName(pod, container, instance);
    this.logs.get(name)?.update(pod, isGone);
    if (this.logs.has(name) || this.tasks.has(name)) return;
    const isDone = (this.context.intake.cursor(name) as InstanceCursor | undefined)?.isDone === true;
    this.logs.set(name, null);
    if (isDone) return;
    this.start(name, async () => {
      const latest = this.pods.get(pod.metadata?.uid ?? '');
      const log = new ContainerLog(latest ?? pod, container, instance, this.context);
      this.logs.set(name, log);
      if (isGone || latest === undefined) log.update(pod, true);
      await log.run();
      this.logs.set(name, null);
    });
  }

  private report(pod: V1Pod, state: 'failed' | 'pending', reason: string, text: string, time: number): void {
    const name = `pod:${pod.metadata?.uid ?? ''}:status:${state}-${reason.replace(/\W/g, '').slice(0, 60)}`;
    if (this.logs.has(name)) return;
    this.logs.set(name, null);
    const { intake, naming } = this.context;
    if (intake.cursor(name) !== undefined) return;
    this.start(name, () => {
      const feed = intake.stream(name, originOf(pod, null, naming));
      feed.notice({ kind: 'pod_status', state, reason, exit_code: null }, text, time, 'status');
      feed.end(false);
      return feed.commit({
        read: null,
        isDone: true,
        pod: pod.metadata?.name ?? '',
      } satisfies InstanceCursor);
    });
  }

  /** A log that we were reading belongs to a pod that the list no longer has. */
  private async retire(name: string): Promise<void> {
    const { intake } = this.context;
    const cursor = intake.cursor(name) as InstanceCursor;
    if (!cursor.isDone) {
      const feed = intake.stream(name);
      recordGap(
        feed,
        cursor.pod,
        'the pod was deleted, or stopped matching, while it was not followed',
        cursor.read?.newest,
        null,
      );
      feed.end(false);
      await feed.commit({ ...cursor, isDone: true });
    }
    await intake.forget(name);
    this.logs.delete(name);
  }

  private start(name: string, task: () => Promise<void>): void {
    const running = this.supervisor.run(name, task, this.context.stop);
    this.tasks.set(
      name,
      running.finally(() => this.tasks.delete(name)),
    );
  }
}

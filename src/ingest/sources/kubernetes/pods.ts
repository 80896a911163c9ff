import type { V1ContainerStateTerminated, V1ContainerStatus, V1Pod } from '@kubernetes/client-node';
import type { Origin } from '../../../core/model/lines.js';
import { originOfPod, type PodNaming } from '../../../core/model/pods.js';
import { SIDECARS } from '../../../core/model/predictors.js';
import { parseTimestamp } from '../../../core/model/time.js';
import { MINUTE, SECOND } from '../../../core/model/units.js';

// What a pod's object says. Its times are strings here, since the JSON is read as it comes.

export type { PodNaming };

export function originOf(pod: V1Pod, container: string | null, naming: PodNaming): Origin {
  const { name = '', namespace = null, labels, annotations } = pod.metadata ?? {};
  const node = pod.spec?.nodeName;
  return originOfPod(
    { namespace, name, container, labels, annotations, node, isSidecar: isSidecar(pod, container) },
    naming,
  );
}

/** An init container that is restarted runs beside the others, and is killed when they end. */
export function isSidecar({ spec }: V1Pod, container: string | null): boolean {
  const isBeside = spec?.initContainers?.some(
    ({ name, restartPolicy }) => name === container && restartPolicy === 'Always',
  );
  const isAlone = spec?.containers.every(({ name }) => name === container);
  return isBeside === true || (SIDECARS.has(container ?? '') && isAlone !== true);
}

export function containerStatuses({ status }: V1Pod): V1ContainerStatus[] {
  return [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
}

/** One run of a container. Each restart is another, with a log of its own. */
export interface Instance {
  /** How to ask for its log: as the current one, as the previous one, or not at all any more. */
  place: 'current' | 'previous' | 'lost';
  ended: V1ContainerStateTerminated | null;
  isOver: boolean;
}

export function instanceOf(pod: V1Pod, container: string, restartCount: number): Instance {
  const status = containerStatuses(pod).find(({ name }) => name === container);
  const restarts = (status?.restartCount ?? 0) - restartCount;
  const last = status?.lastState?.terminated ?? null;
  if (restarts > 1) return { place: 'lost', ended: null, isOver: true };
  if (restarts === 1) {
    // While the next instance waits for a restart of its own, it is the one that "previous" serves.
    return status?.state?.waiting === undefined
      ? { place: 'previous', ended: last, isOver: true }
      : { place: 'lost', ended: null, isOver: true };
  }
  const ended = status?.state?.terminated ?? (status?.state?.waiting === undefined ? null : last);
  return { place: 'current', ended, isOver: ended !== null || pod.status?.phase === 'Failed' };
}

/** A pod without a probe is ready at once, so its start is given this long. */
const LONGEST_UNPROBED_START_MS = 30 * MINUTE;

/** The time from which the container is sure to have served; null while it is not ready. */
export function servingSince({ spec, status }: V1Pod, container: string): number | null {
  const ready = status?.conditions?.find(({ type, status: state }) => type === 'Ready' && state === 'True');
  const since = timeOf(ready?.lastTransitionTime);
  // Knative moves the server's probe into its sidecar.
  const isProbed = spec?.containers.some(
    ({ name, readinessProbe, startupProbe }) =>
      [container, 'queue-proxy'].includes(name) && (readinessProbe ?? startupProbe) !== undefined,
  );
  // The status has whole seconds only.
  return since === null ? null : since + (isProbed === true ? SECOND : LONGEST_UNPROBED_START_MS);
}

export function timeOf(value: unknown): number | null {
  return typeof value === 'string' ? parseTimestamp(value) : null;
}

/** Why an instance ended badly, in words; null if it did not. */
export function failureOf(
  pod: V1Pod,
  container: string | null,
  ended: V1ContainerStateTerminated | null,
): { reason: string; text: string } | null {
  const { reason: podReason, message = '', phase } = pod.status ?? {};
  const name = pod.metadata?.name ?? '';
  if (phase === 'Failed' && podReason !== undefined) {
    return { reason: podReason, text: `Pod ${name} failed: ${podReason}. ${message}`.trim() };
  }
  const isOutOfMemory = ended?.reason === 'OOMKilled';
  if (isSidecar(pod, container) || (ended?.exitCode === 0 && !isOutOfMemory)) return null;
  if (pod.metadata?.deletionTimestamp !== undefined && !isOutOfMemory) {
    const eviction = evictionOf(pod, timeOf(ended?.finishedAt) ?? Infinity);
    if (eviction !== null) return { reason: 'Evicted', text: `Pod ${name} failed: Evicted. ${eviction}` };
    // Its owner has deleted it, which kills its containers.
    if ([137, 143].includes(ended?.exitCode ?? 0)) return null;
  }
  if (ended === null) return null;
  const reason = ended.reason ?? 'Error';
  return {
    reason,
    text: `Container ${container ?? ''} of pod ${name} ended with exit code ${ended.exitCode} (${reason}).`,
  };
}

/** A drain, a preemption and a taint delete the pod. Only this condition tells that from a deletion by its owner. */
function evictionOf({ status }: V1Pod, by: number): string | null {
  const found = status?.conditions?.find(
    ({ type, status: state }) => type === 'DisruptionTarget' && state === 'True',
  );
  if (found === undefined || (timeOf(found.lastTransitionTime) ?? 0) > by) return null;
  return found.message ?? found.reason ?? '';
}

/** What a pending pod waits for. */
export function pendingReasonOf(pod: V1Pod): { reason: string; message: string } {
  const waiting = containerStatuses(pod)
    .map(({ state }) => state?.waiting)
    .find((state) => state?.reason !== undefined && state.reason !== 'PodInitializing');
  const unmet = pod.status?.conditions?.find(
    ({ status, reason }) => status === 'False' && reason !== undefined,
  );
  const { reason = 'NotScheduled', message = '' } = waiting ?? unmet ?? {};
  return { reason, message };
}

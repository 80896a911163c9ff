import type { Said } from '../model/statements.js';
import { isoTime } from '../model/time.js';
import type { Step } from '../model/timeline.js';
import { SECOND } from '../model/units.js';
import { tidy } from '../stats/percentiles.js';

// What the cluster's Events say of a pod. An Event's text is its reason, a colon and its message.

const GO_UNITS: Record<string, number> = { h: 3600, m: 60, s: 1, ms: 1e-3, µs: 1e-6, us: 1e-6, ns: 1e-9 };

/** `1m2.5s` */
function goSeconds(duration: string): number {
  const parts = [...duration.matchAll(/([\d.]+)([a-zµ]+)/g)];
  return tidy(parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (GO_UNITS[unit] ?? 0), 0));
}

export function nodeIn(text: string): string | undefined {
  return /Successfully assigned \S+ to (\S+)/.exec(text)?.[1];
}

/** The step that an Event starts or ends. Each image that is really pulled is a step of its own. */
export function stepOf(
  { reason, pod_created }: Said<'cluster_event'>,
  text: string,
  time: string | null,
): Step | null {
  const running = { parent: null, outcome: 'running', end: null, duration_s: null } as const;
  const ended = (name: string, duration_s: number): Step => {
    const start = isoTime(Date.parse(time ?? '') - duration_s * SECOND);
    return { name, parent: null, outcome: 'succeeded', start, end: time, duration_s };
  };
  if (reason === 'FailedScheduling') return { ...running, name: 'schedule', start: pod_created ?? time };
  if (reason === 'Pulling') return { ...running, name: 'pull_image', start: time };
  const waitedMs = Date.parse(time ?? '') - Date.parse(pod_created ?? '');
  if (reason === 'Scheduled' && !Number.isNaN(waitedMs))
    return ended('schedule', Math.max(0, waitedMs) / SECOND);
  const pull = reason === 'Pulled' ? /" in (\d[\d.a-zµ]*?)\.?(?: |$)/.exec(text)?.[1] : undefined;
  return pull === undefined ? null : ended('pull_image', goSeconds(pull));
}

/** Failed probes are usual while a model loads. What counts is that the kubelet then ends the container. */
export function tellsOfError({ reason, is_warning }: Said<'cluster_event'>, text: string): boolean {
  if (reason === 'Killing') return /failed (?:liveness|startup) probe/i.test(text);
  if (['Preempted', 'Preempting', 'TaintManagerEviction'].includes(reason))
    return !text.includes('Cancelling');
  return (is_warning || reason === 'BackOff') && !ROUTINE.has(reason);
}

const ROUTINE = new Set([
  'Unhealthy',
  'ProbeWarning',
  'DNSConfigForming',
  'FailedPreStopHook',
  'FailedKillPod',
  'FailedToRetrieveImagePullSecret',
  'ExceededGracePeriod',
]);

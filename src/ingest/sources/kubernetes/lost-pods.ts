import type { PodIdentity } from '../../../core/model/events.js';
import type { Cluster } from './cluster.js';

const TIMEOUT_MS = 10_000;

/** Whether the pod behind a stream was in this cluster's namespace, and is there no more. */
export async function isPodGone(
  cluster: Cluster,
  { namespace, name }: PodIdentity,
  stream: string,
): Promise<boolean> {
  if (namespace !== cluster.namespace) return false;
  const pod = await cluster.pod(name, AbortSignal.timeout(TIMEOUT_MS));
  return !stream.startsWith(`pod:${pod?.metadata?.uid ?? 'none'}:`);
}

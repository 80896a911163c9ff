import type { Check } from '../../../core/model/check.js';
import { messageOf } from '../../../core/model/errors.js';
import { counted, listed } from '../../../core/model/wording.js';
import { type Cluster, ClusterError } from './cluster.js';

const TIMEOUT_MS = 10_000;
/** Permission is checked before existence, so a 404 for this name is a yes. */
const NO_POD = 'stagewatch-doctor-absent';

/** Makes each kind of request that following makes. */
export async function checkCluster(cluster: Cluster, labelSelector: string | undefined): Promise<Check[]> {
  const stop = (): AbortSignal => AbortSignal.timeout(TIMEOUT_MS);
  const name = 'cluster';
  const requests: [verb: string, path: string, query: Record<string, string>][] = [
    ['list pods', 'pods', { limit: '1' }],
    ['watch pods', 'pods', { watch: 'true', timeoutSeconds: '1' }],
    ['get pods', `pods/${NO_POD}`, {}],
    ['get pods/log', `pods/${NO_POD}/log`, {}],
    ['list events', 'events', { limit: '1' }],
    ['watch events', 'events', { watch: 'true', timeoutSeconds: '1' }],
  ];
  const denied: string[] = [];
  const deniedEvents: string[] = [];
  try {
    for (const [verb, path, query] of requests) {
      await cluster.open(path, query, stop(), TIMEOUT_MS).then(
        (body) => body.destroy(),
        (error: unknown) => {
          const status = error instanceof ClusterError ? error.status : null;
          if (status === 403) (path === 'events' ? deniedEvents : denied).push(verb);
          else if (status !== 404) throw error;
        },
      );
    }
    if (denied.length > 0)
      return denied.map((verb) => ({
        name,
        state: 'failed',
        text: `May not ${verb} in ${cluster.namespace}. Grant that in a Role, and bind it to these credentials.`,
      }));
    const { items } = await cluster.list('pods', { labelSelector }, stop());
    const allowed: Check = {
      name,
      state: 'ok',
      text: `May list, watch and get pods, and read their logs, in ${cluster.namespace}.`,
    };
    const pods: Check =
      items.length === 0
        ? { name: 'pods', state: 'warning', text: 'No pod matches. Check --namespace and --selector.' }
        : { name: 'pods', state: 'ok', text: `${counted(items.length, 'pod matches', 'pods match')}.` };
    const events: Check =
      deniedEvents.length === 0
        ? { name: 'events', state: 'ok', text: "May list and watch the pods' Events." }
        : {
            name: 'events',
            state: 'warning',
            text: `May not ${listed(deniedEvents, 'or')} in ${cluster.namespace}, so timelines lack scheduling, image pulls and evictions. Grant that in the Role.`,
          };
    return [allowed, pods, events];
  } catch (error) {
    return [{ name, state: 'failed', text: messageOf(error) }];
  }
}

import { afterAll, expect } from '@jest/globals';
import { eventually } from './processes.js';
import { namespace as createNamespace } from './rig.js';

export { kubectl, search, SEARCH_URL, uniqueName } from './rig.js';

const namespaces = [];
// A node takes only so many pods.
afterAll(() => namespaces.forEach((pods) => pods.clear()), 60_000);

export function namespace() {
  const pods = createNamespace();
  namespaces.push(pods);
  return { ...pods, reach: (pod, phase) => eventually(() => expect(pods.status(pod).phase).toBe(phase)) };
}

export const UNTIL_TOLD = 'until [ -e /go ]; do sleep 0.1; done; rm /go';

/** Waits until told, and then ends the stage with the time that it really took. */
export const ENDS_WHEN_TOLD = `read began _ </proc/uptime; ${UNTIL_TOLD}; awk -v began=$began '{ printf "Pipeline stage MKMLizer completed in %.2fs\\n", $1 - began }' /proc/uptime`;

/** Each event's text, or its kind if the grammar knows it. */
export async function messagesOf(service) {
  return (await service.all('events')).map(({ kind, message }) => (kind === 'unknown' ? message : kind));
}

export function reach(service, messages, timeoutMs) {
  return eventually(async () => expect(await messagesOf(service)).toEqual(messages), timeoutMs);
}

import { isDeepStrictEqual } from 'node:util';

/** All that a service holds: how often it has each counted line, its other events by id, and its timelines. */
export async function holdingsOf(service) {
  const [lines, events, timelines] = [new Map(), new Map(), new Map()];
  for await (const event of service.items('events')) {
    const key = `${event.pod.name}/${event.pod.container} ${event.message}`;
    if (key.startsWith('counter-') && event.kind !== 'gap') lines.set(key, (lines.get(key) ?? 0) + 1);
    else events.set(event.id, event);
  }
  for await (const { key } of service.items('submissions'))
    timelines.set(key, await service.get(`submissions/${key}/timeline`));
  return { lines, events, timelines };
}

/** The keys of which `counts` has more than `other`, once for each that is over. */
export function surplus(counts, other) {
  return [...counts].flatMap(([key, count]) => Array(Math.max(0, count - (other.get(key) ?? 0))).fill(key));
}

/** Each key whose values differ, with the first field that does. */
export function differences(one, other) {
  return [...new Set([...one.keys(), ...other.keys()])].flatMap((key) => {
    const found = firstDifference(one.get(key), other.get(key), key);
    return found === null ? [] : [found];
  });
}

function firstDifference(one, other, path) {
  if (isDeepStrictEqual(one, other)) return null;
  const fields = [one, other].every((value) => value && typeof value === 'object')
    ? { ...one, ...other }
    : {};
  for (const field of Object.keys(fields)) {
    const found = firstDifference(one[field], other[field], `${path}.${field}`);
    if (found !== null) return found;
  }
  const [a, b] = [one, other].map((value) => JSON.stringify(value)?.slice(0, 300));
  return `${path}: ${a} against ${b}`;
}

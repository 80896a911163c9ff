import { compareText, groupBy } from '../model/collections.js';
import { LIMITS } from '../model/limits.js';
import type { Observation, ObservationOf, SubmissionRecord } from '../model/observations.js';
import { withLines } from './failure-spans.js';

type Failure = ObservationOf<'request_failure'>;

export function groupByKey(observations: Observation[]): Map<string, Observation[]> {
  return groupBy(observations, (observation) => observation.key);
}

export function emptyRecord(key: string): SubmissionRecord {
  return { key, version: 0, observations: [], retired: [] };
}

/** The submission record with the highest revision of each observation; the very same object if nothing was new. */
export function withObservations(record: SubmissionRecord, arrivals: Observation[]): SubmissionRecord {
  // A record may hold a thousand observations, so only those that the arrivals bear on are compared.
  const arriving = new Set(arrivals.map(identity));
  const hasReset = arrivals.some(({ type }) => type === 'reset');
  const before = new Map<string, Observation>();
  const untouched: Observation[] = [];
  for (const observation of record.observations) {
    const id = identity(observation);
    if (hasReset || arriving.has(id)) before.set(id, observation);
    else untouched.push(observation);
  }
  const after = new Map(before);
  for (const arrival of arrivals) {
    if (arrival.type === 'reset') {
      for (const [id, observation] of after) if (isDroppedBy(arrival, observation)) after.delete(id);
      continue;
    }
    if (arrival.revision >= (after.get(identity(arrival))?.revision ?? 0))
      after.set(identity(arrival), arrival);
  }
  const isSame = ([id, observation]: [string, Observation]): boolean =>
    before.get(id) === observation ||
    (before.has(id) && JSON.stringify(before.get(id)) === JSON.stringify(observation));
  if (after.size === before.size && [...after].every(isSame)) return record;
  return { ...record, version: record.version + 1, observations: inOrder([...untouched, ...after.values()]) };
}

function isDroppedBy(reset: Observation, { id, stream, type }: Observation): boolean {
  if (reset.id !== reset.stream) return id === reset.id;
  return stream === reset.stream && !isBesideLines(type);
}

export function inOrder(observations: Observation[]): Observation[] {
  return observations.sort((a, b) => compareText(identity(a), identity(b)));
}

/** Each line about a submission compares all its observations, and joining and hashing their names anew was most of that. */
const identities = new WeakMap<Observation, string>();

/** One event can open a run and be a notice too. */
export function identity(observation: Observation): string {
  const { id } = observation;
  const type = observation.type === 'retracted' ? (observation.of ?? 'run') : observation.type;
  if (type === 'run') return id;
  let known = identities.get(observation);
  if (known === undefined) identities.set(observation, (known = `${id} ${type}`));
  return known;
}

/** Stored lines cannot give these again. */
export function isBesideLines(type: Observation['type']): boolean {
  return type === 'header' || type === 'labels' || type === 'placement';
}

/** A broken service can fail without end, and its submission record must stay small. */
export function withinLimits(record: SubmissionRecord): SubmissionRecord {
  if (record.observations.length <= LIMITS.startsPerTimeline) return record;
  const oldest = <Item extends Observation>(items: Item[], timeOf: (item: Item) => string | null): Item[] =>
    items.sort((a, b) => compareText(timeOf(a) ?? '', timeOf(b) ?? '')).slice(0, -LIMITS.entriesPerTimeline);
  const failures = earliestOfStreams(
    record,
    oldest(observationsOf(record, 'request_failure'), ({ failure }) => failure.time),
  );
  const spans = failures.length === 0 ? [] : observationsOf(record, 'failure_span');
  const runsByPod = [...groupBy(observationsOf(record, 'run'), ({ stream }) => stream).values()];
  const dropped = new Set<Observation>([
    ...failures,
    ...spans,
    ...middleOf(observationsOf(record, 'start'), ({ start }) => start, LIMITS.startsPerTimeline),
    ...middleOf(observationsOf(record, 'placement'), ({ start }) => start, LIMITS.podsPerTimeline),
    ...middleOf(observationsOf(record, 'labels'), () => null, LIMITS.podsPerTimeline),
    ...middleOf(runsByPod, ([run]) => run?.stages[0]?.start ?? null, LIMITS.podsPerTimeline).flat(),
    ...oldest(observationsOf(record, 'notice'), ({ notice }) => notice.time),
    ...oldest(observationsOf(record, 'probe'), ({ result }) => result.time),
  ]);
  if (dropped.size === 0) return record;
  const kept = record.observations.filter((observation) => !dropped.has(observation));
  return { ...record, observations: inOrder([...kept, ...withLines(spans, failures)]) };
}

/** What is left when the first and the latest are taken, `most` in all. */
function middleOf<Item>(items: Item[], timeOf: (item: Item) => string | null, most: number): Item[] {
  return items.sort((a, b) => compareText(timeOf(a) ?? '', timeOf(b) ?? '')).slice(most / 2, -most / 2);
}

/** As many failed requests of each stream as `some` has, but its first ones. A span must have no hole, even where times go back. */
function earliestOfStreams(record: SubmissionRecord, some: Failure[]): Failure[] {
  const left = groupBy(some, ({ stream }) => stream);
  return observationsOf(record, 'request_failure').filter(({ stream }) => left.get(stream)?.pop());
}

export function observationsOf<Type extends Observation['type']>(
  record: SubmissionRecord,
  type: Type,
): ObservationOf<Type>[] {
  return record.observations.filter(
    (observation): observation is ObservationOf<Type> => observation.type === type,
  );
}

export function hasEvidence(record: SubmissionRecord): boolean {
  return record.observations.some((observation) => observation.type !== 'retracted');
}

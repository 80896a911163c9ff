import { compareText, groupBy } from '../model/collections.js';
import { LIMITS } from '../model/limits.js';
import type { Dossier, Sighting, SightingOf } from '../model/observations.js';

export function groupByKey(sightings: Sighting[]): Map<string, Sighting[]> {
  return groupBy(sightings, (sighting) => sighting.key);
}

export function emptyDossier(key: string): Dossier {
  return { key, version: 0, sightings: [], retired: [] };
}

/** The dossier with the highest revision of each sighting; the very same object if nothing was new. */
export function withSightings(dossier: Dossier, arrivals: Sighting[]): Dossier {
  const before = new Map(dossier.sightings.map((sighting) => [identity(sighting), sighting]));
  const after = new Map(before);
  for (const arrival of arrivals) {
    if (arrival.type === 'reset') {
      for (const [id, { stream, type }] of after)
        if (stream === arrival.stream && type !== 'header' && type !== 'labels') after.delete(id);
      continue;
    }
    if (arrival.revision >= (after.get(identity(arrival))?.revision ?? 0))
      after.set(identity(arrival), arrival);
  }
  const isSame = ([id, sighting]: [string, Sighting]): boolean =>
    before.get(id) === sighting ||
    (before.has(id) && JSON.stringify(before.get(id)) === JSON.stringify(sighting));
  if (after.size === before.size && [...after].every(isSame)) return dossier;
  const sightings = [...after.values()].sort((a, b) => compareText(identity(a), identity(b)));
  return { ...dossier, version: dossier.version + 1, sightings };
}

/** One event can open a run and be a notice too. */
function identity({ id, type }: Sighting): string {
  return type === 'run' || type === 'retracted' ? id : `${id} ${type}`;
}

/** A broken service can fail without end, and its dossier must stay small. */
export function withoutOldIncidents(dossier: Dossier): Dossier {
  if (dossier.sightings.length <= LIMITS.incidentsPerTimeline) return dossier;
  const oldest = <Item extends Sighting>(items: Item[], timeOf: (item: Item) => string | null): Item[] =>
    items
      .sort((a, b) => compareText(timeOf(a) ?? '', timeOf(b) ?? ''))
      .slice(0, -LIMITS.incidentsPerTimeline);
  const dropped = new Set<Sighting>([
    ...oldest(sightingsOf(dossier, 'request_failure'), ({ failure }) => failure.time),
    ...oldest(sightingsOf(dossier, 'notice'), ({ notice }) => notice.time),
    ...oldest(sightingsOf(dossier, 'probe'), ({ result }) => result.time),
  ]);
  return { ...dossier, sightings: dossier.sightings.filter((sighting) => !dropped.has(sighting)) };
}

export function sightingsOf<Type extends Sighting['type']>(dossier: Dossier, type: Type): SightingOf<Type>[] {
  return dossier.sightings.filter((sighting): sighting is SightingOf<Type> => sighting.type === type);
}

export function hasEvidence(dossier: Dossier): boolean {
  return dossier.sightings.some((sighting) => sighting.type !== 'retracted');
}

import type { Observation } from '../core/model/observations.js';

// Batches and submission records are stored with their observations under the key `sightings`.

export type Stored<Value> = Omit<Value, 'observations'> & { sightings: Observation[] };

interface Observed {
  observations: Observation[];
}

export function toStored<Value extends Observed>({ observations, ...rest }: Value): Stored<Value> {
  return { sightings: observations, ...rest };
}

export function fromStored<Value extends Observed>({ sightings, ...rest }: Stored<Value>): Value {
  return { observations: sightings, ...rest } as unknown as Value;
}

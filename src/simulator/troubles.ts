import { DAY } from '../core/model/units.js';
import type { Model } from './models.js';

/** What the fleet's state does to one deployment. */
export interface Setback {
  /** Factors on the usual times. */
  download?: number;
  ready?: number;
  /** Its job fails with this error. */
  jobError?: string;
}

const NODES = 4;

/** The trouble in the demo's month, by how many days ago it began and ended. */
const TROUBLES: (Setback & { days: [from: number, to: number]; node?: string })[] = [
  { days: [19, 17.5], ready: 2.5 },
  { days: [12, 9], node: 'gpu-2', jobError: 'RuntimeError: CUDA error: uncorrectable ECC error encountered' },
  { days: [5.5, 1.5], node: 'gpu-3', download: 4 },
];

/** Jobs take turns on the nodes, by the serial number in their names. */
export function nodeOf({ id }: Model): string {
  return `gpu-${1 + (Number(id.split('_')[1]) % NODES)}`;
}

export function setbackOf(model: Model, ageMs: number): Setback | undefined {
  return TROUBLES.find(
    ({ days: [from, to], node = nodeOf(model) }) =>
      ageMs < from * DAY && ageMs > to * DAY && node === nodeOf(model),
  );
}

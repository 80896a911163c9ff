import { setFlagsFromString } from 'node:v8';

/** Each collection costs time, which an import has less of than a service. */
const GROWTH_PERCENT = { service: 50, import: 90 };

/** Left alone on a large machine, V8 lets a heap reach four times what is alive before it collects. */
export function keepHeapSmall(work: keyof typeof GROWTH_PERCENT): void {
  setFlagsFromString(`--heap-growing-percent=${GROWTH_PERCENT[work]}`);
  // Our own threads use the other cores. The collector's helpers would spend longer waiting for each other than collecting.
  setFlagsFromString('--no-parallel-scavenge');
}

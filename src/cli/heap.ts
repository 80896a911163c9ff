import { setFlagsFromString } from 'node:v8';

/** Left alone on a large machine, V8 lets a heap reach four times what is alive before it collects. */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=50');
}

import type { Profile, StressCheck } from './timeline.js';
import { listed } from './wording.js';

/** The hardware or its driver, and not a model that is too large. */
const GPU_FAULT =
  /\bXid\b|uncorrectable (?:ECC|NVLink)|fallen off the bus|CUDA[ _]error(?!.{0,10}out.of.memory)|no CUDA GPUs are available|Failed to initialize NVML/i;

export function blamesGpu(text: string): boolean {
  return GPU_FAULT.test(text);
}

/** What went wrong with the GPU during a check or a profile, to follow "the GPU"; null if nothing did. */
export function gpuTroubleIn(result: StressCheck | Profile): string | null {
  const figures = ('levels' in result ? result.levels : [result]).flatMap(({ gpu }) => gpu ?? []);
  const troubles = figures.flatMap(({ throttled, xid_errors, faults }) => [
    ...faults,
    ...xid_errors.map((xid) => `reported XID ${xid}`),
    ...(throttled === true ? ['was throttled'] : []),
  ]);
  return troubles.length === 0 ? null : listed([...new Set(troubles)]);
}

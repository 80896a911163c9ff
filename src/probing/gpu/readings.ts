import type { ProbeTraits } from '../../core/model/measurements.js';

/** One GPU at one moment. Whatever its source did not give as a number is null. */
export interface GpuReading {
  id: string;
  name: string | null;
  /** What it can be picked by, such as `gpu`, `UUID` and `pod`. */
  labels: Record<string, string>;
  utilization_percent: number | null;
  memory_used_mib: number | null;
  memory_total_mib: number | null;
  power_w: number | null;
  temperature_c: number | null;
  sm_clock_mhz: number | null;
  throttle_mask: number | null;
  /** The code of the latest error. It stays set. */
  xid: number | null;
  /** Since the driver was loaded. */
  uncorrected_ecc_errors: number | null;
  /** Its current faults, each worded to complete the sentence "The GPU ...". */
  faults: string[];
}

export interface GpuSource {
  name: Exclude<ProbeTraits['gpu_source'], 'none'>;
  read(): Promise<GpuReading[]>;
}

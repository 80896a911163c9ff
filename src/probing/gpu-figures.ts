import type { GpuFigures } from '../core/model/measurements.js';
import { mean } from '../core/stats/percentiles.js';
import type { GpuReading } from './gpu/readings.js';

type Field = {
  [Name in keyof GpuReading]: GpuReading[Name] extends number | null ? Name : never;
}[keyof GpuReading];
type Combine = (values: number[]) => number | null;

// Bits of NVIDIA's mask of reasons for a lower clock. The bit 0x1 only means idle, and is ignored.
const POWER_CAP = 0x4;
const SLOWDOWNS = 0x8 | 0x20 | 0x40 | 0x80;

const sum: Combine = (values) => (values.length === 0 ? null : values.reduce((a, b) => a + b));
const peak: Combine = (values) => (values.length === 0 ? null : values.reduce((a, b) => Math.max(a, b)));

/** Each MIG instance repeats the power of its whole card, which must count once. */
function valuesOf(gpus: GpuReading[], field: Field): number[] {
  const ownerOf = ({ id, labels }: GpuReading): string =>
    field === 'power_w' ? (labels.UUID ?? labels.gpu ?? id) : id;
  const values = gpus.flatMap((gpu) => (gpu[field] === null ? [] : [[ownerOf(gpu), gpu[field]] as const]));
  return [...new Map(values).values()];
}

/**
 * The GPU figures of one load. Errors count only if they were not there `before`.
 * The reading `after` is of an idle GPU, so it counts towards the means only if there is no other.
 */
export function gpuFigures(
  before: GpuReading[] | null,
  during: GpuReading[][],
  after: GpuReading[] | null,
): GpuFigures | null {
  const all = after === null ? during : [...during, after];
  const loaded = during.length > 0 ? during : all;
  if (all.length === 0) return null;
  const figure = (field: Field, overGpus: Combine, overTime: Combine): number | null => {
    const moments = overTime === mean ? loaded : all;
    const value = overTime(moments.flatMap((gpus) => overGpus(valuesOf(gpus, field)) ?? []));
    return value && Math.round(value * 100) / 100;
  };
  const readings = all.flat();
  const masks = readings.flatMap(({ throttle_mask }) => throttle_mask ?? []);
  const hasReason = (bits: number): boolean | null =>
    masks.length === 0 ? null : masks.some((mask) => (mask & bits) !== 0);

  const [xids, faults] = [new Set<number>(), new Set(readings.flatMap((gpu) => gpu.faults))];
  const latest = new Map(before?.map((gpu) => [gpu.id, gpu]));
  for (const gpu of readings) {
    const earlier = latest.get(gpu.id) ?? gpu;
    if (gpu.xid !== null && gpu.xid !== 0 && gpu.xid !== earlier.xid) xids.add(gpu.xid);
    if ((gpu.uncorrected_ecc_errors ?? 0) > (earlier.uncorrected_ecc_errors ?? Infinity))
      faults.add('had uncorrectable memory errors');
    latest.set(gpu.id, { ...gpu, xid: gpu.xid ?? earlier.xid });
  }
  return {
    name: [...new Set(readings.flatMap(({ name }) => name ?? []))].join(' + ') || null,
    count: peak(all.map((gpus) => gpus.length)) ?? 0,
    samples: all.length,
    utilization_percent: figure('utilization_percent', mean, mean),
    memory_used_mib: figure('memory_used_mib', sum, peak),
    memory_total_mib: figure('memory_total_mib', sum, peak),
    power_w: figure('power_w', sum, mean),
    temperature_c: figure('temperature_c', peak, peak),
    sm_clock_mhz: figure('sm_clock_mhz', mean, mean),
    throttled: hasReason(SLOWDOWNS),
    power_capped: hasReason(POWER_CAP),
    xid_errors: [...xids],
    faults: [...faults],
  };
}

import { Agent, request } from 'undici';
import { SECOND } from '../../core/model/units.js';
import type { GpuReading, GpuSource } from './readings.js';

const TIMEOUT_MS = 3 * SECOND;
const MOST_BYTES = 8 * 2 ** 20;
const SAMPLE = /^DCGM_FI_(?:DEV|PROF)_(\w+)\{(.*)\}\s+(\S+)/;
const LABEL = /(\w+)="((?:[^"\\]|\\.)*)"/g;
/** DCGM reports a missing value as a number near its type's maximum, such as 9223372036854775794 or 2147483634. */
const LEAST_BLANK = 0x7ffffff0;

export function dcgmExporter(address: string, ca: string | null): GpuSource {
  const url = new URL(address);
  if (url.pathname === '/') url.pathname = '/metrics';
  const dispatcher = new Agent({
    maxResponseSize: MOST_BYTES,
    connect: { ca: ca ?? undefined, timeout: TIMEOUT_MS },
  });
  const read = async (): Promise<GpuReading[]> => {
    const { statusCode, body } = await request(url, { dispatcher, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const readings = readingsInMetrics(await body.text());
    if (statusCode !== 200) throw new Error(`it answered with status ${statusCode}`);
    if (readings.length === 0) throw new Error('it listed no GPU');
    return readings;
  };
  return { name: 'dcgm', read };
}

export function readingsInMetrics(text: string): GpuReading[] {
  const gpus = new Map<string, { labels: Record<string, string>; values: Map<string, number> }>();
  for (const line of text.split('\n')) {
    const [, field, labelText = '', digits] = SAMPLE.exec(line) ?? [];
    if (field === undefined) continue;
    const labels = Object.fromEntries(
      [...labelText.matchAll(LABEL)].map(([, name = '', value = '']) => [name, value]),
    );
    // A GPU that pods share is listed for each of them. A MIG instance is a GPU of its own.
    const id = [labels.UUID ?? labels.gpu, labels.GPU_I_ID, labels.pod].map((part) => part ?? '').join('/');
    const gpu = gpus.get(id) ?? { labels, values: new Map<string, number>() };
    gpus.set(id, gpu);
    if (Number(digits) >= 0 && Number(digits) < LEAST_BLANK) gpu.values.set(field, Number(digits));
  }
  return [...gpus].map(([id, { labels, values }]) => {
    const value = (field: string): number | null => values.get(field) ?? null;
    const [used, free] = [value('FB_USED'), value('FB_FREE')];
    // MIG has no GPU_UTIL, only this ratio.
    const active = value('GR_ENGINE_ACTIVE');
    return {
      id: id.slice(0, id.lastIndexOf('/')),
      name: labels.modelName ?? null,
      labels,
      utilization_percent: value('GPU_UTIL') ?? (active === null ? null : active * 100),
      memory_used_mib: used,
      memory_total_mib:
        value('FB_TOTAL') ??
        (used === null || free === null ? null : used + free + (value('FB_RESERVED') ?? 0)),
      power_w: value('POWER_USAGE'),
      temperature_c: value('GPU_TEMP'),
      sm_clock_mhz: value('SM_CLOCK'),
      throttle_mask: value('CLOCKS_EVENT_REASONS') ?? value('CLOCK_THROTTLE_REASONS'),
      xid: value('XID_ERRORS'),
      uncorrected_ecc_errors: value('ECC_DBE_VOL_TOTAL'),
      faults: (value('ROW_REMAP_FAILURE') ?? 0) > 0 ? ['has failed to remap a row of memory'] : [],
    };
  });
}

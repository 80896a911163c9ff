import { execFile } from 'node:child_process';
import { codeOf } from '../../core/model/errors.js';
import { SECOND } from '../../core/model/units.js';
import { firstLine } from '../../core/model/wording.js';
import type { GpuReading, GpuSource } from './readings.js';

const FIELDS =
  'uuid,name,utilization.gpu,memory.used,memory.total,temperature.gpu,power.draw,clocks.current.sm';
/** Drivers differ in what they call this one. */
const THROTTLE_FIELDS = ['clocks_event_reasons.active', 'clocks_throttle_reasons.active'];
/** One unknown field fails a whole query, so later ones ask for less. */
const QUERIES = [
  ...THROTTLE_FIELDS.map((field) => `index,${FIELDS},ecc.errors.uncorrected.volatile.total,${field}`),
  ...THROTTLE_FIELDS.map((field) => `${FIELDS},${field}`),
  FIELDS,
];
const LOST = /GPU is lost|fallen off the bus|Unable to determine the device handle/i;
const TIMEOUT_MS = 5 * SECOND;

export function nvidiaSmi(command: string = 'nvidia-smi'): GpuSource {
  let queries = QUERIES;
  const read = async (): Promise<GpuReading[]> => {
    const { output, trouble } = await run(command, [`--query-gpu=${queries[0] ?? ''}`, '--format=csv']);
    const readings = readingsInCsv(output);
    if (readings.length > 0) return readings;
    if (queries.length === 1 || !/not a valid field/.test(output))
      throw new Error(trouble ?? 'it listed no GPU');
    queries = queries.slice(1);
    return read();
  };
  return { name: 'nvidia-smi', read };
}

function run(command: string, args: string[]): Promise<{ output: string; trouble: string | null }> {
  return new Promise((resolve) => {
    execFile(command, args, { timeout: TIMEOUT_MS, killSignal: 'SIGKILL' }, (error, stdout, stderr) => {
      const output = `${stdout}\n${stderr}`;
      const silent = codeOf(error) === 'ENOENT' ? 'it is not installed' : 'it gave no answer';
      resolve({ output, trouble: error && (firstLine(output) || silent) });
    });
  });
}

/** Columns are found by their headings, in whatever order and with whatever others. */
export function readingsInCsv(text: string): GpuReading[] {
  const rows = text.split(/\r?\n/).map((line) => line.split(',').map((cell) => cell.trim()));
  const heading = rows.find((row) => row.includes('uuid'));
  const names = heading?.map((name) => name.replace(/ \[.*\]$/, '')) ?? [];
  const lost = LOST.test(text) ? [readingOf(new Map(), ['was lost to its driver'])] : [];
  return rows
    .filter((row) => row !== heading && row.length === names.length)
    .map((row) => {
      const faults = row.some((cell) => /requires reset/i.test(cell)) ? ['needs a reset'] : [];
      return readingOf(new Map(names.map((name, at) => [name, row[at] ?? ''])), faults);
    })
    .concat(lost);
}

function readingOf(cells: Map<string, string>, faults: string[]): GpuReading {
  const number = (name: string): number | null => {
    const digits = /^(0x[0-9a-f]+|\d+(?:\.\d+)?)(?: \S+)?$/i.exec(cells.get(name) ?? '')?.[1];
    return digits === undefined ? null : Number(digits);
  };
  const [uuid, index, name] = [cells.get('uuid'), cells.get('index'), cells.get('name')];
  return {
    id: `${uuid ?? 'lost'}/${index ?? ''}`,
    name: name === undefined || name.startsWith('[') ? null : name,
    labels: { ...(index !== undefined && { gpu: index }), ...(uuid !== undefined && { UUID: uuid }) },
    utilization_percent: number('utilization.gpu'),
    memory_used_mib: number('memory.used'),
    memory_total_mib: number('memory.total'),
    power_w: number('power.draw'),
    temperature_c: number('temperature.gpu'),
    sm_clock_mhz: number('clocks.current.sm'),
    throttle_mask: THROTTLE_FIELDS.map(number).find((mask) => mask !== null) ?? null,
    xid: null,
    uncorrected_ecc_errors: number('ecc.errors.uncorrected.volatile.total'),
    faults,
  };
}

import { messageOf } from '../../core/model/errors.js';
import type { GpuFigures } from '../../core/model/measurements.js';
import { SECOND } from '../../core/model/units.js';
import type { Clock } from '../../runtime/clock.js';
import { gpuFigures } from '../gpu-figures.js';
import type { GpuReading, GpuSource } from './readings.js';

/** Samples the GPUs while a load runs. If the source fails, only the GPU figures are lost. */
export class GpuSampler {
  /** Why a reading failed, if one has. */
  trouble: string | null = null;
  private latest: GpuReading[] | null = null;

  constructor(
    private readonly source: GpuSource | null,
    private readonly match: Record<string, string>,
    private readonly clock: Clock,
  ) {}

  async during<Result>(work: () => Promise<Result>): Promise<[Result, GpuFigures | null]> {
    if (this.source === null) return [await work(), null];
    const before = this.latest ?? (await this.read());
    const done = new AbortController();
    const sampling = this.sampleUntil(done.signal);
    const result = await work().finally(() => done.abort());
    return [result, gpuFigures(before, await sampling, await this.read())];
  }

  private async sampleUntil(done: AbortSignal): Promise<GpuReading[][]> {
    const moments = [];
    for (;;) {
      await this.clock.sleep(SECOND, done);
      if (done.aborted) return moments.filter((gpus) => gpus !== null);
      moments.push(await this.read());
    }
  }

  private async read(): Promise<GpuReading[] | null> {
    const wanted = Object.entries(this.match);
    // A GPU that the driver has lost has no labels, and may be the wanted one.
    const isWanted = ({ labels }: GpuReading): boolean =>
      Object.keys(labels).length === 0 ||
      wanted.every(([name, value]) =>
        value.endsWith('*') ? labels[name]?.startsWith(value.slice(0, -1)) : labels[name] === value,
      );
    try {
      const gpus = ((await this.source?.read()) ?? []).filter(isWanted);
      if (gpus.length === 0) throw new Error('no GPU has the labels that were asked for');
      return (this.latest = [...new Map(gpus.map((gpu) => [gpu.id, gpu])).values()]);
    } catch (error) {
      this.trouble ??= `Cannot read the GPU from ${this.source?.name ?? ''}: ${messageOf(error).replace(/\.$/, '')}.`;
      return null;
    }
  }
}

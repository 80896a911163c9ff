import { dcgmExporter } from '../gpu/dcgm.js';
import { nvidiaSmi } from '../gpu/nvidia-smi.js';
import { HttpEndpoint } from '../inference/endpoint.js';
import type { ProbePlan } from '../model/probes.js';
import type { Instruments } from '../usecases/measure.js';
import { pause } from '../usecases/patience.js';

export function instrumentsFor({ target, gpu }: ProbePlan): Instruments {
  return {
    endpoint: new HttpEndpoint(target),
    gpu: gpu && (gpu.source === 'nvidia-smi' ? nvidiaSmi() : dcgmExporter(gpu.source, target.ca)),
    clock: { now: () => performance.now(), pause },
  };
}

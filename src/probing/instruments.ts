import { steadyClock, systemClock } from '../runtime/clock.js';
import { dcgmExporter } from './gpu/dcgm.js';
import { nvidiaSmi } from './gpu/nvidia-smi.js';
import type { Instruments } from './measure.js';
import type { ProbePlan } from './probes.js';
import { HttpEndpoint } from './protocols/endpoint.js';

export function instrumentsFor({ target, gpu }: ProbePlan): Instruments {
  return {
    endpoint: new HttpEndpoint(target),
    gpu: gpu && (gpu.source === 'nvidia-smi' ? nvidiaSmi() : dcgmExporter(gpu.source, target.ca)),
    clock: steadyClock,
    wallClock: systemClock,
  };
}

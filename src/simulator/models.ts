import type { JsonObject } from '../core/model/json.js';
import type { Level } from '../core/model/timeline.js';
import { LATENCY_BUDGET_S, throughputAt } from '../core/stats/throughput.js';
import type { Random } from './random.js';

/** An invented submission. */
export interface Model {
  id: string;
  key: string;
  developer: string;
  repo: string;
  billions: number;
  gpu: string;
  converterVersion: string;
}

const DEVELOPERS = ['acme', 'globex', 'initech', 'umbra', 'northwind'] as const;
const ANIMALS = ['otter', 'heron', 'wren', 'lynx', 'vole', 'plover', 'marten', 'ibis'] as const;

export function inventModel(random: Random, serial: number): Model {
  const [developer, animal] = [random.pick(DEVELOPERS), random.pick(ANIMALS)];
  const billions = random.pick([8, 13, 22, 24]);
  const id = `sim-${animal}_${serial}_v${random.whole(1, 9)}`;
  return {
    id,
    key: id.replaceAll('_', '-'),
    developer,
    repo: `${developer}/${animal}-${billions}b`,
    billions,
    gpu: random.pick(['NVIDIA L40S', 'NVIDIA H100 80GB HBM3']),
    converterVersion: random.pick(['0.11.9', '0.12.1']),
  };
}

/** The fields of the submission's page. */
export function headerOf(
  model: Model,
  submittedAt: number,
  status: string,
  isProfiled: boolean,
  random: Random,
): JsonObject {
  const alone_s = random.around(0.9 + model.billions * (model.gpu.includes('H100') ? 0.03 : 0.06), 0.05);
  const levels = [1, 3, 5, 8, 12].map((batch_size): Level => {
    const mean = alone_s * (1 + 0.21 * (batch_size - 1)) * random.between(0.99, 1.01);
    return {
      batch_size,
      throughput: batch_size / mean,
      latency_mean: mean,
      latency_p50: mean * 0.995,
      latency_p90: mean * 1.11,
    };
  });
  const throughput_3p7s = throughputAt(levels, LATENCY_BUDGET_S);
  return {
    developer_uid: model.developer,
    submission_id: model.id,
    status,
    timestamp: `${new Date(submittedAt).toISOString().slice(0, 19)}+00:00`,
    model_repo: model.repo,
    model_size: `${model.billions}B`,
    gpu_counts: { [model.gpu]: 1 },
    simulated: true,
    ...(isProfiled && { latencies: levels }),
    ...(isProfiled && throughput_3p7s !== null && { throughput_3p7s }),
  };
}

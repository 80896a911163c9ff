import type { StressCheck } from '../core/model/timeline.js';
import type { Sample } from './probes.js';

// The lines of the pipeline's own stress checker, which grammars/stress.ts reads.

export function responseLine({ failure, status, latency_s }: Sample): string {
  if (failure === null) return `Received healthy response to inference request in ${latency_s}s`;
  return status === null || failure.class === 'timeout'
    ? 'Received no response to inference request from service'
    : `Received unhealthy response to inference request with status code ${status} in ${latency_s}s`;
}

export function summaryLines({ requests, failed, percentiles_s, mean_s }: StressCheck): string[] {
  return [
    `${requests} requests`,
    `${failed} failed requests`,
    ...Object.entries(percentiles_s).map(
      ([name, value]) => `${name.slice(1)}th percentile: ${value ?? 'nan'}`,
    ),
    `mean time: ${mean_s ?? 'nan'}`,
  ];
}

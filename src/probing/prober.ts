import { Worker } from 'node:worker_threads';
import type { Measurement } from '../core/model/timeline.js';
import { certificateIn } from '../runtime/text-files.js';
import type { ProbePolicy } from './plan.js';
import type { ProbePlan, Prober, Progress, Sample } from './probes.js';
import type { ProbeSettings } from './settings.js';

export interface ProbeTask {
  plan: ProbePlan;
  wantsSamples: boolean;
}

export type ProbeMessage = { sample: Sample } | { progress?: Progress; result: Measurement };

/** Measures in a thread of its own, so that neither reading logs nor a slow terminal shows up in a latency. */
export const probeInThread: Prober = (plan, { onSample, onProgress }, stop) => {
  const task: ProbeTask = { plan, wantsSamples: onSample !== undefined };
  const worker = new Worker(new URL('probe-thread.js', import.meta.url), { workerData: task });
  const cancel = (): void => worker.postMessage('stop');
  if (stop.aborted) cancel();
  stop.addEventListener('abort', cancel);
  return new Promise<Measurement>((resolve, reject) => {
    worker.on('error', reject).on('exit', () => reject(new Error('The measuring thread ended early.')));
    worker.on('message', (message: ProbeMessage) => {
      if ('sample' in message) onSample?.(message.sample);
      else if (message.progress === undefined) resolve(message.result);
      else onProgress?.(message.progress, message.result);
    });
  }).finally(() => {
    stop.removeEventListener('abort', cancel);
    void worker.terminate();
  });
};

/** With the service's limits, and its spelling of fields. */
export function probePolicy(settings: ProbeSettings): ProbePolicy {
  const { probe_gpu: source, probe_ca_file: caFile } = settings;
  return {
    defaults: settings.probe_defaults,
    budget_s: settings.probe_budget_s,
    ca: certificateIn(caFile) ?? null,
    gpu: source === undefined ? null : { source, match: settings.probe_gpu_match },
    mostRequests: settings.probe_max_requests,
    mostConcurrency: settings.probe_max_concurrency,
    mostReplyBytes: Math.ceil(settings.probe_max_reply_mb * 1e6),
    spell: (field) => field,
  };
}

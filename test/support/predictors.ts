import { createHash } from 'node:crypto';
import { joinBatches } from '../../src/core/model/observations.js';
import { originOfPod } from '../../src/core/model/pods.js';
import { Batcher } from '../../src/core/read/batcher.js';
import { PodReader } from '../../src/core/read/pod-reader.js';
import { batchOf, engine, START, timed } from './read.js';

/** Lines written as `seconds text`, as `kubectl logs --prefix --timestamps` prints them. */
export function podLog(pod, container, script) {
  return timed(script.trim()).replace(/^/gm, `[pod/${pod}/${container}] `) + '\n';
}

/** A text's lines, a millisecond apart from `seconds` on. */
export function at(seconds, text) {
  return text
    .split('\n')
    .map((line, index) => `${seconds + index / 1000} ${line}`)
    .join('\n');
}

export const predictorOf = (service) => `${service}-predictor-00001-deployment-6b9f7d5c48-q4w7z`;

export function serverLog(service, text, seconds = 20) {
  return podLog(predictorOf(service), 'kserve-container', at(seconds, text));
}

/** The pipeline's side of a wait that times out after `seconds`. */
export function failedWait(
  service,
  { id = service.replace(/-(v\d+)$/, '_$1'), from = 0, seconds = 600 } = {},
) {
  return podLog(
    'pipeline-5c8d7b6f4-m2n8p',
    'main',
    `
    ${from} Running pipeline stage MKMLDeployer
    ${from + 0.1} Creating inference service ${service}
    ${from + seconds} Timeout to start the InferenceService ${service}
    ${from + seconds + 0.1} clean up pipeline due to error=DeploymentError('not ready')
    ${from + seconds + 0.2} ${id} status is now failed due to DeploymentManager action`,
  );
}

export function failedJob(job, id, from = 0) {
  return podLog(
    'pipeline-5c8d7b6f4-m2n8p',
    'main',
    `
    ${from} Running pipeline stage MKMLizer
    ${from + 0.1} Starting job with name ${job}
    ${from + 60} Job ${job} completed after 59.9s with status: failed
    ${from + 60.1} clean up pipeline due to error=DeploymentError('job failed')
    ${from + 60.2} ${id} status is now failed due to DeploymentManager action`,
  );
}

export const traceback = (error) =>
  `Traceback (most recent call last):\n  File "/app/main.py", line 7, in load\n${error}`;
export const OUT_OF_MEMORY = 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.';

export const WAIT_STEPS = { schedule: 4, pull_image: 20, fetch_model: 30, load_model: 11.5, init_engine: 35 };

/** A healthy wait with all of `WAIT_STEPS`, as a batch. Its pod's Events come as they do from the API. */
export function wholeWait() {
  const name = predictorOf('acme-v1');
  const batcher = new Batcher();
  const origin = originOfPod({ namespace: 'models', name, container: null });
  const events = new PodReader('events', origin, { ...engine, batcher });
  const pod_created = new Date(START + 1000).toISOString();
  for (const [seconds, reason, message] of [
    [5, 'Scheduled', `Successfully assigned models/${name} to gpu-7`],
    [26, 'Pulled', 'Successfully pulled image "server:9" in 20s (20s including waiting)'],
  ]) {
    const notice = { kind: 'cluster_event', reason, is_warning: false, container: null, pod_created };
    events.notice(notice, `${reason}: ${message}`, START + seconds * 1000, reason);
  }
  events.publish();
  const logs = [
    podLog(
      'pipeline-5c8d7b6f4-m2n8p',
      'main',
      `
      0 Running pipeline stage MKMLDeployer
      0.1 Creating inference service acme-v1
      120.1 Inference service acme-v1 ready after 120.0s
      120.2 Pipeline stage MKMLDeployer completed in 120.2s
      120.3 acme_v1 status is now deployed due to DeploymentManager action`,
    ),
    podLog(name, 'storage-initializer', '57 Model downloaded in 30.0 seconds.'),
    serverLog('acme-v1', 'Model loading took 14.9 GiB and 11.5 seconds', 75),
    serverLog('acme-v1', 'init engine (profile, create kv cache, warmup model) took 35.00 seconds', 115),
  ];
  return joinBatches([batcher.take(), batchOf(logs.join(''))]);
}

const LONG = 'acme-otter-chat-merged-with-a-very-long-name-0412-and-more-v1';
const HASHED = 'acme-otter-chat-merged-0412-long-name-v1';
const hashedPod = `${HASHED.slice(0, 20)}${createHash('md5').update(`${HASHED}-predictor-00002`).digest('hex')}-deplox7k2p`;
const jobLog = (job) => podLog(`${`${job}-`.slice(0, 58)}x7k2p`, 'main', at(30, traceback(OUT_OF_MEMORY)));
const cutJob = `${LONG.slice(0, 54)}-mkmlizer`;

/** Pods whose names do not spell their submission's key. Each has the pipeline's log, and then its own. */
export const LINKED = Object.fromEntries(
  Object.entries({
    'a predictor with a hashed name': [
      HASHED,
      failedWait(HASHED),
      podLog(
        hashedPod,
        'kserve-container',
        at(20, `INFO 03-02 10:00:20 [a.py:1] Starting\n${traceback(OUT_OF_MEMORY)}`),
      ),
    ],
    'a predictor without its dots': [
      'acme-otter-3.1-v1',
      failedWait('acme-otter-3-1-v1', { id: 'acme-otter-3.1_v1' }),
      serverLog('acme-otter-3-1-v1', traceback(OUT_OF_MEMORY)),
    ],
    'a job without its dots': [
      'acme-otter-3.1-v1',
      failedJob('acme-otter-3-1-v1-mkmlizer', 'acme-otter-3.1_v1'),
      jobLog('acme-otter-3-1-v1-mkmlizer'),
    ],
    ...Object.fromEntries(
      [57, 60].map((length) => {
        const key = `${'acme-'.padEnd(length - 3, 'o')}-v1`;
        const job = `${key}-mkmlizer`.slice(0, 63);
        const log = podLog(`${job.slice(0, 58)}x7k2p`, 'mkmlizer', at(30, traceback(OUT_OF_MEMORY)));
        return [
          `a job's pod with a key of ${length} characters`,
          [key, failedJob(job, key.replace('-v1', '_v1')), log],
        ];
      }),
    ),
    'a job with a cut name': [LONG, failedJob(cutJob, LONG.replace(/-v1$/, '_v1')), jobLog(cutJob)],
  }).map(([name, [key, ...logs]]) => [name, { key, logs, cause: 'gpu_out_of_memory' }]),
);

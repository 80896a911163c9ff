import { mean, percentile } from '../core/stats/percentiles.js';
import { PRINTED_PERCENTILES } from '../core/stats/stress-figures.js';
import type { Model } from './models.js';
import type { Random } from './random.js';
import type { Thread } from './thread.js';
import type { Setback } from './troubles.js';

// What each stage prints. Those that can fail return false when they never end.

export interface Scene {
  thread: Thread;
  model: Model;
  random: Random;
  setback: Setback;
}

const REQUESTS = 5;

export function convert({ thread, model, random, setback }: Scene, fails: boolean): boolean {
  const job = `${model.key}-mkmlizer`;
  const relay = (...texts: string[]): void => thread.print(...texts.map((text) => `${job}: ${text}`));
  thread.print(`Starting job with name ${job}`, `Waiting for job on ${job} to finish`);
  const began = thread.time;
  thread.work(random.around(12, 0.3));
  relay(
    '╔══════════════════╗',
    `║  Version: ${model.converterVersion}  ║`,
    '║  Expiration: 2035-01-31 23:59:59  ║',
    '╚══════════════════╝',
  );
  const download_s = thread.work(random.around(2.6 * model.billions * (setback.download ?? 1), 0.3));
  relay(
    `Downloaded to shared memory in ${download_s.toFixed(3)}s`,
    'quantizing model to /dev/shm/cache, profile:s0, device:0',
  );
  const quantize_s = thread.work(random.around(18 + 1.4 * model.billions, 0.08));
  if (fails) {
    relay(
      'Traceback (most recent call last):',
      '  File "/app/convert.py", line 88, in quantize',
      setback.jobError ?? 'torch.OutOfMemoryError: CUDA out of memory.',
    );
  } else {
    const target = `s3://models/${model.key}`;
    relay(
      `quantized model in ${quantize_s.toFixed(3)}s`,
      `Processed model ${model.repo} in ${(download_s + quantize_s).toFixed(3)}s`,
      `uploading /dev/shm/cache to ${target}`,
      ...['config.json', 'tokenizer.json', 'model.0.safetensors'].map(
        (file) => `cp /dev/shm/cache/${file} ${target}/${file}`,
      ),
      bar(random),
    );
  }
  thread.work(random.around(9, 0.3));
  thread.print(
    `Job ${job} completed after ${thread.since(began).toFixed(2)}s with status: ${fails ? 'failed' : 'succeeded'}`,
    `Stopping job with name ${job}`,
  );
  return !fails;
}

/** A progress bar as a pod's log has it, with all frames on one line. */
function bar(random: Random): string {
  const total = random.pick([291, 363, 507]);
  const stallAt = random.chance(0.6) ? random.whole(80, 250) : Infinity;
  const clock = (seconds: number): string => new Date(seconds * 1000).toISOString().slice(14, 19);
  let frames = '';
  for (let done = 0, elapsed_s = 0; done < total;) {
    const share = done / total;
    const meter = '█'.repeat(Math.floor(share * 10)).padEnd(10);
    const rate = done === 0 ? '?' : random.between(20, 40).toFixed(2);
    frames += `\rLoading 0: ${String(Math.round(share * 100)).padStart(3)}%|${meter}| ${done}/${total} [${clock(elapsed_s)}<${clock((total - done) / 30)}, ${rate}it/s]`;
    const step = random.whole(3, 7);
    elapsed_s += step / 30 + (done < stallAt && done + step >= stallAt ? random.between(10, 16) : 0);
    done += step;
  }
  return frames;
}

export function startService({ thread, random, setback }: Scene, service: string, fails: boolean): boolean {
  thread.print(
    `Creating inference service ${service}`,
    `Waiting for inference service ${service} to be ready`,
  );
  const waited_s = thread.work(fails ? 600 : random.around(140 * (setback.ready ?? 1), 0.2));
  thread.print(
    fails
      ? `Timeout to start the InferenceService ${service}`
      : `Inference service ${service} ready after ${waited_s}s`,
  );
  return !fails;
}

/** Returns how many requests failed. */
export function stress(
  { thread, model, random }: Scene,
  failureRate: number,
  printsSummary: boolean,
): number {
  const latencies: number[] = [];
  for (let request = 0; request < REQUESTS; request++) {
    const fails =
      random.chance(failureRate) ||
      (!printsSummary && request === REQUESTS - 1 && latencies.length === request);
    const took_s = thread.work(
      fails ? thread.habits.failureTakes(random) : random.around(1 + 0.06 * model.billions, 0.2),
    );
    if (!fails) latencies.push(took_s);
    thread.print(
      fails
        ? 'Received no response to inference request from service'
        : `Received healthy response to inference request in ${took_s}s`,
    );
  }
  const failed = REQUESTS - latencies.length;
  if (printsSummary) {
    const figures = PRINTED_PERCENTILES.map(
      (rank) => `${rank}th percentile: ${percentile(latencies, rank) ?? 'nan'}`,
    );
    thread.print(
      `${REQUESTS} requests`,
      `${failed} failed requests`,
      ...figures,
      `mean time: ${mean(latencies) ?? 'nan'}`,
    );
  }
  return failed;
}

export function trigger({ thread, random }: Scene): void {
  thread.print('run_pipeline:run_in_cloud %s', 'starting trigger_side_pipeline args=%s');
  thread.work(random.around(0.7, 0.5));
  thread.print('triggered trigger_side_pipeline args=%s');
}

export function runProfiler({ thread, model, random }: Scene): void {
  const pod = `${model.key.slice(0, 20)}${random.whole(2 ** 28, 2 ** 32 - 1).toString(16)}-deplox7k2p`;
  thread.print(`kubectl cp /code/scripts models/${pod}:/code/profiler --namespace models`);
  thread.work(random.around(2, 0.3));
  thread.print(
    `kubectl exec -it ${pod} --namespace models -- sh -c 'python profiles.py profile --batches 1,5,10 --samples 200'`,
  );
  thread.work(random.around(420, 0.2));
}

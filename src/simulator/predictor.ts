import type { Notice } from '../core/model/statements.js';
import { isoTime } from '../core/model/time.js';
import { SECOND } from '../core/model/units.js';
import { Random } from './random.js';
import type { Life } from './submission.js';
import type { SimulatedLine } from './thread.js';
import { nodeOf } from './troubles.js';

/** What a submission's predictor prints, and what the cluster says of its pod. */
export interface SimulatedPod {
  name: string;
  /** A line without a container is an Event. */
  lines: (SimulatedLine & { container: string | null; notice?: Notice })[];
}

/** A start's steps in order, each with its usual share of the wait. */
const SHARES = { schedule: 0.04, pull: 0.1, fetch: 0.27, imports: 0.1, load: 0.13, engine: 0.3 };
type Phase = keyof typeof SHARES;

const IMAGE = 'registry.invalid/vllm:0.10.2';
const USUAL_WAIT_S = 140;

/** Where a start breaks off, and what is said then. */
const FAILURES: [[Phase, string], ...[Phase, string][]] = [
  ['schedule', 'FailedScheduling: 0/4 nodes are available: 4 Insufficient nvidia.com/gpu.'],
  ['pull', `Failed: Failed to pull image "${IMAGE}": 429 Too Many Requests`],
  ['fetch', 'Storage initialization failed: Failed to fetch model. No model found in models.'],
  ['imports', "ValueError: Model architectures ['OtterForCausalLM'] are not supported for now."],
  ['load', 'SafetensorError: Error while deserializing header: MetadataIncompleteBuffer'],
  [
    'engine',
    "ValueError: To serve at least one request with the model's max seq len (65536), 16.00 GiB KV cache is needed.",
  ],
];

/** The pod behind the wait that the pipeline printed; null if it never got that far. */
export function predictorOf({
  model,
  lines: printed,
  submittedAt,
  failedRequests,
}: Life): SimulatedPod | null {
  const lineWith = (words: string): SimulatedLine | undefined =>
    printed.find(({ text }) => text.startsWith(words));
  const created = lineWith(`Waiting for inference service ${model.key} `)?.time;
  if (created === undefined) return null;
  const ready = lineWith(`Inference service ${model.key} ready`)?.time;
  const random = new Random(Math.floor(submittedAt) % 2 ** 31);
  const [brokenIn, error = ''] = ready === undefined ? random.pick(FAILURES) : [];
  const pod: SimulatedPod = { name: `${model.key}-predictor-00001-deployment-6b9f7d5c48-q4w7z`, lines: [] };
  let time = created;

  const report = (text: string, is_warning: boolean = false): void => {
    const [reason = ''] = text.split(':');
    const notice = {
      kind: 'cluster_event',
      reason,
      is_warning,
      container: null,
      pod_created: isoTime(created),
    } as const;
    pod.lines.push({ time, text, container: null, notice });
  };
  const print = (container: string, ...texts: string[]): void => {
    for (const text of texts) pod.lines.push({ time, text, container });
  };
  const serve = (level: string, ...texts: string[]): void => {
    const stamp = isoTime(time)?.slice(5, 19).replace('T', ' ') ?? '';
    print('kserve-container', ...texts.map((text) => `${level} ${stamp} [core.py:210] ${text}`));
  };
  const raise = (text: string): void =>
    serve('ERROR', 'Traceback (most recent call last):', '  File "/app/core.py", line 88, in run', text);
  /** Prints a part's line at its own time within a step that has just ended. */
  const part = (before_s: number, text: string): void => {
    time -= before_s * SECOND;
    serve('INFO', text);
    time += before_s * SECOND;
  };
  const endings: Record<Phase, (took_s: number) => void> = {
    schedule: () => report(`Scheduled: Successfully assigned simulated/${pod.name} to ${nodeOf(model)}`),
    pull: (took_s) => report(`Pulled: Successfully pulled image "${IMAGE}" in ${took_s.toFixed(3)}s`),
    fetch: (took_s) =>
      print('storage-initializer', `INFO:root:Model downloaded in ${took_s.toFixed(2)} seconds.`),
    imports: () => serve('INFO', 'Starting to load model /mnt/models...'),
    load: (took_s) => {
      part(0.1 * took_s, `Loading weights took ${(0.9 * took_s).toFixed(2)} seconds`);
      serve('INFO', `Model loading took ${model.billions}.0 GiB and ${took_s.toFixed(2)} seconds`);
    },
    engine: (took_s) => {
      part(0.35 * took_s, `torch.compile takes ${(0.6 * took_s).toFixed(2)} s in total`);
      serve('INFO', `Graph capturing finished in ${Math.floor(0.25 * took_s)} secs, took 0.50 GiB`);
      serve('INFO', `init engine (profile, create kv cache, warmup model) took ${took_s.toFixed(2)} seconds`);
    },
  };

  const wait_s = ready === undefined ? USUAL_WAIT_S : (ready - created) / SECOND;
  for (const [phase, share] of Object.entries(SHARES) as [Phase, number][]) {
    const took_s = wait_s * share * random.between(0.8, 1.05);
    time += took_s * SECOND;
    if (phase !== brokenIn) {
      endings[phase](took_s);
      continue;
    }
    if (phase === 'schedule' || phase === 'pull') report(error, true);
    else if (phase === 'fetch') print('storage-initializer', `ERROR:root:${error}`);
    else
      for (const text of [error, 'RuntimeError: Engine core initialization failed. See root cause above.'])
        raise(text);
    return pod;
  }
  print('kserve-container', 'INFO:     Application startup complete.');

  // Half the servers whose stress check never ends say why.
  const unanswered = printed.findLast(({ text }) => text.startsWith('Received no response'));
  const isCutShort = failedRequests !== null && lineWith('Pipeline stage StressChecker') === undefined;
  if (unanswered !== undefined && isCutShort && random.chance(0.5)) {
    time = unanswered.time - SECOND;
    raise('torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 1.50 GiB.');
  }
  return pod;
}

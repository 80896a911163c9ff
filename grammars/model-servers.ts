import type { Said, Statement } from '../src/core/model/statements.js';
import type { Form } from './kit/form.js';
import { fixedPhrase, phrase } from './kit/phrase.js';

// What KServe's storage initializer, vLLM, SGLang and TGI print as a predictor starts.

const STARTING: Statement = { kind: 'server', phase: 'starting' };
const READY: Statement = { kind: 'server', phase: 'ready' };

function step(name: string, duration_s: number): Said<'step'> {
  return { kind: 'step', step: name, duration_s };
}

function mark(phase: 'step_start' | 'step_end', name: string): Statement {
  return { kind: 'server', phase, step: name };
}

/** Servers print sizes and ranks around a duration, and reword them in each release. So only the seconds are read. */
const SECONDS = /(?:\band|\bin|\btook|\btakes|elapsed[=:]|^) ?(\d{1,9}(?:\.\d+)?) ?(?:s|secs?|seconds?)\b/;

/** A line that ends a step. Where it prints no duration, the step lasted since its start line. */
function stepEnd(
  name: string,
  says: string,
  stepName: string,
  examples: Record<string, number | null>,
): Form {
  const meaning = (seconds: number | null): Statement =>
    seconds === null ? mark('step_end', stepName) : step(stepName, seconds);
  return phrase({
    name,
    says: `${says} {figures:text}`,
    means: (slots) => {
      const seconds = SECONDS.exec((slots as { figures: string }).figures)?.[1];
      return meaning(seconds === undefined ? null : Number(seconds));
    },
    examples: Object.fromEntries(Object.entries(examples).map(([line, seconds]) => [line, meaning(seconds)])),
  });
}

export const modelServerForms: Form[] = [
  fixedPhrase(
    'initializer_start',
    'Initializing, args: {args:text}',
    STARTING,
    "Initializing, args: [('s3://models/otter', '/mnt/models')]",
  ),
  fixedPhrase(
    'fetch_start',
    'Copying contents of {source} to local',
    mark('step_start', 'fetch_model'),
    'Copying contents of s3://models/otter to local',
  ),
  fixedPhrase(
    'fetch_end',
    'Successfully copied {source} to {target}',
    mark('step_end', 'fetch_model'),
    'Successfully copied s3://models/otter to /mnt/models',
  ),
  stepEnd('fetch_model', 'Model downloaded in', 'fetch_model', {
    'Model downloaded in 38.42 seconds.': 38.42,
  }),

  fixedPhrase('vllm_start', 'vLLM API server version {version}', STARTING, 'vLLM API server version 0.10.2'),
  fixedPhrase(
    'vllm_load_start',
    'Starting to load model {model:text}',
    mark('step_start', 'load_model'),
    'Starting to load model /mnt/models...',
  ),
  stepEnd('vllm_load_weights', 'Loading weights took', 'load_weights', {
    'Loading weights took 12.46 seconds': 12.46,
  }),
  phrase({
    name: 'vllm_load_model',
    says: '<Model loading|Loading model weights> took {figures:text}',
    means: ({ figures }) => {
      const seconds = SECONDS.exec(figures)?.[1];
      return seconds === undefined
        ? { kind: 'server', phase: 'output' }
        : step('load_model', Number(seconds));
    },
    examples: {
      'Model loading took 14.9595 GiB and 13.87 seconds': step('load_model', 13.87),
      'Model loading took 7.61 GiB memory and 8.13 seconds': step('load_model', 8.13),
      'Loading model weights took 14.9595 GB': { kind: 'server', phase: 'output' },
    },
  }),
  stepEnd('vllm_compile', 'torch.compile <takes|took>', 'compile', {
    'torch.compile takes 28.28 s in total': 28.28,
  }),
  stepEnd('vllm_capture_graphs', 'Graph capturing finished in', 'capture_graphs', {
    'Graph capturing finished in 9 secs, took 0.53 GiB': 9,
  }),
  stepEnd('vllm_init_engine', 'init engine (profile, create kv cache, warmup model) took', 'init_engine', {
    'init engine (profile, create kv cache, warmup model) took 41.62 seconds': 41.62,
    'init engine (profile, create kv cache, warmup model) took 41.62 s (compilation: 28.28 s)': 41.62,
  }),

  fixedPhrase(
    'sglang_start',
    'server_args=ServerArgs({args:text}',
    STARTING,
    "server_args=ServerArgs(model_path='/mnt/models')",
  ),
  fixedPhrase(
    'sglang_load_start',
    'Load weight begin. {figures:text}',
    mark('step_start', 'load_weights'),
    'Load weight begin. avail mem=78.11 GB',
  ),
  stepEnd('sglang_load_weights', 'Load weight end.', 'load_weights', {
    'Load weight end. elapsed=18.62 s, type=OtterForCausalLM, avail mem=64.20 GB': 18.62,
    'Load weight end. type=OtterForCausalLM, avail mem=64.20 GB': null,
  }),
  fixedPhrase(
    'sglang_capture_start',
    'Capture <cuda|target decode CUDA> graph begin. {figures:text}',
    mark('step_start', 'capture_graphs'),
    'Capture cuda graph begin. This can take up to several minutes.',
  ),
  stepEnd('sglang_capture_graphs', 'Capture <cuda|target decode CUDA> graph end.', 'capture_graphs', {
    'Capture cuda graph end. Time elapsed: 11.71 s. mem usage=1.02 GB.': 11.71,
    'Capture target decode CUDA graph end. bs=[1, 2, 4], elapsed=6.5 s, mem usage=1.02 GB': 6.5,
  }),

  fixedPhrase(
    'tgi_start',
    'Starting check and download process for {model:text}',
    STARTING,
    'Starting check and download process for /mnt/models',
  ),
  stepEnd('tgi_load_model', 'Shard ready in', 'load_model', { 'Shard ready in 33.75s rank=0': 33.75 }),
  stepEnd('tgi_load_rank', 'Shard {rank:number} ready in', 'load_model', {
    'Shard 1 ready in 33.75s': 33.75,
  }),

  fixedPhrase(
    'server_ready',
    '<Application startup complete|The server is fired up and ready to roll>',
    READY,
    'Application startup complete.',
    ['Application startup failed. Exiting.'],
  ),
];

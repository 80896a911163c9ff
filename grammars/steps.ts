import type { Statement } from '../src/core/model/statements.js';
import type { Form } from './kit/form.js';
import { phrase } from './kit/phrase.js';

/** Words before a duration that make it a wait to come or a failure, not work that was done. */
const NOT_WORK = /\b(?:retry\w*|again|will|next|expir\w+|time[d ]*out|fail\w*|error|eta)\b/i;

const KNOWN_WORK: [RegExp, string][] = [
  [/^download/i, 'download'],
  [/^quantiz/i, 'quantize'],
  [/^processed model/i, 'process'],
  [/^upload/i, 'upload'],
];

function timedWork(words: string, duration_s: number): Statement | null {
  if (NOT_WORK.test(words)) return null;
  const known = KNOWN_WORK.find(([pattern]) => pattern.test(words));
  // Paths, names and numbers differ from run to run, and a step's name should not.
  const plainWords = words
    .toLowerCase()
    .split(/[\s:,]+/)
    .filter(
      (word) => /^\p{L}+(?:[-_.]\p{L}+)?$/u.test(word) && !/^(?:completed|finished|done|took)$/.test(word),
    );
  const step = known?.[1] ?? plainWords.slice(0, 5).join('_');
  return step === '' ? null : { kind: 'step', step, duration_s };
}

export const stepForms: Form[] = [
  phrase({
    name: 'step_download',
    says: 'Downloaded to shared memory in {duration_s:seconds}',
    means: ({ duration_s }) => ({ kind: 'step', step: 'download', duration_s }),
    examples: {
      'Downloaded to shared memory in 31.204s': { kind: 'step', step: 'download', duration_s: 31.204 },
    },
  }),
  phrase({
    name: 'step_quantize',
    says: 'quantized model in {duration_s:seconds}',
    means: ({ duration_s }) => ({ kind: 'step', step: 'quantize', duration_s }),
    examples: { 'quantized model in 40.5s': { kind: 'step', step: 'quantize', duration_s: 40.5 } },
  }),
  phrase({
    name: 'step_process',
    says: 'Processed model {model_repo} in {duration_s:seconds}',
    means: ({ model_repo, duration_s }) => ({ kind: 'step', step: 'process', duration_s, model_repo }),
    examples: {
      'Processed model acme/otter-8b in 71.7s': {
        kind: 'step',
        step: 'process',
        duration_s: 71.7,
        model_repo: 'acme/otter-8b',
      },
    },
  }),
  phrase({
    name: 'step_any',
    says: '{words:text} <in|took|after|took:|taken:|GiB and> {duration_s:seconds}',
    precedence: 'last',
    means: ({ words, duration_s }) => timedWork(words, duration_s),
    examples: {
      'Downloaded in one piece in 12s': { kind: 'step', step: 'download', duration_s: 12 },
      'Compiling 35 CUDA graphs took 1500 ms': {
        kind: 'step',
        step: 'compiling_cuda_graphs',
        duration_s: 1.5,
      },
      'Model loading took 14.99 GiB and 5.2 seconds': {
        kind: 'step',
        step: 'model_loading',
        duration_s: 5.2,
      },
      'Time taken: 7.5s': { kind: 'step', step: 'time', duration_s: 7.5 },
      'Downloaded in 2m 3s': { kind: 'step', step: 'download', duration_s: 123 },
      'Warm-up finished in 2.5 minutes.': { kind: 'step', step: 'warm-up', duration_s: 150 },
    },
    nearMisses: ['Will check again in 30s', 'Upload failed after 30s', 'Loaded in 4 shards'],
  }),
];

import type { Said, Statement } from '../src/core/model/statements.js';
import type { Form } from './kit/form.js';
import { phrase } from './kit/phrase.js';

/** A duration after one of these words is a coming wait or a failure, and not finished work. */
const NOT_WORK = /\b(?:retry\w*|again|will|next|expir\w+|time[d ]*out|fail\w*|error|eta)\b/i;

const KNOWN_WORK: [RegExp, string][] = [
  [/^download/i, 'download'],
  [/^quantiz/i, 'quantize'],
  [/^processed model/i, 'process'],
  [/^upload/i, 'upload'],
];

function step(name: string, duration_s: number): Said<'step'> {
  return { kind: 'step', step: name, duration_s };
}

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
  const name = known?.[1] ?? plainWords.slice(0, 5).join('_');
  return name === '' ? null : step(name, duration_s);
}

export const stepForms: Form[] = [
  phrase({
    name: 'step_download',
    says: 'Downloaded to shared memory in {duration_s:seconds}',
    means: ({ duration_s }) => step('download', duration_s),
    examples: { 'Downloaded to shared memory in 31.204s': step('download', 31.204) },
  }),
  phrase({
    name: 'step_quantize',
    says: 'quantized model in {duration_s:seconds}',
    means: ({ duration_s }) => step('quantize', duration_s),
    examples: { 'quantized model in 40.5s': step('quantize', 40.5) },
  }),
  phrase({
    name: 'step_process',
    says: 'Processed model {model_repo} in {duration_s:seconds}',
    means: ({ model_repo, duration_s }) => ({ ...step('process', duration_s), model_repo }),
    examples: {
      'Processed model acme/otter-8b in 71.7s': { ...step('process', 71.7), model_repo: 'acme/otter-8b' },
    },
  }),
  phrase({
    name: 'step_any',
    says: '{words:text} <in|took|after|took:|taken:|GiB and> {duration_s:seconds}',
    precedence: 'last',
    isLoose: () => true,
    means: ({ words, duration_s }) => timedWork(words, duration_s),
    examples: {
      'Downloaded in one piece in 12s': step('download', 12),
      'Compiling 35 CUDA graphs took 1500 ms': step('compiling_cuda_graphs', 1.5),
      'Adapter loading took 14.99 GiB and 5.2 seconds': step('adapter_loading', 5.2),
      'Time taken: 7.5s': step('time', 7.5),
      'Downloaded in 2m 3s': step('download', 123),
      'Warm-up finished in 2.5 minutes.': step('warm-up', 150),
    },
    nearMisses: ['Will check again in 30s', 'Upload failed after 30s', 'Loaded in 4 shards'],
  }),
];

import { Option } from 'commander';
import type { LoadedSettings } from '../app/settings/load.js';
import { StagewatchError } from '../core/model/errors.js';
import { isJsonObject, tryParseJson } from '../core/model/json.js';
import type { ProbePolicy } from '../probing/plan.js';
import { probePolicy } from '../probing/prober.js';
import type { ProbeKind } from '../probing/probes.js';
import {
  MOST_CONCURRENCY,
  MOST_REQUESTS,
  type ProbeRequest,
  profileRequest,
  stressRequest,
} from '../probing/requests.js';
import { gpuSource } from '../probing/settings.js';
import { textIn } from '../runtime/text-files.js';

// Turns flags into the request that a route would have been sent.

export type ProbeFlags = Record<string, string | string[] | boolean | undefined>;

const AS_GIVEN = [
  'url',
  'submission',
  'protocol',
  'model',
  'stream',
  'poisson',
  'ignore_eos',
  'reply_path',
  'baseline',
];
const FULL_LEVELS = 5;

function flagOf(field: string): string {
  return field === 'url'
    ? 'URL'
    : `--${field.replace(/_s$|_percent$|(?<=header)s$/, '').replaceAll('_', '-')}`;
}

function refuse(field: string, why: string): never {
  throw new StagewatchError('bad_input', `${flagOf(field)}: ${why}.`);
}

export function requestFrom(kind: ProbeKind, url: string, flags: ProbeFlags): ProbeRequest {
  const schema = kind === 'profile' ? profileRequest : stressRequest;
  const given = Object.keys(schema.shape).flatMap((field) => {
    const value = field === 'url' ? url : (flags[new Option(flagOf(field)).attributeName()] ?? flags[field]);
    return value === undefined ? [] : [[field, valueOf(field, value)] as const];
  });
  const { data, error } = schema.safeParse(Object.fromEntries(given));
  if (error === undefined) return { kind, ...data };
  const faults = error.issues.map(({ path, message }) => `${flagOf(String(path[0]))}: ${message}`);
  throw new StagewatchError('bad_input', `${[...new Set(faults)].join('; ')}.`);
}

function valueOf(field: string, value: string | string[] | boolean): unknown {
  if (AS_GIVEN.includes(field)) return value;
  if (Array.isArray(value)) return pairsIn(value, ':', field, '"Name: value"');
  if (typeof value === 'boolean') return FULL_LEVELS;
  if (field === 'batches') return value.split(',').map(numberIn);
  if (field === 'prompts') return promptsIn(value);
  if (field === 'body_template')
    return /^\s*[{[]/.test(value) ? value : fileOf(field, value.replace(/^@/, ''));
  return value.endsWith('%') && field === 'max_failures'
    ? value
    : numberIn(value.replace(field === 'tolerance_percent' ? '%' : '', ''));
}

function numberIn(text: string): number {
  return text.trim() === '' ? NaN : Number(text);
}

function pairsIn(
  texts: string[],
  separator: string,
  field: string,
  expected: string,
): Record<string, string> {
  return Object.fromEntries(
    texts.map((text) => {
      const at = text.indexOf(separator);
      return at < 1
        ? refuse(field, `expected ${expected}`)
        : [text.slice(0, at).trim(), text.slice(at + 1).trim()];
    }),
  );
}

function fileOf(field: string, path: string): string {
  try {
    return textIn(path);
  } catch (error) {
    return refuse(field, (error as Error).message.replace(/\.$/, ''));
  }
}

/** A line is the prompt itself, or JSON: a string, or an object with a `prompt` or a `text`. */
function promptsIn(path: string): string[] {
  return fileOf('prompts', path)
    .split(/\r?\n/)
    .flatMap((line, at) => {
      const value = tryParseJson(line);
      if (!isJsonObject(value)) return typeof value === 'string' ? value : line.trim() === '' ? [] : line;
      const text = value.prompt ?? value.text;
      return typeof text === 'string'
        ? text
        : refuse('prompts', `${path}:${at + 1} has no "prompt" or "text"`);
    });
}

/** The service's limits on requests and concurrency do not apply at the command line. */
export function policyFrom(settings: LoadedSettings, { gpu, gpuMatch, caFile }: ProbeFlags): ProbePolicy {
  const source = gpuSource.optional().safeParse(gpu);
  if (!source.success) refuse('gpu', source.error.issues[0]?.message ?? '');
  const probe_gpu = source.data ?? settings.probe_gpu;
  if (gpuMatch !== undefined && probe_gpu === undefined) refuse('gpu_match', 'it needs --gpu');
  const policy = probePolicy({
    ...settings,
    probe_gpu,
    ...(Array.isArray(gpuMatch) && { probe_gpu_match: pairsIn(gpuMatch, '=', 'gpu_match', 'label=value') }),
    ...(typeof caFile === 'string' && { probe_ca_file: caFile }),
  });
  return { ...policy, mostRequests: MOST_REQUESTS, mostConcurrency: MOST_CONCURRENCY, spell: flagOf };
}

import { StagewatchError } from '../core/model/errors.js';
import { isJsonObject, type JsonObject, numberOrNull, textOrNull } from '../core/model/json.js';
import { PROTOCOLS } from '../core/model/measurements.js';
import type { Level } from '../core/model/timeline.js';
import { listed } from '../core/model/wording.js';
import { parseTemplate, SAMPLING } from './body-template.js';
import type { Generation, ProbePlan, ProfilePlan, Protocol, StressPlan, Target } from './probes.js';
import type { EndpointOptions, ProbeRequest, ProfileRequest, StressRequest } from './requests.js';
import { requestsAfter } from './search.js';

/** What settings say of every probe. */
export interface ProbePolicy {
  defaults: EndpointOptions;
  budget_s: number;
  ca: string | null;
  gpu: ProbePlan['gpu'];
  mostRequests: number;
  mostConcurrency: number;
  mostReplyBytes: number;
  /** A field's name as the caller wrote it, as a flag or a JSON key, for messages. */
  spell: (field: string) => string;
}

/** What the store holds about the submission and the baseline. */
export interface Background {
  metadata: JsonObject;
  baseline: Level[] | null;
}

const DEFAULTS = {
  requests: 5,
  timeout_s: { stress_check: 20, profile: 120 },
  inputTokens: 256,
  outputTokens: 64,
  batches: [1, 2, 4, 8, 16],
  searchedBatches: [1, 195],
  samples: 200,
  /** The concurrency at a fixed rate. It is high, so that no request waits for another. */
  slots: 1000,
  percentile: 95,
  tolerancePercent: 5,
};

const PATHS: [RegExp, Protocol][] = [
  [/:predict$/, 'kserve-v1'],
  [/\/v2\/models\/.+\/(?:infer|generate|generate_stream)$/, 'kserve-v2'],
  [/\/chat\/completions$/, 'openai-chat'],
  [/\/completions$/, 'openai'],
  [/\/generate$/, 'flywheel'],
];

function refuse({ spell }: ProbePolicy, field: string, why: string): never {
  throw new StagewatchError('bad_input', `${spell(field)}: ${why}.`);
}

/** The address that will be called, and how. A bare host gets its protocol's usual path. */
export function addressOf(
  asked: ProbeRequest,
  policy: ProbePolicy,
): { url: URL; fallback: URL | null; protocol: Protocol } {
  const { model, stream, body_template, protocol: given } = { ...policy.defaults, ...asked };
  const url = new URL(asked.url);
  const byPath = PATHS.find(([path]) => path.test(url.pathname.replace(/\/$/, '')))?.[1];
  const protocol = given ?? byPath ?? (body_template === undefined ? null : 'custom');
  const choices = `choose ${listed([...PROTOCOLS], 'or')}, or give ${policy.spell('body_template')}`;
  if (protocol === null) refuse(policy, 'protocol', `the URL's path does not show it; ${choices}`);
  const name = model === undefined ? null : encodeURIComponent(model);
  const usual = {
    'kserve-v1': name && `/v1/models/${name}:predict`,
    'kserve-v2': name && `/v2/models/${name}/${stream === true ? 'generate_stream' : 'infer'}`,
    openai: '/v1/completions',
    'openai-chat': '/v1/chat/completions',
    flywheel: '/generate',
    custom: null,
  }[protocol];
  if (usual === null || !/^\/(?:v1\/?)?$/.test(url.pathname)) return { url, fallback: null, protocol };
  url.pathname = usual;
  // A template is written for one route.
  const mayGenerate = usual.endsWith('/infer') && body_template === undefined;
  return { url, fallback: mayGenerate ? new URL(`generate${url.search}`, url) : null, protocol };
}

/** Settles every default, and refuses what cannot work. */
export function planOf(
  id: string,
  asked: ProbeRequest,
  { metadata, baseline }: Background,
  policy: ProbePolicy,
): ProbePlan {
  const request = { ...policy.defaults, ...asked };
  const target = targetOf(request, metadata, policy);
  const { max_failures = request.kind === 'profile' ? '100%' : 0, warmup = 0 } = request;
  const common = {
    id,
    target,
    prompting: {
      input_tokens: request.input_tokens ?? target.generation.max_input_tokens ?? DEFAULTS.inputTokens,
      // A chat server applies its own template.
      formatter:
        isJsonObject(metadata.formatter) && target.protocol !== 'openai-chat' ? metadata.formatter : null,
      texts: request.prompts ?? null,
    },
    wait_s: request.wait_s ?? 0,
    warmup,
    gpu: policy.gpu,
    max_failures:
      typeof max_failures === 'number' ? { count: max_failures } : { share: parseFloat(max_failures) / 100 },
  };
  if (warmup >= policy.mostRequests)
    refuse(policy, 'warmup', `the most requests allowed are ${policy.mostRequests}`);
  const left = { ...policy, mostRequests: policy.mostRequests - warmup };
  return request.kind === 'profile'
    ? { kind: 'profile', ...common, ...sweepOf(request, baseline, left) }
    : { kind: 'stress_check', ...common, ...loadOf(request, left) };
}

function loadOf(request: StressRequest, policy: ProbePolicy): Pick<StressPlan, 'load' | 'max_latency'> {
  const { mostRequests, mostConcurrency, spell } = policy;
  const { rate = null, poisson = false, duration_s = null, max_latency_s, percentile } = request;
  const { requests = duration_s === null ? DEFAULTS.requests : mostRequests } = request;
  const { concurrency = rate === null ? 1 : Math.min(DEFAULTS.slots, mostConcurrency) } = request;
  if (poisson && rate === null) refuse(policy, 'poisson', `it needs ${spell('rate')}`);
  if (percentile !== undefined && max_latency_s === undefined)
    refuse(policy, 'percentile', `it needs ${spell('max_latency_s')}`);
  if (requests > mostRequests) refuse(policy, 'requests', `the most allowed are ${mostRequests}`);
  if (concurrency > mostConcurrency) refuse(policy, 'concurrency', `the most allowed is ${mostConcurrency}`);
  return {
    load: { requests, concurrency, rate, poisson, duration_s },
    max_latency:
      max_latency_s === undefined
        ? null
        : { percentile: percentile ?? DEFAULTS.percentile, seconds: max_latency_s },
  };
}

function sweepOf(
  request: ProfileRequest,
  levels: Level[] | null,
  policy: ProbePolicy,
): Pick<ProfilePlan, 'batches' | 'samples' | 'auto_batch' | 'budget_s' | 'most_requests' | 'baseline'> {
  const { mostRequests, mostConcurrency } = policy;
  const { samples = DEFAULTS.samples, auto_batch = 0, budget_s = policy.budget_s } = request;
  const usual =
    auto_batch > 0
      ? DEFAULTS.searchedBatches
      : (levels?.map(({ batch_size }) => batch_size) ?? DEFAULTS.batches);
  const batches = [...new Set(request.batches ?? usual.map((size) => Math.min(size, mostConcurrency)))].sort(
    (a, b) => a - b,
  );
  if (batches.some((size) => size > mostConcurrency))
    refuse(policy, 'batches', `the largest allowed is ${mostConcurrency}`);
  const sweep = { batches, samples, auto_batch: auto_batch || null, budget_s };
  const requests = requestsAfter(sweep, 0);
  if (requests > mostRequests)
    refuse(policy, 'samples', `that makes ${requests} requests, and the most allowed are ${mostRequests}`);
  const tolerance = (request.tolerance_percent ?? DEFAULTS.tolerancePercent) / 100;
  return {
    ...sweep,
    most_requests: mostRequests,
    baseline: levels && { id: request.baseline ?? '', levels, tolerance },
  };
}

function targetOf(request: ProbeRequest, metadata: JsonObject, policy: ProbePolicy): Target {
  const { url, fallback, protocol } = addressOf(request, policy);
  const parsed = request.body_template === undefined ? null : parseTemplate(request.body_template);
  if (parsed !== null && 'fault' in parsed) refuse(policy, 'body_template', parsed.fault);
  const isStreamPath = /\/generate_stream\/?$/.test(url.pathname);
  const streaming = protocol === 'kserve-v2' ? 'streams only from /generate_stream' : 'does not stream';
  if (request.stream === true && parsed === null && !isStreamPath && !protocol.startsWith('openai'))
    refuse(policy, 'stream', `${protocol} ${streaming}`);
  const headers = Object.entries({ ...policy.defaults.headers, ...request.headers });
  return {
    url: url.href,
    fallback_url: fallback?.href ?? null,
    protocol,
    headers: Object.fromEntries(headers.map(([name, value]) => [name.toLowerCase(), value])),
    ca: policy.ca,
    stream: isStreamPath || request.stream === true,
    template: parsed?.template ?? null,
    reply_path: request.reply_path ?? null,
    timeout_s: request.timeout_s ?? DEFAULTS.timeout_s[request.kind],
    most_reply_bytes: policy.mostReplyBytes,
    generation: generationOf(request, metadata),
  };
}

/** A profile has no stop words and ignores the end of text, or else its replies would differ in length. */
function generationOf(request: ProbeRequest, metadata: JsonObject): Generation {
  const stored = isJsonObject(metadata.generation_params) ? metadata.generation_params : {};
  // These come from a log, which may say anything.
  const count = (name: string, most: number): number | null => {
    const value = numberOrNull(stored[name] ?? metadata[name]);
    return value !== null && Number.isInteger(value) && value >= 1 && value <= most ? value : null;
  };
  const isProfile = request.kind === 'profile';
  const words = Array.isArray(stored.stopping_words) && !isProfile ? stored.stopping_words : [];
  return {
    model: request.model ?? null,
    max_tokens: request.output_tokens ?? count('max_output_tokens', 100_000) ?? DEFAULTS.outputTokens,
    max_input_tokens: request.input_tokens ?? count('max_input_tokens', 200_000),
    n: request.best_of_n ?? count('best_of', 128) ?? 1,
    stop: words.flatMap((word) => textOrNull(word) ?? []),
    ignore_eos: request.ignore_eos ?? isProfile,
    sampling: Object.fromEntries(
      SAMPLING.flatMap((name) => {
        const value = numberOrNull(stored[name]);
        return value === null ? [] : [[name, value]];
      }),
    ),
  };
}

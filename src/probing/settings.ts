import * as z from 'zod';
import { LATENCY_BUDGET_S } from '../core/stats/throughput.js';
import { number, positive, seconds, type SettingsOf, text } from '../runtime/setting-types.js';
import { isUrlPattern } from './allow-list.js';
import { endpointOptions, profileOptions, stressOptions } from './requests.js';

const count = number('a whole number above 0', (value) => Number.isInteger(value) && value > 0);
const pattern = text.refine(isUrlPattern, 'expected a pattern such as http://*.models.svc:8080/v1');
const isAddress = (value: string): boolean => /^https?:\/\//.test(value) && URL.canParse(value);

export const gpuSource = text.refine(
  (value) => value === 'nvidia-smi' || isAddress(value),
  "expected nvidia-smi, or a DCGM exporter's address",
);

export const probeSettings = {
  probe_defaults: endpointOptions
    .default({})
    .describe(
      '[Options](probes.md#endpoints) for every probe, such as `headers`, `body_template` and `reply_path`',
    ),
  probe_ca_file: text.optional().describe("The PEM file of the CA that signed the endpoints' certificates"),
  probe_budget_s: seconds
    .default(LATENCY_BUDGET_S)
    .describe("The latency at which a profile's throughput is given"),
  probe_gpu: gpuSource
    .optional()
    .describe("`nvidia-smi`, or a DCGM exporter's address, to sample during probes"),
  probe_gpu_match: z
    .record(z.string(), text)
    .default({})
    .describe('The labels of the GPUs to sample, such as `gpu`, `UUID` or `pod`'),
  probe_max_reply_mb: positive.default(8).describe('A larger reply counts as failed'),
  probe_allow: z
    .preprocess((value) => (typeof value === 'string' ? value.split(/[\s,]+/) : value), z.array(pattern))
    .default([])
    .describe('The [URLs](probes.md#in-the-service) that the service may probe'),
  probe_max_requests: count
    .default(20_000)
    .describe('The most requests that one probe in the service may send'),
  probe_max_concurrency: count
    .default(256)
    .describe('The most requests that such a probe may have in flight'),
  probe_auto_url: text
    .refine(
      (value) =>
        isAddress(value.replaceAll('{submission}', 'a')) &&
        !/[{}]/.test(value.replaceAll('{submission}', '')),
      'expected an address, in which {submission} stands for its key',
    )
    .optional()
    .describe(
      'When a live log says that a service is ready, run a stress check on this address. `{submission}` stands for its key',
    ),
  probe_auto_check: stressOptions.default({}).describe('The options of that check'),
  probe_auto_profile: profileOptions
    .omit({ baseline: true, tolerance_percent: true })
    .optional()
    .describe('After that check passes, run a profile with these options. `{}` takes the defaults'),
};

export type ProbeSettings = SettingsOf<typeof probeSettings>;

import type { SubmissionDimension } from '../model/dimensions.js';
import { isJsonObject, type JsonObject, numberOrNull, textOrNull } from '../model/json.js';
import { isoTime, parseTimestamp } from '../model/time.js';
import type { Level, Profile, Submission } from '../model/timeline.js';
import { LATENCY_BUDGET_S, throughputAt, throughputAtP90 } from '../stats/throughput.js';

type Described = Pick<Submission, SubmissionDimension | 'model' | 'license_expires'>;

/** The fields of a submission that come from its metadata, and so the source of its dimensions. */
export function describedBy(metadata: JsonObject): Described {
  const parameters = numberOrNull(metadata.model_num_parameters);
  const text = (field: string): string | null => {
    const value = metadata[field];
    return typeof value === 'number' ? String(value) : (textOrNull(value)?.slice(0, 500) ?? null);
  };
  return {
    developer: text('developer_uid'),
    model: text('model_repo') ?? text('language_model'),
    model_size: text('model_size') ?? (parameters === null ? null : `${Math.round(parameters / 1e9)}B`),
    gpu: isJsonObject(metadata.gpu_counts)
      ? textOrNull(Object.keys(metadata.gpu_counts).sort().join(' + '))
      : text('gpu'),
    mkmlizer_version: text('mkmlizer_version'),
    license_expires: isoTime(parseTimestamp(text('license_expires') ?? '')),
  };
}

/** The profiler's results are only in the header. Its flags are only in the log. */
export function profilesOf(header: JsonObject, parameters: JsonObject, time: string | null): Profile[] {
  const rows = Array.isArray(header.latencies) ? header.latencies.filter(isJsonObject) : [];
  const levels = rows.flatMap((row): Level[] => {
    const batch_size = numberOrNull(row.batch_size);
    if (batch_size === null) return [];
    return [
      {
        batch_size,
        throughput: numberOrNull(row.throughput),
        latency_mean: numberOrNull(row.latency_mean),
        latency_p50: numberOrNull(row.latency_p50),
        latency_p90: numberOrNull(row.latency_p90),
      },
    ];
  });
  if (levels.length === 0) return [];
  const throughput_3p7s = numberOrNull(header.throughput_3p7s) ?? throughputAt(levels, LATENCY_BUDGET_S);
  return [
    {
      source: 'log',
      time,
      levels,
      throughput_3p7s,
      budget_s: LATENCY_BUDGET_S,
      throughput_at_budget: throughput_3p7s,
      throughput_at_budget_p90: throughputAtP90(levels, LATENCY_BUDGET_S),
      parameters,
    },
  ];
}

import type { JsonObject } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import type { Entry } from '../model/lines.js';

/** Any log may print `key: value`, so a header has to open with one of the platform's own keys. */
const OPENING_KEYS = new Set([
  'developer_uid',
  'submission_id',
  'model_name',
  'model_group',
  'model_repo',
  'model_architecture',
  'model_num_parameters',
  'model_size',
  'status',
  'timestamp',
  'submission_type',
  'display_name',
  'generation_params',
  'formatter',
  'latencies',
  'gpu_counts',
  'num_battles',
]);

/** The fields of a `key: value` line that the pipeline itself printed, not a job. */
export function headerFields(entry: Entry): JsonObject | null {
  return entry.statement.kind === 'header' && entry.job === null ? entry.statement.fields : null;
}

export function opensHeader(fields: JsonObject): boolean {
  return Object.keys(fields).some((key) => OPENING_KEYS.has(key));
}

/** A key that comes again belongs to the next page. */
export function continuesHeader(header: JsonObject, fields: JsonObject): boolean {
  for (const key in fields) if (Object.hasOwn(header, key)) return false;
  return true;
}

/** Joins a header's lines into one entry if they would become one event anyway. That saves about thirty steps a page. */
export function joinedIfPlain(header: Entry[], fields: JsonObject): Entry[] {
  const [first] = header;
  const text = header.map((entry) => entry.text).join('\n');
  const isPlain = header.every(({ time, tag }) => time === null && tag === undefined);
  if (first === undefined || !isPlain || text.length > LIMITS.groupChars) return header;
  return [{ ...first, text, statement: { kind: 'header', fields } }];
}

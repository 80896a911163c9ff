import { isJsonObject, type JsonObject } from '../../model/json.js';

/** A side is null where that submission does not have the setting. Values other than text are JSON. */
export interface ComparedSetting {
  name: string;
  a: string | null;
  b: string | null;
}

/** Metadata that names a submission or says how it did, and what a comparison already shows as a trait. */
const NOT_SETTINGS = new Set([
  ...['developer_uid', 'display_name', 'is_internal_developer', 'model_group', 'model_name', 'ranking_group'],
  ...[
    'timestamp',
    'us_pacific_date',
    'license_expires',
    'num_battles',
    'num_wins',
    'win_ratio',
    'celo_rating',
  ],
  ...['family_friendly_score', 'family_friendly_standard_error', 'throughput_3p7s'],
  ...['model_repo', 'language_model', 'model_size', 'mkmlizer_version', 'gpu'],
]);

export function differingSettings(a: JsonObject, b: JsonObject): ComparedSetting[] {
  const [inA, inB] = [new Map(settingsIn(a, '')), new Map(settingsIn(b, ''))];
  return [...new Set([...inA.keys(), ...inB.keys()])]
    .sort()
    .map((name) => ({ name, a: inA.get(name) ?? null, b: inB.get(name) ?? null }))
    .filter((setting) => setting.a !== setting.b);
}

/** Nested settings get dotted names, such as `generation_params.temperature`. */
function settingsIn(fields: JsonObject, prefix: string): [name: string, value: string][] {
  return Object.entries(fields).flatMap(([field, value]) => {
    const name = prefix + field;
    if (value === null || NOT_SETTINGS.has(name)) return [];
    if (isJsonObject(value)) return settingsIn(value, `${name}.`);
    return [[name, typeof value === 'string' ? value : JSON.stringify(value)]];
  });
}

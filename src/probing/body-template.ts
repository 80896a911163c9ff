import { isJsonObject, type Json, tryParseJson } from '../core/model/json.js';
import { listed } from '../core/model/wording.js';
import type { Target } from './probes.js';

export const SAMPLING = ['temperature', 'top_p', 'top_k', 'min_p', 'presence_penalty', 'frequency_penalty'];
const NAMES = [
  'prompt',
  'model',
  'max_tokens',
  'max_input_tokens',
  'n',
  'stop',
  'ignore_eos',
  'stream',
  ...SAMPLING,
];
const PLACEHOLDER = /\{\{\s*([^{}"]*?)\s*\}\}/g;
const STRING_OR_BARE = /"(?:[^"\\]|\\.)*"|(\{\{[^{}"]*\}\})/g;

/** JSON with `{{name}}` in its strings, or in place of values. */
export function parseTemplate(text: string): { template: Json } | { fault: string } {
  const template = tryParseJson(
    text.replace(STRING_OR_BARE, (all, bare?: string) => (bare === undefined ? all : `"${bare}"`)),
  );
  if (typeof template !== 'object' || template === null) return { fault: 'expected a JSON object or array' };
  const unknown = [...text.matchAll(PLACEHOLDER)].find(([, name = '']) => !NAMES.includes(name));
  if (unknown === undefined) return { template };
  return { fault: `there is no placeholder ${unknown[0]}; choose from ${listed(NAMES, 'or')}` };
}

/** A placeholder that fills a whole string keeps its value's type. If it has no value, its field is left out. */
export function filledTemplate(
  { template, stream, generation: { sampling, ...rest } }: Target,
  prompt: string,
): Json {
  const values: Partial<Record<string, Json>> = { ...sampling, ...rest, stream, prompt };
  const fill = (part: Json): Json => {
    if (Array.isArray(part)) return part.map(fill);
    if (isJsonObject(part)) {
      const fields = Object.entries(part).map(([name, value]) => [name, fill(value)] as const);
      return Object.fromEntries(fields.filter(([name, value]) => value !== null || part[name] === null));
    }
    if (typeof part !== 'string') return part;
    const [first] = part.matchAll(PLACEHOLDER);
    if (first?.[0] === part) return values[first[1] ?? ''] ?? null;
    return part.replace(PLACEHOLDER, (_, name: string) => {
      const value = values[name] ?? '';
      return typeof value === 'string' ? value : JSON.stringify(value);
    });
  };
  return fill(template);
}

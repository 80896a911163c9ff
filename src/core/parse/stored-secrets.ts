import { isJsonObject, type Json, tryParseJson } from '../model/json.js';
import { maskField, maskSecrets } from './secrets.js';

/** Fields that tie stored things together. A user's pattern may match one, and masking it would make a second copy. */
const LINKS = new Set(['id', 'key', 'stream', 'event', 'submission', 'after', 'writer', 'cursor', 'retired']);
/** Fields whose own fields are named by the log. */
const FREE_FORM = new Set(['data', 'fields', 'metadata']);

/** A stored value with today's patterns applied to all its text. Returns the very same value if nothing was masked. */
export function maskStored<Value>(value: Value): Value {
  const masked = maskJson(value as Json, null);
  return JSON.stringify(masked) === JSON.stringify(value) ? value : (masked as Value);
}

/** The same, for a value that is stored as lines of JSON. Other text is returned as it is. */
export function maskStoredText(text: string): string {
  return text.split('\n').map(maskStoredLine).join('\n');
}

function maskStoredLine(text: string): string {
  const value = tryParseJson(text);
  const masked = maskStored(value);
  return typeof value !== 'object' || masked === value ? text : JSON.stringify(masked);
}

/** `name` is that of a free-form field, and may be all that marks its value as a secret. */
function maskJson(value: Json, name: string | null): Json {
  if (Array.isArray(value)) return value.map((item) => maskJson(item, name));
  if (isJsonObject(value)) {
    const fields = Object.entries(value).map(([key, field]): [string, Json] => {
      if (name === null && LINKS.has(key)) return [key, field];
      if (name === null && !FREE_FORM.has(key)) return [key, maskJson(field, null)];
      return [key, maskJson(field, key === 'value' && typeof value.name === 'string' ? value.name : key)];
    });
    return Object.fromEntries(fields);
  }
  if (typeof value === 'string') return name === null ? maskSecrets(value) : maskField(name, value);
  if (typeof value !== 'number' || name === null) return value;
  const masked = maskField(name, String(value));
  return masked === String(value) ? value : masked;
}

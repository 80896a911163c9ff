import { isJsonObject, type Json, type JsonObject, textOrNull } from '../model/json.js';

const MOST_DEPTH = 32;

/** OTLP's list of keys and typed values, as a plain object. */
export function attributesOf(pairs: unknown, depth: number = 0): JsonObject {
  return Object.fromEntries(
    objectsIn(pairs).map(({ key, value }) => [textOrNull(key) ?? '', valueOf(value, depth)]),
  );
}

/** OTLP's typed value, as plain JSON. */
export function valueOf(anyValue: unknown, depth: number = 0): Json {
  if (!isJsonObject(anyValue) || depth > MOST_DEPTH) return null;
  const { stringValue, bytesValue, intValue, doubleValue, boolValue, arrayValue, kvlistValue } = anyValue;
  const text: unknown =
    stringValue ?? (typeof bytesValue === 'string' ? Buffer.from(bytesValue, 'base64') : bytesValue);
  if (typeof text === 'string') return text;
  if (text instanceof Uint8Array) return Buffer.from(text).toString();
  if (intValue !== undefined || doubleValue !== undefined) return Number(intValue ?? doubleValue);
  if (isJsonObject(kvlistValue)) return attributesOf(kvlistValue.values, depth + 1);
  if (isJsonObject(arrayValue)) return objectsIn(arrayValue.values).map((each) => valueOf(each, depth + 1));
  return typeof boolValue === 'boolean' ? boolValue : null;
}

export function bodyText(body: Json): string {
  return typeof body === 'string' ? body : body === null ? '' : JSON.stringify(body);
}

/** The records of one `resourceLogs` entry, each as one flat object. */
export function flatRecordsIn({ resource, scopeLogs }: JsonObject): JsonObject[] {
  const shared = attributesOf(isJsonObject(resource) ? resource.attributes : null);
  return objectsIn(scopeLogs)
    .flatMap(({ logRecords }) => objectsIn(logRecords))
    .map(({ attributes, body, timeUnixNano, observedTimeUnixNano, severityText }) => ({
      ...shared,
      ...attributesOf(attributes),
      message: bodyText(valueOf(body)),
      timestamp: (Number(timeUnixNano) > 0 ? timeUnixNano : observedTimeUnixNano) ?? null,
      level: severityText ?? null,
    }));
}

function objectsIn(list: unknown): JsonObject[] {
  return Array.isArray(list) ? list.filter(isJsonObject) : [];
}

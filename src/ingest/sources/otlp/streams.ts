import { digestOf } from '../../../core/model/digest.js';
import { isJsonObject, type Json, type JsonObject, textOrNull } from '../../../core/model/json.js';
import type { Origin } from '../../../core/model/lines.js';
import type { PushedStream } from '../../../core/model/lines.js';
import { asTag } from '../../../core/model/names.js';
import { maskSecrets } from '../../../core/parse/secrets.js';
import { originOf, type PodNaming } from '../kubernetes/pods.js';
import { type Attributes, decodeRequest } from './wire.js';

const MOST_DEPTH = 32;
const MOST_NAME_CHARS = 200;
/** What tells one writer from another where there is no pod. */
const WRITER_ATTRIBUTES = [
  'service.namespace',
  'service.name',
  'service.instance.id',
  'host.name',
  'log.file.path',
  'log.file.name',
];
const TAG_ATTRIBUTES = ['submission.id', 'submission_id'];

/** The records of an OTLP request, by the container or the service that wrote them. */
export function streamsInOtlp(
  body: Buffer,
  encoding: 'json' | 'protobuf',
  naming: PodNaming,
): PushedStream[] {
  const streams = new Map<string, PushedStream>();
  for (const { resource, scopeLogs } of decodeRequest(body, encoding).resourceLogs) {
    const shared = fieldsOf(resource?.attributes ?? [], 0);
    for (const record of scopeLogs.flatMap(({ logRecords }) => logRecords)) {
      const content = valueOf(record.body, 0);
      const fields = { ...shared, ...fieldsOf(record.attributes, 0) };
      const { name, origin } = writerOf(fields, content);
      const stream = streams.get(name) ?? { name, origin: origin(naming), records: [] };
      streams.set(name, stream);
      stream.records.push({
        text: typeof content === 'string' ? content : content === null ? '' : JSON.stringify(content),
        nanos: record.timeUnixNano || record.observedTimeUnixNano,
        level: record.severityText?.slice(0, 20).toLowerCase() || undefined,
        tag: TAG_ATTRIBUTES.map((name) => asTag(maskSecrets(textOrNull(fields[name]) ?? ''))).find(Boolean),
      });
    }
  }
  return [...streams.values()];
}

/** Identifies a record's writer by OpenTelemetry's attributes, or by the `kubernetes` object that Fluent Bit and Vector add. */
function writerOf(
  fields: JsonObject,
  content: Json,
): { name: string; origin: (naming: PodNaming) => Origin } {
  const added = [fields.kubernetes, isJsonObject(content) && content.kubernetes].find(isJsonObject) ?? {};
  const first = (attribute: string, ...others: string[]): string | undefined =>
    [fields[attribute], ...others.map((name) => added[name])].flatMap((value) =>
      typeof value === 'number' ? String(value) : (textOrNull(value)?.slice(0, 253) ?? []),
    )[0];
  const pod = first('k8s.pod.name', 'pod_name');
  if (pod === undefined)
    return { name: nameOf(WRITER_ATTRIBUTES.flatMap((name) => first(name) ?? [])), origin: () => ({}) };

  const namespace = first('k8s.namespace.name', 'namespace_name', 'pod_namespace');
  const container = first('k8s.container.name', 'container_name') ?? null;
  const described = (kind: 'label' | 'annotation'): Record<string, string> => {
    const prefix = new RegExp(`^k8s\\.pod\\.${kind}s?\\.`);
    const given = Object.entries(fields).filter(([name]) => prefix.test(name));
    const nested = [added[`${kind}s`], added[`pod_${kind}s`]].find(isJsonObject) ?? {};
    const pairs = [...Object.entries(nested), ...given];
    return Object.fromEntries(
      pairs.map(([name, value]) => [name.replace(prefix, ''), textOrNull(value) ?? '']),
    );
  };
  return {
    name: nameOf([
      first('k8s.pod.uid', 'pod_id', 'pod_uid') ?? `${namespace ?? ''}/${pod}`,
      container ?? '',
      first('k8s.container.restart_count') ?? '0',
    ]),
    origin: (naming) => {
      const labels = { 'job-name': first('k8s.job.name') ?? '', ...described('label') };
      const metadata = { name: pod, namespace, labels, annotations: described('annotation') };
      return originOf({ metadata }, container, naming);
    },
  };
}

/** It becomes part of ids, which have a limit on their length. */
function nameOf(parts: string[]): string {
  const name = parts.join(':') || 'unnamed';
  return name.length <= MOST_NAME_CHARS && /^[\w.:/-]+$/.test(name) ? name : digestOf(name, 32);
}

function fieldsOf(attributes: Attributes, depth: number): JsonObject {
  return Object.fromEntries(attributes.map(({ key, value }) => [key, valueOf(value, depth)]));
}

function valueOf(anyValue: unknown, depth: number): Json {
  if (!isJsonObject(anyValue) || depth > MOST_DEPTH) return null;
  const { stringValue, bytesValue, intValue, doubleValue, boolValue, arrayValue, kvlistValue } = anyValue;
  const text: unknown =
    stringValue ?? (typeof bytesValue === 'string' ? Buffer.from(bytesValue, 'base64') : bytesValue);
  if (typeof text === 'string') return text;
  if (text instanceof Uint8Array) return Buffer.from(text).toString();
  if (intValue !== undefined || doubleValue !== undefined) return Number(intValue ?? doubleValue);
  const values = (holder: Json | undefined): Json[] | null =>
    isJsonObject(holder) ? (Array.isArray(holder.values) ? holder.values : []) : null;
  const pairs = values(kvlistValue)
    ?.filter(isJsonObject)
    .map(({ key, value }) => ({ key: textOrNull(key) ?? '', value }));
  if (pairs !== undefined) return fieldsOf(pairs, depth + 1);
  return (
    values(arrayValue)?.map((each) => valueOf(each, depth + 1)) ??
    (typeof boolValue === 'boolean' ? boolValue : null)
  );
}

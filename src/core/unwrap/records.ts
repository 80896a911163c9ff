import type { PodIdentity } from '../model/events.js';
import { isJsonObject, type Json, type JsonObject, textOrNull, tryParseJson } from '../model/json.js';
import type { Line } from '../model/lines.js';
import { asTag } from '../model/names.js';
import type { Pod } from '../model/pods.js';
import { meaningOf, type Role } from './record-fields.js';
import { nanosIn, timeOf } from './record-times.js';

/** A line, and what its wrappings say of it. */
export interface LogRecord extends Line {
  pod?: Pod | undefined;
  /** Tells the programs in one file apart, where they are no pods. */
  writer?: string | undefined;
  /** `stdout` or `stderr`, where a container runtime or a collector wrote the record. */
  output?: string | undefined;
  /** The line goes on in the next record of this output. */
  isPart?: boolean | undefined;
  /** Orders the records that share a time. */
  sequence?: number | undefined;
  /** It is a further line of the record before it, and stays behind it when records are put in order. */
  follows?: boolean | undefined;
}

interface Fields {
  values: Partial<Record<Role, Json>>;
  ranks: Partial<Record<Role, number>>;
  times: Json[];
  labels: Record<string, string>;
  annotations: Record<string, string>;
  /** It has words in a field that is not read. */
  saysMore: boolean;
}

const MOST_DEPTH = 8;
const MOST_NAME_CHARS = 253;
/** A runtime cuts at 16 KiB, and a character that it cut may have grown into replacement characters. */
const MOST_PART_BYTES = 16 * 1024 + 16;
const DOCKER_KEYS = ['log', 'stream', 'time', 'attrs'];
/** The key under which one layer of an export hands a record to the next. */
const OWN_KEY = 'stagewatch.record';
const OWN_START = `{"${OWN_KEY}":`;

const IN_PODS = /\/([a-z0-9-]+)_([a-z0-9.-]+)_[0-9a-f-]{32,36}\/([a-z0-9-]+)\/\d+\.log$/;
const IN_CONTAINERS = /(?:\/|\.containers\.)([a-z0-9.-]+)_([a-z0-9-]+)_([a-z0-9-]+)-[0-9a-f]{12,64}\.log$/;

/** The pod that a path in the kubelet's layout names. CloudWatch writes such a path with dots. */
export function podInPath(path: string): PodIdentity | undefined {
  const inPods = IN_PODS.exec(path);
  const [, name, namespace = null, container = null] =
    inPods === null ? (IN_CONTAINERS.exec(path) ?? []) : [path, inPods[2], inPods[1], inPods[3]];
  return name === undefined ? undefined : { namespace, name, container };
}

/** Cutting a field or a record out by hand leaves a comma behind. */
export function jsonObjectIn(text: string): JsonObject | null {
  if (!text.startsWith('{') || !/\},?$/.test(text.trimEnd().slice(-2))) return null;
  const value = tryParseJson(text) ?? tryParseJson(text.trimEnd().replace(/(?:, ?)?(\}{1,8}),?$/, '$1'));
  return isJsonObject(value) ? value : null;
}

/** The record that a logger, a collector or a log store wrote as this object. Null if it has no message. */
export function recordOf(object: JsonObject): LogRecord | null {
  const fields = fieldsOf(object);
  const { values } = fields;
  const output = ['stdout', 'stderr'].find((name) => name === (values.output ?? values.iostream));
  const isRuntimes = output !== undefined && typeof object.log === 'string';
  const message = isRuntimes ? object.log : values.text;
  if (typeof message !== 'string') return null;
  const [pod, trace] = [podOf(fields), isRuntimes ? null : textOrNull(values.trace)];
  if (message.trim() === '' && trace === null && fields.saysMore && !isRuntimes && pod === undefined)
    return null;

  const stamp = finestTime(isRuntimes && timeOf(object.time) !== null ? object.time : values.time, fields);
  return {
    text: trace === null ? message.replace(/\r?\n$/, '') : `${message}\n${trace}`,
    time: timeOf(stamp),
    // Google's severity says only which output the line came from.
    level:
      isRuntimes || 'logName' in object ? undefined : textOrNull(values.level)?.slice(0, 20).toLowerCase(),
    tag: asTag(textOrNull(values.tag)),
    pod,
    output: isRuntimes || pod !== undefined ? (output ?? 'stdout') : undefined,
    isPart:
      values.part === undefined ? isRuntimes && isDockersPart(object, message) : isCriPart(fields, message),
    sequence: values.sequence === undefined ? nanosIn(stamp) : Number(values.sequence) || 0,
  };
}

/** The pod that an object's fields name, whether or not it has a message. */
export function podIn(object: JsonObject): Pod | undefined {
  return podOf(fieldsOf(object));
}

/** What tells a record's writer from others, where it is no pod. */
export function writerIn(object: JsonObject): string[] {
  const { host, service, container, path } = fieldsOf(object).values;
  return [host, service, container, path].flatMap((value) => nameIn(value) ?? []);
}

/** A record as one line of JSON, which `fromOwnLine` reads back. */
export function ownLine(record: LogRecord): string {
  return `${OWN_START}${JSON.stringify(record)}}\n`;
}

/** Anyone can write such a line, so each field is checked. */
export function fromOwnLine(text: string): LogRecord | null {
  const record = text.startsWith(OWN_START) ? jsonObjectIn(text)?.[OWN_KEY] : null;
  if (!isJsonObject(record) || typeof record.text !== 'string') return null;
  const pod = isJsonObject(record.pod) ? record.pod : {};
  const name = nameIn(pod.name);
  const pairs = (value: Json | undefined): Record<string, string> | undefined =>
    isJsonObject(value) ? (value as Record<string, string>) : undefined;
  return {
    text: record.text,
    time: timeOf(record.time),
    level: nameIn(record.level),
    tag: asTag(nameIn(record.tag)),
    pod:
      name === undefined
        ? undefined
        : {
            name,
            namespace: nameIn(pod.namespace) ?? null,
            container: nameIn(pod.container) ?? null,
            node: nameIn(pod.node),
            labels: pairs(pod.labels),
            annotations: pairs(pod.annotations),
          },
    writer: nameIn(record.writer),
    output: record.output === 'stderr' ? 'stderr' : 'stdout',
    isPart: record.isPart === true,
    sequence: typeof record.sequence === 'number' ? record.sequence : undefined,
    follows: record.follows === true || undefined,
  };
}

function fieldsOf(object: JsonObject): Fields {
  const fields: Fields = { values: {}, ranks: {}, times: [], labels: {}, annotations: {}, saysMore: false };
  collect(fields, object, '', 0);
  return fields;
}

function collect(fields: Fields, object: JsonObject, start: string, depth: number): void {
  for (const key in object) {
    const value = plain(key, object[key] ?? null);
    if (isJsonObject(value)) {
      if (depth < MOST_DEPTH) collect(fields, value, `${start}${key}.`, depth + 1);
      continue;
    }
    if (value === null) continue;
    const { role, rank = 0, pair } = meaningOf(start + key) ?? {};
    if (pair !== undefined && typeof value === 'string') fields[pair[0]][pair[1]] = value;
    if (role === undefined) fields.saysMore ||= depth === 0 && textOrNull(value) !== null;
    if (role === undefined || (role === 'text' && typeof value !== 'string')) continue;
    if (role === 'time') fields.times.push(value);
    if (rank >= (fields.ranks[role] ?? Infinity) || (role === 'time' && timeOf(value) === null)) continue;
    fields.ranks[role] = rank;
    fields.values[role] = value;
  }
}

/**
 * Datadog writes tags as `name:value`, journald writes a message with control codes as its bytes, and Elasticsearch's
 * `fields` puts each value in a list.
 */
function plain(key: string, value: Json): Json {
  if ((key === 'tags' || key === 'ddtags') && !isJsonObject(value)) {
    const tags = [value].flat().flatMap((each) => textOrNull(each)?.split(',') ?? []);
    return Object.fromEntries(tags.map((tag) => [tag.split(':', 1).join(), tag.slice(tag.indexOf(':') + 1)]));
  }
  if (!Array.isArray(value)) return value;
  if (key === 'MESSAGE' && value.every((byte) => typeof byte === 'number'))
    return Buffer.from(value).toString();
  return value.length === 1 && typeof value[0] !== 'object' ? (value[0] ?? null) : null;
}

/** A store cuts a time to the millisecond, and the collector's own field beside it has the rest. */
function finestTime(chosen: Json | undefined, { times }: Fields): Json | undefined {
  const time = times.length > 1 ? timeOf(chosen) : null;
  if (time === null || !Number.isInteger(time)) return chosen;
  return times.find((other) => (timeOf(other) ?? 0) > time && (timeOf(other) ?? 0) < time + 1) ?? chosen;
}

/** A collector that has joined a line's parts leaves the first one's mark on it. The OpenTelemetry Collector always joins them. */
function isCriPart({ values }: Fields, message: string): boolean {
  return (
    values.part === 'P' && values.iostream === undefined && Buffer.byteLength(message) <= MOST_PART_BYTES
  );
}

/** Docker keeps a line's newline to show where it ends. Collectors drop it, and add fields of their own. */
function isDockersPart(object: JsonObject, log: string): boolean {
  return !log.endsWith('\n') && Object.keys(object).every((key) => DOCKER_KEYS.includes(key));
}

function podOf({ values, labels, annotations }: Fields): Pod | undefined {
  const path = textOrNull(values.path);
  const inPath = path !== null && path.length < 1000 ? podInPath(path) : undefined;
  const name = nameIn(values.pod) ?? inPath?.name;
  if (name === undefined) return undefined;
  const job = nameIn(values.job);
  return {
    name,
    namespace: nameIn(values.namespace) ?? inPath?.namespace ?? null,
    container: nameIn(values.container) ?? inPath?.container ?? null,
    uid: nameIn(values.uid),
    restarts: nameIn(values.restarts),
    node: nameIn(values.node),
    labels: job === undefined ? labels : { 'job-name': job, ...labels },
    annotations,
  };
}

function nameIn(value: Json | undefined): string | undefined {
  return typeof value === 'number' ? String(value) : textOrNull(value)?.slice(0, MOST_NAME_CHARS);
}

import { isJsonObject, type Json, type JsonObject, textOrNull } from '../../../core/model/json.js';
import type { PushedStream } from '../../../core/model/lines.js';
import { asTag } from '../../../core/model/names.js';
import { originOfPod, type Pod, type PodNaming, streamName } from '../../../core/model/pods.js';
import { maskSecrets } from '../../../core/parse/secrets.js';
import { attributesOf, bodyText, valueOf } from '../../../core/unwrap/otlp.js';
import { podIn } from '../../../core/unwrap/records.js';
import { decodeRequest } from './wire.js';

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
    const shared = attributesOf(resource?.attributes);
    for (const record of scopeLogs.flatMap(({ logRecords }) => logRecords)) {
      const content = valueOf(record.body);
      const fields = { ...shared, ...attributesOf(record.attributes) };
      // Fluent Bit and Vector may send their whole record as the body.
      const pod = podIn({
        kubernetes: isJsonObject(content) ? (content.kubernetes ?? null) : null,
        ...fields,
      });
      const name = streamName(writerOf(pod, fields));
      const stream = streams.get(name) ?? { name, origin: pod ? originOfPod(pod, naming) : {}, records: [] };
      streams.set(name, stream);
      stream.records.push({
        text: bodyText(content),
        nanos: record.timeUnixNano || record.observedTimeUnixNano,
        level: record.severityText?.slice(0, 20).toLowerCase() || undefined,
        tag: TAG_ATTRIBUTES.map((name) => asTag(maskSecrets(textOrNull(fields[name]) ?? ''))).find(Boolean),
      });
    }
  }
  return [...streams.values()];
}

function writerOf(pod: Pod | undefined, fields: JsonObject): string[] {
  const asText = (value: Json | undefined): string | string[] =>
    typeof value === 'number' ? String(value) : (textOrNull(value)?.slice(0, 253) ?? []);
  if (pod === undefined) return WRITER_ATTRIBUTES.flatMap((name) => asText(fields[name]));
  return [pod.uid ?? `${pod.namespace ?? ''}/${pod.name}`, pod.container ?? '', pod.restarts ?? '0'];
}

import protobuf from 'protobufjs';
import * as z from 'zod';
import { messageOf, StagewatchError } from '../../../core/model/errors.js';

// The part of OTLP's ExportLogsServiceRequest that is read, in both of its encodings.

const SCHEMA = `
  syntax = "proto3";
  message Request { repeated ResourceLogs resource_logs = 1; }
  message ResourceLogs { Resource resource = 1; repeated ScopeLogs scope_logs = 2; }
  message Resource { repeated KeyValue attributes = 1; }
  message ScopeLogs { repeated LogRecord log_records = 2; }
  message LogRecord {
    fixed64 time_unix_nano = 1; string severity_text = 3; AnyValue body = 5;
    repeated KeyValue attributes = 6; fixed64 observed_time_unix_nano = 11;
  }
  message KeyValue { string key = 1; AnyValue value = 2; }
  message AnyValue {
    oneof value {
      bytes string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4;
      Values array_value = 5; KeyValues kvlist_value = 6; bytes bytes_value = 7;
    }
  }
  message Values { repeated AnyValue values = 1; }
  message KeyValues { repeated KeyValue values = 1; }
  message Status { string message = 2; }
`;

const { root } = protobuf.parse(SCHEMA);
const [REQUEST, STATUS] = [root.lookupType('Request'), root.lookupType('Status')];

const MOST_NANOS = 2 ** 64;
const digits = z.string().regex(/^\d{1,20}$/);
const nanos = z
  .union([digits, z.number().min(0).max(MOST_NANOS)], 'expected nanoseconds since 1970')
  .nullish()
  .transform((value) => BigInt(typeof value === 'number' ? Math.round(value) : (value ?? 0)));

function list<Item extends z.ZodType>(item: Item): z.ZodType<z.infer<Item>[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}

const attributes = list(z.object({ key: z.string().default(''), value: z.unknown().optional() }));
const logRecord = z.object({
  timeUnixNano: nanos,
  observedTimeUnixNano: nanos,
  severityText: z.string().nullish(),
  body: z.unknown().optional(),
  attributes,
});
const request = z.object({
  resourceLogs: list(
    z.object({
      resource: z.object({ attributes }).nullish(),
      scopeLogs: list(z.object({ logRecords: list(logRecord) })),
    }),
  ),
});

export type LogsRequest = z.infer<typeof request>;

/** In protobuf, strings come as bytes, since one line that is not UTF-8 must not cost the whole request. */
export function decodeRequest(body: Buffer, encoding: 'json' | 'protobuf'): LogsRequest {
  const format = encoding === 'json' ? 'JSON' : encoding;
  const refusal = (why: string): StagewatchError =>
    new StagewatchError('bad_input', `The body is not OTLP logs in ${format}: ${why}.`);
  let decoded: unknown;
  try {
    decoded =
      encoding === 'json'
        ? JSON.parse(body.toString())
        : REQUEST.toObject(REQUEST.decode(body), { longs: String });
  } catch (error) {
    // The parser's message quotes the body, which may hold a secret.
    throw refusal(encoding === 'json' ? 'it is not JSON' : messageOf(error));
  }
  const result = request.safeParse(decoded);
  const [issue] = result.error?.issues ?? [];
  if (!result.success) throw refusal(`${issue?.path.join('.') || 'the request'}: ${issue?.message ?? ''}`);
  const others = Object.keys(decoded as object).filter((name) => name !== 'resourceLogs');
  if (result.data.resourceLogs.length === 0 && others.length > 0) throw refusal('it has no resourceLogs');
  return result.data;
}

/** A `google.rpc.Status`, which is where a collector looks for the reason of a refusal. */
export function encodeStatus(message: string): Buffer {
  return Buffer.from(STATUS.encode({ message }).finish());
}

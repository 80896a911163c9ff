import { Assembler } from 'stream-json/core/assembler.js';
import { type JsoncToken, jsoncParser } from 'stream-json/core/jsonc/parser.js';
import { groupBy } from '../../model/collections.js';
import { StagewatchError } from '../../model/errors.js';
import { isJsonObject, type Json, type JsonObject, textOrNull } from '../../model/json.js';
import { LIMITS } from '../../model/limits.js';
import type { LineGrammar } from '../../parse/entries.js';
import { flatRecordsIn } from '../otlp.js';
import { recordOf } from '../records.js';
import {
  collecting,
  type Found,
  type Layer,
  MOST_TITLE_LINES,
  RecordWriter,
  type Sample,
  stacked,
  type Unpacking,
  withinLimit,
} from './layer.js';
import { type LearnedFields, learnFields } from './learned-fields.js';

const OPENS_JSON = /^\s*(?:\[\s*(?:[[{"]|$)|\{\s*(?:"|$))/;
/** The platform's own answer about a submission has a reader of its own. */
const API_RESPONSE = [/"logs":\s*\[/, /"(?:submission_id|developer_uid|entry)":/];

/** Lists whose items each hold many records, by their path. Any other list's items are records themselves. */
const GROUPS: Record<string, (item: JsonObject) => Json[]> = {
  'resourceLogs.*': flatRecordsIn,
  'data.result.*': lokiRecordsIn,
  'streams.*': lokiRecordsIn,
};

/** Records in a JSON array, in an array under a key, or indented one after another. */
export function findJson({ lines }: Sample, unpacking: Unpacking): Found | null {
  const from = lines.slice(0, MOST_TITLE_LINES).findIndex((line) => OPENS_JSON.test(line));
  const text = from === -1 ? '' : lines.slice(from).join('\n');
  if (text === '' || API_RESPONSE.every((sign) => sign.test(text))) return null;
  const isOnOneLine = /^\{.*\},?\s*$/.test(lines[from] ?? '');
  // Of several indented answers, the first may be empty.
  const place = placeOfRecords(isOnOneLine ? (lines[from] ?? '') : text, unpacking.grammar);
  // One record on each line needs no layer, and a broken line then costs only itself.
  if (place === null || (place.path === '' && isOnOneLine)) return null;
  return {
    name: place.learned?.name ?? (place.path === 'resourceLogs.*' ? 'OTLP in JSON' : 'JSON records'),
    from,
    isUnordered: true,
    open: (inner) => stacked(records(place, unpacking), inner()),
  };
}

interface Place {
  /** Where the first record stands, such as `hits.hits.*`. The path of a record that is in no list is empty. */
  path: string;
  columns: string[];
  learned?: LearnedFields;
}

function placeOfRecords(text: string, grammar: LineGrammar): Place | null {
  const [values, tokens] = [new Assembler<Json>(), new Tokens()];
  let columns: string[] = [];
  const others: { path: string; object: JsonObject }[] = [];
  try {
    for (const token of tokens.of(text)) {
      const closed = token.name === 'endObject' || token.name === 'endArray' ? values.current : null;
      const path = pathOf(values.path);
      if (Object.hasOwn(GROUPS, path)) return { path, columns };
      columns = columnsIn(path, closed) ?? columns;
      const object = closed !== null && /(?:^|\*)$/.test(path) ? objectOf(closed, columns) : null;
      const record = object && recordOf(object);
      if (object !== null && record === null) others.push({ path, object });
      if (record !== null && (record.time !== null || record.pod !== undefined || path.length <= 1))
        return { path, columns };
      values.consume(token as Parameters<Assembler['consume']>[0]);
    }
  } catch {
    // It only looked like JSON.
  }
  for (const [path, alike] of groupBy(others, (each) => each.path)) {
    const learned = learnFields(
      alike.map(({ object }) => object),
      grammar,
    );
    if (learned !== null) return { path, columns, learned };
  }
  return null;
}

function pathOf(steps: (string | number)[]): string {
  return steps.map((step) => (typeof step === 'number' ? '*' : step)).join('.');
}

/** The answer to an SQL or ES|QL query names its columns once, before its rows. */
function columnsIn(path: string, closed: Json): string[] | null {
  if (!Array.isArray(closed) || !/(?:^|\.)(?:columns|schema|meta|fields)$/.test(path)) return null;
  return closed.map((column) => textOrNull(isJsonObject(column) ? column.name : column) ?? '');
}

/** A list is a row of the columns, or else a list of fields and values, as Logs Insights writes. */
function objectOf(item: Json, columns: string[] = []): JsonObject {
  if (!Array.isArray(item)) return isJsonObject(item) ? item : {};
  if (columns.length > 0) return Object.fromEntries(columns.map((name, at) => [name, item[at] ?? null]));
  return Object.fromEntries(
    item.filter(isJsonObject).map(({ field, value = null }) => [textOrNull(field) ?? '', value]),
  );
}

function lokiRecordsIn(item: JsonObject): Json[] {
  const { stream = null, values } = item;
  if (!Array.isArray(values)) return [item];
  return values
    .filter(Array.isArray)
    .map(([timestamp = null, line = null]: Json[]) => ({ stream, timestamp, line }));
}

function records({ path, columns, learned }: Place, { grammar, warnings }: Unpacking): Layer {
  const writer = new RecordWriter(grammar);
  const depth = path === '' ? 0 : path.split('.').length;
  const [decoder, tokens, values] = [new TextDecoder(), new Tokens(), new Assembler<Json>()];
  let [count, unreadChars, unreadObjects] = [0, 0, 0];
  const fault = (why: string): StagewatchError =>
    new StagewatchError('bad_input', `after ${count} records, ${why}. Export it again.`);

  const linesOf = (item: Json): string => {
    const record = (learned?.recordOf ?? recordOf)(objectOf(item, columns));
    count++;
    // Kept, as an unknown line. Without a time it stays behind the record before it.
    return record === null ? `${JSON.stringify(item)}\n` : writer.linesOf(withinLimit(record));
  };

  return collecting((write) => {
    const take = (text: string): void => {
      for (const token of tokens.of(text)) {
        const closes = token.name === 'endObject' || token.name === 'endArray';
        if (closes && ++unreadObjects > LIMITS.exportRecordObjects)
          throw fault(`one has over ${LIMITS.exportRecordObjects} objects and lists`);
        const isEnd = closes && values.depth === depth + 1;
        const item = isEnd && pathOf(values.path) === path ? values.current : null;
        values.consume(token as Parameters<Assembler['consume']>[0]);
        if (item === null) continue;
        for (const each of GROUPS[path]?.(objectOf(item)) ?? [item]) write(linesOf(each));
        if (depth > 0 && Array.isArray(values.current)) values.current.length = 0;
        [unreadChars, unreadObjects] = [0, 0];
      }
    };
    const push = (chunk: Buffer): void => {
      if (unreadChars > LIMITS.exportRecordBytes)
        throw fault(`one is over ${LIMITS.exportRecordBytes / 2 ** 20} MiB`);
      unreadChars += chunk.length;
      try {
        take(decoder.decode(chunk, { stream: true }));
      } catch (error) {
        if (error instanceof StagewatchError) throw error;
        throw fault(
          error instanceof RangeError
            ? `it is nested over ${LIMITS.exportDepth} deep`
            : 'it stops being JSON',
        );
      }
    };
    const end = (): void => {
      if (values.depth > 0)
        warnings.set(
          'cut',
          `ends in the middle of its JSON, after ${count} records. Export it again for the rest.`,
        );
    };
    return { push, end };
  });
}

/** The parser for JSON with comments also takes the comma that is left when records are cut out by hand. */
class Tokens {
  private readonly parse = jsoncParser({
    jsonStreaming: true,
    streamValues: false,
    streamWhitespace: false,
    streamComments: false,
    packComments: false,
    maxDepth: LIMITS.exportDepth,
  });

  /** The parser drops a whole piece that has a fault, so each piece ends with an object. */
  *of(text: string): Generator<JsoncToken> {
    for (let start = 0, end; start < text.length; start = end) {
      end = text.indexOf('}', start) + 1 || text.length;
      const parsed = this.parse(text.slice(start, end));
      if (typeof parsed === 'object' && 'values' in parsed) yield* parsed.values;
    }
  }
}

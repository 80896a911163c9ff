import { groupBy } from '../../model/collections.js';
import { isJsonObject, type Json, type JsonObject } from '../../model/json.js';
import type { LineGrammar } from '../../parse/entries.js';
import { timeIn } from '../record-times.js';
import { jsonObjectIn, type LogRecord, recordOf } from '../records.js';
import {
  type Found,
  isPipelineLine,
  lineByLine,
  MOST_SAMPLED_RECORDS,
  RecordWriter,
  type Sample,
  stacked,
  type Unpacking,
} from './layer.js';

// Reads JSON records whose message field has an unknown name, by finding the field that holds a pipeline's lines.

export interface LearnedFields {
  /** For the user, such as `JSON with its messages in payload.out`. */
  name: string;
  recordOf: (object: JsonObject) => LogRecord | null;
}

type Path = string[];

const MOST_DEPTH = 8;
const MOST_SAMPLED_FIELDS = 20_000;
const MOST_MESSAGE_CHARS = 2000;
const MOST_TIME_CHARS = 40;
const LEAST_LINES = 2;

export function learnFields(objects: JsonObject[], grammar: LineGrammar): LearnedFields | null {
  const fields = objects
    .slice(0, MOST_SAMPLED_RECORDS)
    .flatMap((object) => fieldsOf(object, []))
    .slice(0, MOST_SAMPLED_FIELDS);
  const commonest = (isWanted: (text: string) => boolean): Path | undefined => {
    const wanted = fields.filter(([, text]) => isWanted(text));
    const [most = []] = [...groupBy(wanted, ([path]) => path.join('.')).values()].sort(
      (a, b) => b.length - a.length,
    );
    return most.length < LEAST_LINES ? undefined : most[0]?.[0];
  };
  const message = commonest(
    (text) => text.length < MOST_MESSAGE_CHARS && isPipelineLine(grammar.parse(text.trimEnd())),
  );
  if (message === undefined) return null;
  const time = commonest((text) => text.length < MOST_TIME_CHARS && timeIn(text) !== null);
  return {
    name: `JSON with its messages in ${message.join('.')}`,
    recordOf: (object) => {
      const record = recordOf({ ...object, message: valueAt(object, message) });
      if (record !== null && time !== undefined) record.time ??= timeIn(textOf(valueAt(object, time)));
      return record;
    },
  };
}

/** For a file with one JSON record on each line. `knownCount` is how many lines are already read as a pipeline's. */
export function findLearnedFields(
  { lines }: Sample,
  knownCount: number,
  { grammar }: Unpacking,
): Found | null {
  if (knownCount > 0) return null;
  const objects = lines
    .slice(0, MOST_SAMPLED_RECORDS)
    .map(jsonObjectIn)
    .filter((object) => object !== null);
  const learned = learnFields(objects, grammar);
  if (learned === null) return null;
  const writer = new RecordWriter(grammar);
  const rewrite = (text: string, cut: boolean): string => {
    const object = jsonObjectIn(text);
    const record = object && learned.recordOf(object);
    return record === null ? text + (cut ? '' : '\n') : writer.linesOf(record);
  };
  return { name: learned.name, isUnordered: true, open: (inner) => stacked(lineByLine(rewrite), inner()) };
}

function fieldsOf(value: Json, path: Path): [Path, string][] {
  if (!isJsonObject(value)) return [[path, textOf(value)]];
  if (path.length === MOST_DEPTH) return [];
  return Object.entries(value).flatMap(([key, inner]) => fieldsOf(inner, [...path, key]));
}

function valueAt(object: JsonObject, path: Path): Json {
  return path.reduce<Json>((value, key) => (isJsonObject(value) ? (value[key] ?? null) : null), object);
}

function textOf(value: Json): string {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}

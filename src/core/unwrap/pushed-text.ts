import { isJsonObject, tryParseJson } from '../model/json.js';
import { type LineHandler, LineSplitter, withFewLines } from './line-splitter.js';

const PIECE_BYTES = 128 * 1024;
const LF = 0x0a;
const INSTANT =
  /^[^\n]*?(?:\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.,]\d{3}|"(?:date|time|timestamp|ts)": ?\d{10}\.\d{3})/;
/** A shipper's records; a console's API responses have none of these. */
const MESSAGE_FIELDS = ['log', 'message', 'msg'];

/** A body in pieces of whole lines. Fluent Bit and Vector send a JSON array by default, which is a line for each record. */
export function piecesOf(body: Buffer): Buffer[] {
  const records = /^\s*\[\s*\{/.test(body.toString('latin1', 0, 100))
    ? tryParseJson(body.toString())
    : undefined;
  const isShipped =
    Array.isArray(records) &&
    records.every((record) => isJsonObject(record) && MESSAGE_FIELDS.some((field) => field in record));
  const text = isShipped ? Buffer.from(records.map((record) => JSON.stringify(record)).join('\n')) : body;

  const pieces: Buffer[] = [];
  for (let start = 0; start < text.length;) {
    const end = text.indexOf(LF, start + PIECE_BYTES) + 1 || text.length;
    pieces.push(...withFewLines(text.subarray(start, end)));
    start = end;
  }
  return pieces;
}

/** The end of the text ends its last line. */
export function splitLines(text: Buffer, onLine: LineHandler): void {
  const splitter = new LineSplitter(onLine);
  splitter.push(text);
  splitter.end();
}

/** Whether its first line has a time to the millisecond, so that the same bytes again are a retry. */
export function startsWithInstant(body: Buffer): boolean {
  return INSTANT.test(body.toString('latin1', 0, 4096));
}

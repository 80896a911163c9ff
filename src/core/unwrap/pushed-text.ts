import { fromJsonLogger } from './envelopes.js';
import { type LineHandler, LineSplitter, withFewLines } from './line-splitter.js';

const PIECE_BYTES = 128 * 1024;
const LF = 0x0a;
const INSTANT =
  /^[^\n]*?(?:\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.,]\d{3}|"(?:date|time|timestamp|ts)": ?\d{10}\.\d{3})/;

/** A text in pieces of whole lines. */
export function piecesOf(text: Buffer): Buffer[] {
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
  const text = body.toString('utf8', 0, body.indexOf(LF) + 1 || PIECE_BYTES);
  return INSTANT.test(text.slice(0, 4096)) || (fromJsonLogger({ text, time: null }).time ?? 0) % 1000 !== 0;
}

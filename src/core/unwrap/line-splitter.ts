import { LIMITS } from '../model/limits.js';
import { CUT_WINDOW, cutBetweenSecrets } from '../parse/secrets.js';
import { RuntimeCuts } from './runtime-cuts.js';

const LF = 0x0a;
const CR = 0x0d;
const SLICE_BYTES = 4096;

/** A megabyte of very short lines would be a gigabyte of events. */
export const MOST_LINES_AT_ONCE = 8192;

export type LineHandler = (text: string, cut: boolean) => void;

/**
 * Splits bytes on LF and only then decodes, so that a chunk may end inside a character and a lone CR stays
 * in its line. A line that is too long is handed over in pieces, which do not depend on the chunks.
 */
export class LineSplitter {
  private pending: Buffer[] = [];
  private pendingLength = 0;
  private readonly cuts = new RuntimeCuts();

  constructor(private readonly onLine: LineHandler) {}

  /** Bytes that wait for the end of their line. */
  get held(): number {
    return this.pendingLength;
  }

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(LF); end !== -1; end = chunk.indexOf(LF, start)) {
      if (this.pendingLength === 0 && end - start <= LIMITS.lineBytes) {
        this.onLine(this.cuts.decode(chunk, start, end), false);
      } else {
        this.hold(chunk.subarray(start, end));
        this.release();
      }
      start = end + 1;
    }
    if (start < chunk.length) this.hold(chunk.subarray(start));
  }

  /** Hands over a last line that has no newline. */
  end(): void {
    if (this.pendingLength > 0) this.release();
  }

  private hold(bytes: Buffer): void {
    this.pending.push(bytes);
    this.pendingLength += bytes.length;
    if (this.pendingLength <= LIMITS.lineBytes) return;

    let rest = Buffer.concat(this.pending);
    while (rest.length > LIMITS.lineBytes) {
      const at = cutOffset(rest);
      this.onLine(rest.toString('utf8', 0, at), true);
      rest = rest.subarray(at);
    }
    this.pending = [rest];
    this.pendingLength = rest.length;
  }

  private release(): void {
    const text = this.cuts.decode(Buffer.concat(this.pending), 0, this.pendingLength);
    this.pending = [];
    this.pendingLength = 0;
    this.onLine(text, false);
  }
}

/** Cuts bytes into pieces with few enough lines to be read at once. */
export function* withFewLines(bytes: Buffer): Generator<Buffer> {
  let [start, lines] = [0, 0];
  for (
    let end = -1;
    bytes.length - start > 2 * MOST_LINES_AT_ONCE && (end = bytes.indexOf(LF, end + 1)) !== -1;
  ) {
    if (++lines % MOST_LINES_AT_ONCE === 0) yield bytes.subarray(start, (start = end + 1));
  }
  if (start < bytes.length) yield bytes.subarray(start);
}

/** Cuts bytes into slices that take about a millisecond to read. */
export function* slicesOf(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start < bytes.length; start += SLICE_BYTES)
    yield bytes.subarray(start, start + SLICE_BYTES);
}

/** Between two frames of a bar if possible, and otherwise between two characters and outside any secret. */
function cutOffset(bytes: Buffer): number {
  const redraw = bytes.lastIndexOf(CR, LIMITS.lineBytes);
  if (redraw > LIMITS.lineBytes / 2) return redraw;
  // As Latin-1, so that offsets in the text are offsets in the bytes.
  const from = LIMITS.lineBytes - CUT_WINDOW;
  const latest = from + cutBetweenSecrets(bytes.toString('latin1', from, LIMITS.lineBytes));
  let at = latest;
  while (at > latest - 3 && ((bytes[at] ?? 0) & 0xc0) === 0x80) at--;
  return at;
}

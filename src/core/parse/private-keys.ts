import type { Line } from '../model/lines.js';
import { MASK } from './secrets.js';

/** A private key that has begun and not ended. */
export interface OpenKey {
  /** How many more lines may pass without one of the key's. Other threads may print in between. */
  linesLeft: number;
  /** How much text stood before and after the key's latest full line, such as a logger's prefix. */
  margins: [before: number, after: number] | null;
}

const MOST_LINES_BETWEEN = 30;
const MARKER = /-----(BEGIN|END) [A-Z ]{0,20}PRIVATE KEY/g;
const BASE64 = /^[A-Za-z0-9+/]+=*$/;
/** A full line has capitals, unlike a digest or most paths. */
const FULL_LINE = /(?<![A-Za-z0-9+/])(?=[a-z0-9+/]{0,39}[A-Z])[A-Za-z0-9+/]{40,}=*/g;
const PADDED_LAST_LINE = /(?<![\w+/])[A-Za-z0-9+/]{2,}={1,2}(?=["']?\s*(?:$|-----END))/;

/** Masks the lines of a private key in one log. By itself, none of those lines shows what it is. */
export class PrivateKeyMask {
  constructor(public open?: OpenKey | undefined) {}

  mask(line: Line): Line {
    if (this.open === undefined && !line.text.includes('PRIVATE KEY')) return line;
    const secrets: string[] = [];
    const without = (text: string, parts: string[]): string =>
      parts.reduce((rest, part) => rest.replaceAll(part, MASK), text);
    const rows = line.text.split('\n').map((row) => {
      const parts = this.partsIn(row);
      for (const part of parts) secrets.push(part, part.replaceAll('/', '\\/'));
      return without(row, parts);
    });
    return { ...line, text: rows.join('\n'), original: line.original && without(line.original, secrets) };
  }

  private partsIn(row: string): string[] {
    const parts = this.open === undefined ? [] : keyPartsIn(row.trimEnd(), this.open);
    const marker = [...row.matchAll(MARKER)].at(-1)?.[1];
    if (marker === 'BEGIN') this.open = { linesLeft: MOST_LINES_BETWEEN, margins: null };
    else if (marker === 'END' || this.open?.linesLeft === 0) this.open = undefined;
    return parts;
  }
}

function keyPartsIn(row: string, key: OpenKey): string[] {
  const full = [...row.matchAll(FULL_LINE)];
  const last = full.at(-1);
  if (last !== undefined) {
    key.linesLeft = MOST_LINES_BETWEEN;
    key.margins = [last.index, row.length - last.index - last[0].length];
    return full.map(([part]) => part);
  }
  key.linesLeft--;
  if (key.margins === null) return [];
  // A key's last line is short, and is known by standing where the full ones stood.
  const inPlace = row.slice(key.margins[0], row.length - key.margins[1]);
  const isWholeWord = !BASE64.test(row.charAt(key.margins[0] - 1));
  const part = isWholeWord && BASE64.test(inPlace) ? inPlace : PADDED_LAST_LINE.exec(row)?.[0];
  return part === undefined ? [] : [part];
}

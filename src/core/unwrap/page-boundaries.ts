// A page opens with its title and this field, and ends with a status change or the last line of its footer.
const [FIRST_FIELD, STATUS, FOOTER] = ['developer_uid: ', ' status is now ', 'ChatMessage '];

const PAGE_START = `\n${FIRST_FIELD}`;
const AROUND_BYTES = 600;
/** The last line of a page, and perhaps the title of the next. */
const PAGE_END = new RegExp(
  String.raw`(?:\n\S+${STATUS}[^\n]*|\n${FOOTER}\d+\r?)(?=\n|$)()\s*(?:\n[\w.-]+\s*)?$`,
  'd',
);
const HEADER_START = new RegExp(String.raw`^${PAGE_START}[^\n]*\s*\nsubmission_id: \w`);
/** The last line of a page, and then the title or the first field of the next. */
const GLUED = [
  new RegExp(String.raw`^(.{1,500}?[^\s\ufeff])\ufeff?(${FIRST_FIELD}\S+\s*)$`),
  new RegExp(String.raw`^(\S+${STATUS}.{1,200}(?:action|models)|${FOOTER}\d)\ufeff?([a-z0-9]+-[\w.-]+\s*)$`),
];

/** A page has no final newline, so `cat` joins its last line to the next page's first. Null for any other line. */
export function partGluedPages(text: string): string[] | null {
  if (text.startsWith('\ufeff')) return [text.replace(/^\ufeff+/, '')];
  if (!text.startsWith(FOOTER) && !text.startsWith(STATUS, text.indexOf(' '))) return null;
  const [match] = GLUED.map((pattern) => pattern.exec(text)).filter((each) => each !== null);
  return match?.slice(1) ?? null;
}

/**
 * The part of a chunk that holds only whole pages. Each page is a separate stream, so another thread can read
 * this part without changing the result.
 */
export function wholePagesIn(chunk: Buffer): [start: number, end: number] | null {
  const firstBoundary = (at: number, next: (at: number) => number): number | null => {
    for (; at > 0; at = next(at)) {
      const boundary = boundaryBefore(chunk, at);
      if (boundary !== null) return boundary;
    }
    return null;
  };
  const start = firstBoundary(chunk.indexOf(PAGE_START, 1), (at) => chunk.indexOf(PAGE_START, at + 1));
  const end = firstBoundary(chunk.lastIndexOf(PAGE_START), (at) => chunk.lastIndexOf(PAGE_START, at - 1));
  return start !== null && end !== null && start < end ? [start, end] : null;
}

/** The offset of the last page's header. Null if there is none after the first byte. */
export function lastPageStartIn(bytes: Buffer): number | null {
  const at = bytes.lastIndexOf(PAGE_START);
  return at > 0 ? at : null;
}

function boundaryBefore(chunk: Buffer, header: number): number | null {
  // As Latin-1, so that offsets in the text are offsets in the bytes.
  if (!HEADER_START.test(chunk.toString('latin1', header, header + AROUND_BYTES))) return null;
  const from = Math.max(0, header - AROUND_BYTES);
  const lineEnd = PAGE_END.exec(chunk.toString('latin1', from, header))?.indices?.[1]?.[0];
  return lineEnd === undefined ? null : from + lineEnd + 1;
}

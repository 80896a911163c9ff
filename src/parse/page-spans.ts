const PAGE_START = '\ndeveloper_uid: ';
const AROUND_BYTES = 600;
/** The last line of a page, and perhaps the title of the next. */
const PAGE_END = /(?:\n\S+ status is now [^\n]*|\nChatMessage \d+\r?)(?=\n|$)()\s*(?:\n[\w.-]+\s*)?$/d;
const HEADER_START = /^\ndeveloper_uid: [^\n]*\s*\nsubmission_id: \w/;

/**
 * A stretch of a chunk that is whole pages and nothing else. Pages are streams of their own, so it can be read
 * apart from the text around it, and neither reading changes.
 */
export function wholePagesIn(chunk: Buffer): [start: number, end: number] | null {
  let [start, end]: (number | null)[] = [null, null];
  for (
    let at = chunk.indexOf(PAGE_START);
    at !== -1 && start === null;
    at = chunk.indexOf(PAGE_START, at + 1)
  ) {
    start = boundaryBefore(chunk, at);
  }
  for (
    let at = chunk.lastIndexOf(PAGE_START);
    at > 0 && end === null;
    at = chunk.lastIndexOf(PAGE_START, at - 1)
  ) {
    end = boundaryBefore(chunk, at);
  }
  return start != null && end != null && start < end ? [start, end] : null;
}

function boundaryBefore(chunk: Buffer, header: number): number | null {
  // As Latin-1, so that offsets in the text are offsets in the bytes.
  if (!HEADER_START.test(chunk.toString('latin1', header, header + AROUND_BYTES))) return null;
  const from = Math.max(0, header - AROUND_BYTES);
  const lineEnd = PAGE_END.exec(chunk.toString('latin1', from, header))?.indices?.[1]?.[0];
  return lineEnd === undefined ? null : from + lineEnd + 1;
}

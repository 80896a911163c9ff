import type { LogEvent } from '../core/model/events.js';
import { lastPageStartIn } from '../core/unwrap/page-boundaries.js';
import { printableJson } from '../runtime/printable.js';

const CHUNK_BYTES = 32 * 1024;
const NOT_PLAIN = /[^ !#-[\]-~]/;
const MOST_BYTES_PER_CHAR = 3;
/** The first bytes of the control characters that JSON leaves as they are. */
const UPPER_CONTROLS = [0x7f, 0xc2];

let scratch = Buffer.allocUnsafeSlow(8 * CHUNK_BYTES);

/**
 * Events as JSON lines. `JSON.stringify` would take a quarter of the time of `parse`, so shared fields are quoted once.
 * Each line is encoded alone, because one character beyond Latin-1 makes V8 widen the whole joined string.
 */
export function eventLines(events: LogEvent[]): Buffer {
  let length = 0;
  let before: LogEvent | undefined;
  let [context, isStreamPlain] = ['', true];
  for (const event of events) {
    if (before === undefined || !sharesContext(event, before)) {
      context = contextOf(event);
      isStreamPlain = !NOT_PLAIN.test(event.stream);
    }
    before = event;

    const { kind, message, data, time } = event;
    // An id is its stream and a position, and a position never needs escaping.
    const id = isStreamPlain ? `"${event.id}"` : quoted(event.id);
    const line = `{"id":${id},"kind":"${kind}","message":${quoted(message)},"data":${JSON.stringify(data)},"time":${time === null ? 'null' : `"${time}"`},${context}}\n`;
    const room = length + MOST_BYTES_PER_CHAR * line.length;
    if (room > scratch.length) scratch = Buffer.concat([scratch], length + room);
    length += scratch.write(line, length);
  }
  const lines = scratch.subarray(0, length);
  const mayControl = UPPER_CONTROLS.some((byte) => lines.includes(byte));
  return mayControl ? Buffer.from(printableJson(lines.toString())) : Buffer.from(lines);
}

function quoted(text: string | null): string {
  return text === null ? 'null' : NOT_PLAIN.test(text) ? JSON.stringify(text) : `"${text}"`;
}

function contextOf(event: LogEvent): string {
  const { time_source, submission, stage, job, level, stream, pod, tag, original, cut, after } = event;
  const always = `"time_source":${quoted(time_source)},"submission":${quoted(submission)},"stage":${quoted(stage)},"job":${quoted(job)},"level":${quoted(level)},"stream":${quoted(stream)}`;
  if ((pod ?? tag ?? original ?? cut ?? after) === undefined) return always;
  return `${always},${JSON.stringify({ pod, tag, original, cut, after }).slice(1, -1)}`;
}

function sharesContext(a: LogEvent, b: LogEvent): boolean {
  return (
    a.stage === b.stage &&
    a.job === b.job &&
    a.submission === b.submission &&
    a.stream === b.stream &&
    a.time_source === b.time_source &&
    a.level === b.level &&
    a.pod === b.pod &&
    a.tag === b.tag &&
    a.original === b.original &&
    a.cut === b.cut &&
    a.after === b.after
  );
}

/**
 * Cuts input into small chunks, so that events are printed before the garbage collector has to move them.
 * A printed event cannot be corrected, so chunks end where saved pages end. Either thread then prints a page alike.
 */
export function* smallChunks(bytes: Buffer): Generator<Buffer> {
  for (let rest = bytes; rest.length > 0;) {
    const length = rest.length > CHUNK_BYTES ? lastPageStartIn(rest.subarray(0, CHUNK_BYTES)) : null;
    yield rest.subarray(0, length ?? CHUNK_BYTES);
    rest = rest.subarray(length ?? CHUNK_BYTES);
  }
}

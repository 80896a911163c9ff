import type { LogEvent } from '../model/events.js';
import { printableJson } from './terminal/text.js';

const PLAIN_ASCII = /^[ !#-[\]-~]*$/;
const MORSEL_BYTES = 32 * 1024;
const ASCII = /^[ -~]*$/;

/**
 * Events as JSON lines. `JSON.stringify` would be a third of all that `parse` does, so what neighbouring events
 * share is encoded once, and lines of ASCII are kept apart from the others, which would widen them all.
 */
export function eventLines(events: LogEvent[]): Buffer {
  const encoded: Buffer[] = [];
  let ascii = '';
  let before: LogEvent | undefined;
  let [context, isContextAscii] = ['', true];

  for (const event of events) {
    if (before === undefined || !sharesContext(event, before)) {
      const { time, time_source, submission, stage, job, level, stream, pod, tag, original, cut } = event;
      context = JSON.stringify({
        time,
        time_source,
        submission,
        stage,
        job,
        level,
        stream,
        pod,
        tag,
        original,
        cut,
      }).slice(1, -1);
      // An id is its stream and a position, which is plain.
      isContextAscii = ASCII.test(context) && PLAIN_ASCII.test(stream);
    }
    before = event;

    const { id, kind, message } = event;
    const data = JSON.stringify(event.data);
    if (isContextAscii && PLAIN_ASCII.test(message) && ASCII.test(data)) {
      ascii += `{"id":"${id}","kind":"${kind}","message":"${message}","data":${data},${context}}\n`;
    } else {
      const line = `{"id":${JSON.stringify(id)},"kind":"${kind}","message":${JSON.stringify(message)},"data":${data},${context}}\n`;
      encoded.push(Buffer.from(ascii, 'latin1'), Buffer.from(printableJson(line)));
      ascii = '';
    }
  }
  return Buffer.concat([...encoded, Buffer.from(ascii, 'latin1')]);
}

function sharesContext(a: LogEvent, b: LogEvent): boolean {
  return (
    a.time === b.time &&
    a.stage === b.stage &&
    a.job === b.job &&
    a.submission === b.submission &&
    a.stream === b.stream &&
    a.time_source === b.time_source &&
    a.level === b.level &&
    a.pod === b.pod &&
    a.tag === b.tag &&
    a.original === b.original &&
    a.cut === b.cut
  );
}

/** Input in pieces so small that their events are printed before the collector has to move them. */
export function* morsels(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start < bytes.length; start += MORSEL_BYTES)
    yield bytes.subarray(start, start + MORSEL_BYTES);
}

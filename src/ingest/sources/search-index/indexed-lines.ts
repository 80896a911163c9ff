import { crc32 } from 'node:zlib';
import { groupBy } from '../../../core/model/collections.js';
import type { JsonObject } from '../../../core/model/json.js';
import type { Line, Origin } from '../../../core/model/lines.js';
import { originOfPod, streamName } from '../../../core/model/pods.js';
import { padded } from '../../../core/parse/placer.js';
import { maskSecrets } from '../../../core/parse/secrets.js';
import type { Engine } from '../../../core/read/stream-reader.js';
import { Envelopes } from '../../../core/unwrap/envelopes.js';
import { RecordWriter } from '../../../core/unwrap/exports/layer.js';
import { type LogRecord, recordOf, writerIn } from '../../../core/unwrap/records.js';

export const INDEXED = 'index:';

export interface IndexedDocument {
  /** The time that the index sorts it by. */
  ms: number;
  /** Grows as its shard takes documents. */
  arrival: number;
  source: JsonObject;
}

export interface IndexedLine {
  line: Line;
  ms: number;
  /** It depends on the document alone, and not on the period that was asked for. So reading it again changes nothing. */
  position: string;
  /** Tells it from the other lines of its millisecond, even once more of them have arrived. */
  fingerprint: string;
}

/** The lines of one container, or of one file on a host. */
export interface IndexedStream {
  name: string;
  origin: Origin;
  lines: IndexedLine[];
}

type Placed = LogRecord & { time: number; ms: number; arrival: number; stream: string };

/** A page's lines by their writers, each in the order that they were written. */
export function streamsIn(
  page: IndexedDocument[],
  engine: Engine,
): { streams: IndexedStream[]; withoutMessage: IndexedDocument[] } {
  const [records, withoutMessage]: [Placed[], IndexedDocument[]] = [[], []];
  for (const document of page) {
    const { ms, arrival, source } = document;
    const record = recordOf(source);
    if (record === null) {
      withoutMessage.push(document);
      continue;
    }
    const { pod } = record;
    const writer = pod
      ? [pod.uid ?? `${pod.namespace ?? ''}/${pod.name}`, pod.container ?? '']
      : writerIn(source);
    // A time that disagrees with the index is a field of the program's own, perhaps in its local zone.
    const time = record.time !== null && Math.abs(record.time - ms) < 1 ? record.time : ms;
    records.push({ ...record, time, ms, arrival, stream: INDEXED + streamName(writer) });
  }
  records.sort((a, b) => a.time - b.time || (a.sequence ?? 0) - (b.sequence ?? 0) || a.arrival - b.arrival);
  const streams = [...groupBy(records, ({ stream }) => stream)].map(([name, own]) => {
    const pod = own[0]?.pod;
    return { name, origin: pod ? originOfPod(pod, engine.naming) : {}, lines: linesOf(own, engine) };
  });
  return { streams, withoutMessage };
}

function linesOf(records: Placed[], { grammar }: Engine): IndexedLine[] {
  const [writer, envelopes] = [new RecordWriter(grammar), new Envelopes(grammar)];
  const lines: IndexedLine[] = [];
  const copies = new Map<string, number>();
  let [instant, ordinal, ms, fingerprint] = ['', 0, 0, ''];
  const add = (line: Line, part: number): void => {
    const position = `${instant}.${padded(ordinal++, 5)}.${crc32(maskSecrets(line.text)).toString(36)}`;
    lines.push({ line, ms, position, fingerprint: `${fingerprint}.${part}` });
  };

  for (const record of records) {
    const { text, time, sequence } = record;
    const own = `${padded(Math.round(time * 1000), 16)}.${padded(sequence ?? 0, 12)}`;
    if (own !== instant) {
      [instant, ordinal] = [own, 0];
      copies.clear();
    }
    const copy = copies.get(text) ?? 0;
    copies.set(text, copy + 1);
    // A retried bulk request stores a line twice. Only an offset or a fine time shows that it was not printed twice.
    if (copy > 0 && (sequence !== undefined || !Number.isInteger(time))) continue;
    [ms, fingerprint] = [record.ms, crc32(`${own} ${copy} ${maskSecrets(text)}`).toString(36)];
    // The message may have several lines, a runtime's wrapping, or only a part of a line.
    for (const [part, wrapped] of writer
      .linesOf({ ...record, pod: undefined })
      .trimEnd()
      .split('\n')
      .entries()) {
      const line = envelopes.unwrap(wrapped, false);
      if (line !== null) add(line, part);
    }
  }
  for (const [part, line] of envelopes.end().entries()) add({ ...line, cut: true }, -1 - part);
  return lines;
}

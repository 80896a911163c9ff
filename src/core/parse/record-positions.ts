import { crc32 } from 'node:zlib';
import type { Line, PushedStream } from '../model/lines.js';
import { splitLines } from '../unwrap/pushed-text.js';
import { padded } from './placer.js';
import { maskSecrets } from './secrets.js';

/** When a stream of records was last pushed to, how many lines it has had, and its latest exact positions. */
export type RecordCursor = { at: number; count: number; recent: string[] };

const MOST_RECENT = 300;

export type NumberedRecord = PushedStream['records'][number] & { ordinal: number };

/** Sorts a request's records by time, if all have one, and numbers those that share a time. */
export function numbered(records: PushedStream['records']): NumberedRecord[] {
  const counts = new Map<bigint, number>();
  const isTimed = records.every(({ nanos }) => nanos > 0n);
  return (isTimed ? records.toSorted((a, b) => Number(a.nanos - b.nanos)) : records).map((record) => {
    const ordinal = counts.get(record.nanos) ?? 0;
    counts.set(record.nanos, ordinal + 1);
    return { ...record, ordinal };
  });
}

/** Whether receiving these records again must be a retry. One line repeated within a millisecond may really be new. */
export function areDistinctive(records: PushedStream['records']): boolean {
  const [first] = records;
  return records.some(
    ({ nanos, text }) => isExact(nanos) || (nanos > 0n && (nanos !== first?.nanos || text !== first.text)),
  );
}

function isExact(nanos: bigint): boolean {
  return nanos % 1_000_000n !== 0n;
}

/**
 * Gives pushed records positions that sort as their times do. A time to the nanosecond, as a container runtime gives it,
 * and the text identify a line however a collector batches it. With a coarser time, equal lines are told apart by a count.
 */
export function placeRecords(
  records: NumberedRecord[],
  cursor: RecordCursor | undefined,
  now: number,
  onLine: (line: Line, position: string) => void,
): RecordCursor {
  let count = cursor?.count ?? 0;
  const recent = new Set(cursor?.recent);
  for (const { text: whole, nanos, ordinal, level, tag } of records) {
    const digits = String(nanos || BigInt(now) * 1_000_000n).padStart(19, '0');
    const stamp = `${digits.slice(0, -9)}.${digits.slice(-9)}`;
    const time = nanos === 0n ? null : Number(nanos / 1000n) / 1000;
    let part = 0;
    // A secret's name may stand on the line before it.
    splitLines(Buffer.from(maskSecrets(whole) || '\n'), (text, cut) => {
      const within = isExact(nanos)
        ? `${padded(ordinal, 6)}.${padded(part++, 4)}.${crc32(text).toString(36)}`
        : padded(count, 12);
      const position = `${stamp}.${within}`;
      if (recent.has(position)) return;
      if (isExact(nanos)) recent.add(position);
      count++;
      onLine({ text, time, level, tag, cut }, position);
    });
  }
  return { at: now, count, recent: [...recent].slice(-MOST_RECENT) };
}

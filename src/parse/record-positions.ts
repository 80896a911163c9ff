import { crc32 } from 'node:zlib';
import type { Line } from '../model/lines.js';
import type { PushedStream } from '../model/source.js';
import { splitLines } from './pushed-text.js';

/** When a stream of records was last pushed to, how many lines it has had, and its latest exact positions. */
export type RecordCursor = { at: number; count: number; recent: string[] };

const MOST_RECENT = 300;

/**
 * Gives pushed records positions that sort as their times do. A time to the nanosecond, as a container runtime gives it,
 * and the text identify a line however a collector batches it. With a coarser time, equal lines are told apart by a count.
 */
export function placeRecords(
  records: PushedStream['records'],
  cursor: RecordCursor | undefined,
  now: number,
  onLine: (line: Line, position: string) => void,
): RecordCursor {
  let count = cursor?.count ?? 0;
  const recent = new Set(cursor?.recent);
  const ordinals = new Map<bigint, number>();
  for (const { text: whole, nanos, level, tag } of records) {
    const digits = String(nanos || BigInt(now) * 1_000_000n).padStart(19, '0');
    const stamp = `${digits.slice(0, -9)}.${digits.slice(-9)}`;
    const time = nanos === 0n ? null : Number(nanos / 1000n) / 1000;
    splitLines(Buffer.from(whole || '\n'), (text, cut) => {
      const ordinal = ordinals.get(nanos) ?? 0;
      ordinals.set(nanos, ordinal + 1);
      const isExact = nanos % 1_000_000n !== 0n;
      const position = isExact
        ? `${stamp}.${String(ordinal).padStart(6, '0')}.${crc32(text).toString(36)}`
        : `${stamp}.${String(count).padStart(12, '0')}`;
      if (isExact && recent.has(position)) return;
      if (isExact) recent.add(position);
      count++;
      onLine({ text, time, level, tag, cut }, position);
    });
  }
  return { at: now, count, recent: [...recent].slice(-MOST_RECENT) };
}

import { crc32 } from 'node:zlib';
import { LIMITS } from '../model/limits.js';
import type { PlacedLine, PushedRecord } from '../model/lines.js';
import { splitLines } from '../unwrap/pushed-text.js';
import { padded } from './placer.js';
import { joinMasked, maskSecrets } from './secrets.js';

/** When a stream of records was last pushed to, how many lines it has had, and its latest exact positions. */
export type RecordCursor = {
  at: number;
  count: number;
  recent: string[];
  /** By output, the start of a line whose last part is still to come. */
  parts?: Record<string, string>;
};

const MOST_RECENT = 300;

export type NumberedRecord = PushedRecord & { ordinal: number };

/** Sorts a request's records by time, if all have one, and numbers those that share a time. */
export function numbered(records: PushedRecord[]): NumberedRecord[] {
  const counts = new Map<bigint, number>();
  const isTimed = records.every(({ nanos }) => nanos > 0n);
  return (isTimed ? records.toSorted((a, b) => Number(a.nanos - b.nanos)) : records).map((record) => {
    const ordinal = counts.get(record.nanos) ?? 0;
    counts.set(record.nanos, ordinal + 1);
    return { ...record, ordinal };
  });
}

/** Whether receiving these records again must be a retry. One line repeated within a millisecond may really be new. */
export function areDistinctive(records: PushedRecord[]): boolean {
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
): { lines: PlacedLine[]; cursor: RecordCursor } {
  let count = cursor?.count ?? 0;
  const recent = new Set(cursor?.recent);
  const [lines, parts]: [PlacedLine[], Map<string, string>] = [
    [],
    new Map(Object.entries(cursor?.parts ?? {})),
  ];
  for (const { text: own, nanos, ordinal, level, tag, output = '', isPart } of records) {
    const start = parts.get(output);
    const whole = start === undefined ? own : joinMasked(start, own);
    parts.delete(output);
    if (isPart === true && whole.length < LIMITS.lineBytes) {
      parts.set(output, maskSecrets(whole));
      continue;
    }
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
      lines.push({ line: { text, time, level, tag, cut }, position });
    });
  }
  return {
    lines,
    cursor: { at: now, count, recent: [...recent].slice(-MOST_RECENT), parts: Object.fromEntries(parts) },
  };
}

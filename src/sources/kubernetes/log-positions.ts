import type { Line } from '../../model/lines.js';
import { parseTimestamp } from '../../model/time.js';

/** How far a container's log has been read. Positions sort as their lines' times do. */
export type LogCursor = { last: string; newest: string } | null;

export interface PlacedLine {
  line: Line;
  position: string;
}

export interface LogSink {
  onLine(placed: PlacedLine): void;
  /** The last line that we had is no longer served, so others after it may be gone too. */
  onGap(after: string): void;
}

const STAMPED = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)(?: |$)/;
/** Stdout's and stderr's timestamps cross by far less than this. */
const OVERLAP_S = 2;
const RECENT_STAMPS = 256;
const MOST_UNCONFIRMED = 100_000;

/** Where to ask from, so that the last line read is served again. The API takes whole seconds only. */
export function sinceTimeOf(cursor: LogCursor): string | undefined {
  return cursor === null
    ? undefined
    : new Date((Number.parseInt(cursor.last, 10) - OVERLAP_S) * 1000).toISOString().replace('.000', '');
}

export function timeOfPosition(position: string): number {
  const [seconds, nanos] = position.split('.');
  return Number(seconds) * 1000 + Number(nanos) / 1e6;
}

/**
 * Reads one response of the kubelet. A line's position is its timestamp and its ordinal within that timestamp.
 * Timestamps can step backwards, but the order of the log never changes: so all that comes up to the last line
 * read is a repeat, and all that comes after it is new.
 */
export class LogResponse {
  /** Text without a timestamp, which is the kubelet's own complaint and not the pod's output. */
  complaint: string | null = null;
  private readonly ordinals = new Map<string, number>();
  /** Lines that are repeats if the last line read still turns up. Null once that is decided. */
  private unconfirmed: PlacedLine[] | null;
  private continued: string | null = null;

  constructor(
    public cursor: LogCursor,
    private readonly sink: LogSink,
  ) {
    this.unconfirmed = cursor === null ? null : [];
  }

  push(text: string, cut: boolean): void {
    const match = this.continued === null ? STAMPED.exec(text) : null;
    const stamp = this.continued ?? (match === null ? null : stampOf(match));
    if (stamp === null) {
      if (text.trim() !== '') this.complaint = text.slice(0, 400);
      return;
    }
    this.continued = cut ? stamp : null;
    const position = `${stamp}.${String(this.nextOrdinal(stamp)).padStart(6, '0')}`;
    this.take({
      line: { text: text.slice(match?.[0].length ?? 0), time: timeOfPosition(position), cut },
      position,
    });
  }

  /** The response was whole. */
  end(): void {
    if (this.unconfirmed !== null && this.complaint === null) this.concludeGap(this.unconfirmed);
  }

  private take(placed: PlacedLine): void {
    const { unconfirmed, cursor } = this;
    if (unconfirmed === null || cursor === null) this.deliver(placed);
    else if (placed.position === cursor.last) this.unconfirmed = null;
    else if (placed.position > cursor.newest) this.concludeGap([...unconfirmed, placed]);
    else if (unconfirmed.push(placed) > 2 * MOST_UNCONFIRMED) unconfirmed.splice(0, MOST_UNCONFIRMED);
  }

  private concludeGap(newLines: PlacedLine[]): void {
    this.unconfirmed = null;
    if (this.cursor !== null) this.sink.onGap(this.cursor.newest);
    for (const placed of newLines) this.deliver(placed);
  }

  private deliver(placed: PlacedLine): void {
    const { position } = placed;
    this.cursor = {
      last: position,
      newest: this.cursor !== null && this.cursor.newest > position ? this.cursor.newest : position,
    };
    this.sink.onLine(placed);
  }

  private nextOrdinal(stamp: string): number {
    const ordinal = this.ordinals.get(stamp) ?? 0;
    this.ordinals.delete(stamp);
    this.ordinals.set(stamp, ordinal + 1);
    if (this.ordinals.size > 2 * RECENT_STAMPS) {
      for (const old of [...this.ordinals.keys()].slice(0, RECENT_STAMPS)) this.ordinals.delete(old);
    }
    return ordinal;
  }
}

function stampOf([, clock = '', fraction = '', zone = '']: RegExpExecArray): string | null {
  const ms = parseTimestamp(clock + zone);
  return ms === null ? null : `${String(ms / 1000).padStart(10, '0')}.${fraction.padEnd(9, '0')}`;
}

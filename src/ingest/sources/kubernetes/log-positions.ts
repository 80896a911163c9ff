import type { Line } from '../../../core/model/lines.js';
import { parseTimestamp } from '../../../core/model/time.js';
import { LineSplitter } from '../../../core/unwrap/line-splitter.js';

/** How far a container's log has been read. Positions sort as their lines' times do. */
export type LogCursor = { last: string; newest: string } | null;

export interface PlacedLine {
  line: Line;
  position: string;
}

/** What a response has brought since it was last asked. */
export interface News {
  /** The last line that we had is no longer served, so others after it may be gone too. */
  startsWithGap: boolean;
  lines: PlacedLine[];
}

const STAMPED = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)(?: |$)/;
/** Stdout's and stderr's timestamps cross by far less than this. */
const OVERLAP_S = 5;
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

export function stampOfPosition(position: string): string {
  return position.slice(0, position.lastIndexOf('.'));
}

/** The timestamp that a served line starts with, in the form that positions do. */
export function stampOfLine(text: string): string | null {
  const match = STAMPED.exec(text);
  return match === null ? null : stampOf(match);
}

export function movedTo(cursor: LogCursor, position: string): LogCursor {
  return { last: position, newest: cursor !== null && cursor.newest > position ? cursor.newest : position };
}

/**
 * Reads one response of the kubelet. A line's position is its timestamp and its ordinal within that timestamp.
 * Timestamps can step backwards, but the order of the log never changes: so all that comes up to the last line
 * read is a repeat, and all that comes after it is new.
 */
export class LogResponse {
  /**
   * Text at the end that has no timestamp, which is the kubelet's own complaint and not the pod's output.
   * At the start, such text is the rest of a long line that began before the time asked for.
   */
  complaint: string | null = null;
  private readonly splitter = new LineSplitter((text, cut) => this.place(text, cut));
  private readonly ordinals = new Map<string, number>();
  private news: News = { startsWithGap: false, lines: [] };
  /** Lines that are repeats if the last line read still turns up. Null once that is decided. */
  private unconfirmed: PlacedLine[] | null;
  private continued: string | null = null;

  constructor(private readonly cursor: LogCursor) {
    this.unconfirmed = cursor === null ? null : [];
  }

  /** All that was read before is behind it. */
  get hasCaughtUp(): boolean {
    return this.unconfirmed === null;
  }

  push(chunk: Buffer): News {
    this.splitter.push(chunk);
    return this.takeNews();
  }

  /** A line without its newline counts only if it `isLast` in its log. Otherwise it is read again when whole. */
  end(isLast: boolean): News {
    this.splitter.end();
    const news = this.takeNews();
    return isLast ? news : { startsWithGap: false, lines: [] };
  }

  /** A whole response that has not caught up was either cut short or of a new, empty file. */
  get isEmpty(): boolean {
    return this.ordinals.size === 0;
  }

  private takeNews(): News {
    const { news } = this;
    this.news = { startsWithGap: false, lines: [] };
    return news;
  }

  private place(text: string, cut: boolean): void {
    const match = this.continued === null ? STAMPED.exec(text) : null;
    const stamp = this.continued ?? (match === null ? null : stampOf(match));
    if (stamp === null) {
      if (text.trim() !== '') this.complaint = text.slice(0, 400);
      return;
    }
    this.complaint = null;
    this.continued = cut ? stamp : null;
    const position = `${stamp}.${String(this.nextOrdinal(stamp)).padStart(6, '0')}`;
    this.sift({
      line: { text: text.slice(match?.[0].length ?? 0), time: timeOfPosition(position), cut },
      position,
    });
  }

  private sift(placed: PlacedLine): void {
    const { unconfirmed, cursor } = this;
    if (unconfirmed === null || cursor === null) this.news.lines.push(placed);
    else if (placed.position === cursor.last) this.unconfirmed = null;
    else if (placed.position > cursor.newest) {
      this.unconfirmed = null;
      this.news = { startsWithGap: true, lines: [...unconfirmed, placed] };
    } else if (unconfirmed.push(placed) > 2 * MOST_UNCONFIRMED) unconfirmed.splice(0, MOST_UNCONFIRMED);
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

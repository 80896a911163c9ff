import { crc32 } from 'node:zlib';
import { digestOf } from '../model/digest.js';
import { type JsonObject, textOrNull } from '../model/json.js';
import type { Entry, Place } from '../model/lines.js';
import { submissionKey } from '../model/names.js';
import { isBarDrawing } from './entries.js';
import { continuesHeader, headerFields, joinedIfPlain, opensHeader } from './header-rules.js';

export interface PlacerState {
  /** Entries held back until it is known which stream they start. */
  held: Entry[];
  /** The header among them, so far. */
  header: JsonObject | null;
  stream: string | null;
  isPage: boolean;
  ordinal: number;
  /** Progress frames and the console's own text differ between copies of a page, so they are counted apart from its lines. */
  frames: number;
  furniture: number;
  checksum: number;
  /** The page's footer has begun. */
  hasFooter?: boolean;
  /** In a rotated log: how many files came before this one, and the stream that the last of them ended in. */
  earlier?: { files: number; stream: string };
}

const NO_LINES_YET = { isPage: false, ordinal: 0, frames: 0, furniture: 0, checksum: 0 };
const MOST_HELD = 200;
const MOST_HELD_CHARS = 64 * 1024;
const LONG_FIELD_CHARS = 4096;
const MOST_HEADER_CHARS = 2 * 1024 * 1024;
const ONE_WORD = /^[\w.-]{1,300}$/;

/**
 * Gives a file's entries ids that do not depend on the file's name, encoding or length.
 *
 * A page is a stream of its own, named after its submission, and its lines are counted from its header.
 * Other text is named by a hash of its start, up to the first line that sets it apart from other logs; each
 * position also carries a checksum of all text so far, so logs that part ways later never share an id.
 * Each file of a rotated log is named by its own start, as it would be if it were read alone.
 */
export class Placer {
  constructor(
    private readonly onPlaced: (entry: Entry, place: Place) => void,
    private readonly salt: string,
    readonly state: PlacerState = { held: [], header: null, stream: null, ...NO_LINES_YET },
  ) {}

  push(entry: Entry): void {
    const { state } = this;
    const fields = headerFields(entry);
    if (state.header !== null) {
      if (fields !== null && continuesHeader(state.header, fields) && this.headerHasRoomFor(entry)) {
        Object.assign(state.header, fields);
        state.held.push(entry);
        return;
      }
      this.closeHeader('page');
    }

    if (fields !== null && opensHeader(fields)) {
      state.header = { ...fields };
      state.held.push(entry);
    } else if (state.stream === null) {
      state.held.push(entry);
      if (isDistinctive(entry) || this.holdsTooMuch()) this.release();
    } else {
      this.release();
      if (mayBeTitle(entry)) state.held.push(entry);
      else this.place(entry);
    }
  }

  /** Starts the stream of an API response, whose entries divide differently from those of the same page. */
  pushResponseHeader(entry: Entry, fields: JsonObject): void {
    this.release();
    this.state.held.push(entry);
    this.state.header = fields;
    this.closeHeader('api');
  }

  /** Places all held entries. `name` tells a growing file from others while it has no distinctive line yet. */
  release(name: string = ''): void {
    const { state } = this;
    if (state.header !== null) this.closeHeader('page');
    if (state.held.length === 0) return;
    const startsOver = state.stream === null && this.openStream(name);
    for (const [index, entry] of state.held.splice(0).entries()) this.place(entry, startsOver && index === 0);
  }

  /** What follows is in another file of the same log. */
  nextFile(name: string): void {
    const { state } = this;
    this.release(name);
    if (state.stream === null) return;
    state.earlier = { files: (state.earlier?.files ?? 0) + 1, stream: state.stream };
    state.stream = null;
  }

  /** A gap is not a line of the file, so it does not shift later positions. Call `release` first. */
  placeGap(name: string, entry: Entry): void {
    const { stream, earlier, ordinal, isPage } = this.state;
    this.onPlaced(entry, {
      stream: stream ?? earlier?.stream ?? `file:${digest([name, this.salt], [])}`,
      position: `${padded(ordinal, isPage ? 6 : 9)}.~gap`,
    });
  }

  /** Names the stream that the held entries start. Returns true if it does not continue the previous file. */
  private openStream(name: string): boolean {
    const { state } = this;
    const { earlier, held, isPage } = state;
    if (earlier !== undefined && isPage && state.hasFooter !== true) {
      state.stream = earlier.stream;
      return false;
    }
    // Files of one log can open with the same plain line over and over, and yet be no copies of each other.
    const isOneRepeatedLine = held.every((entry) => entry.text === held[0]?.text && !isDistinctive(entry));
    const turn = earlier !== undefined && (isOneRepeatedLine || name !== '') ? [String(earlier.files)] : [];
    const stream = `file:${digest([name, this.salt, ...turn], held)}`;
    Object.assign(state, { stream, isPage: false, ordinal: 0, checksum: 0 });
    if (isPage || stream === earlier?.stream) return true;
    if (earlier !== undefined && held[0] !== undefined) held[0].after = earlier.stream;
    return false;
  }

  private holdsTooMuch(): boolean {
    return this.state.held.length >= MOST_HELD || this.heldChars() > MOST_HELD_CHARS;
  }

  private headerHasRoomFor({ text }: Entry): boolean {
    return (
      this.state.held.length < MOST_HELD &&
      (text.length < LONG_FIELD_CHARS || this.heldChars() < MOST_HEADER_CHARS)
    );
  }

  private heldChars(): number {
    return this.state.held.reduce((chars, { text }) => chars + text.length, 0);
  }

  private closeHeader(form: 'page' | 'api'): void {
    const { state } = this;
    const fields = state.header ?? {};
    const id = textOrNull(fields.submission_id);
    const fieldCount = form === 'api' ? 1 : Object.keys(fields).length;
    state.header = null;
    if (id === null) {
      if (state.stream !== null || this.holdsTooMuch()) this.release();
      return;
    }

    const header = state.held.splice(-fieldCount);
    const last = state.held.at(-1);
    const title = last !== undefined && mayBeTitle(last) ? state.held.pop() : undefined;
    // Text before a new file's header does not belong to the previous file's page.
    state.hasFooter = true;
    this.release();

    const stream = `${form}:${submissionKey(id).slice(0, 250)}`;
    Object.assign(state, { stream, isPage: true, ordinal: 0, frames: 0, furniture: 0, hasFooter: false });
    if (title !== undefined) {
      const statement = { kind: 'noise', reason: 'page_title' } as const;
      this.onPlaced({ ...title, statement }, { stream, position: '000000', startsOver: true });
    }
    // A header changes between copies of a page, and each version gets its own id.
    const position = `000000.h${digest([], header)}`;
    for (const [index, entry] of joinedIfPlain(header, fields).entries())
      this.onPlaced(entry, { stream, position, startsOver: index === 0 && title === undefined });
  }

  private place(entry: Entry, startsOver: boolean = false): void {
    const { state } = this;
    const position = state.isPage ? this.pagePosition(entry) : this.filePosition(entry);
    this.onPlaced(entry, { stream: state.stream ?? '', position, startsOver });
  }

  private filePosition(entry: Entry): string {
    const { state } = this;
    state.checksum = crc32(`${entry.time ?? ''}${entry.text}`, state.checksum);
    return `${padded(++state.ordinal, 9)}.${inBase36(state.checksum)}`;
  }

  private pagePosition(entry: Entry): string {
    const { state } = this;
    if (entry.statement.kind === 'noise' && entry.statement.reason === 'page_furniture') {
      state.hasFooter = state.ordinal > 0;
      return `${state.ordinal === 0 ? '000000.m' : 'footer.'}${padded(++state.furniture, 3)}`;
    }
    if (isBarDrawing(entry)) {
      const position = `${padded(state.ordinal, 6)}.p${padded(state.frames, 5)}`;
      state.frames += entry.statement.kind === 'progress' ? entry.statement.frames.length : 1;
      return position;
    }
    state.frames = 0;
    return padded(++state.ordinal, 6);
  }
}

export function padded(count: number, width: number): string {
  return String(count).padStart(width, '0');
}

const THREE_DIGITS = 36 ** 3;

/** Converts in two parts, because V8's `toString(36)` is slow for numbers beyond 31 bits. */
function inBase36(checksum: number): string {
  const [high, low] = [Math.floor(checksum / THREE_DIGITS), (checksum % THREE_DIGITS) | 0];
  return high === 0 ? low.toString(36) : high.toString(36) + low.toString(36).padStart(3, '0');
}

function digest(salts: string[], entries: Entry[]): string {
  const texts = entries.map(({ time, text }) => `${time ?? ''}${text}`);
  return digestOf([...salts, ...texts].join('\n'), 16);
}

function mayBeTitle({ statement, text }: Entry): boolean {
  if (statement.kind === 'noise') return statement.reason === 'page_title';
  return statement.kind === 'unknown' && ONE_WORD.test(text);
}

/** Whether another log is unlikely to hold the same line: it has a time, a name or a measurement. */
function isDistinctive({ statement, time, tag, job }: Entry): boolean {
  if (time !== null || tag !== undefined || job !== null) return true;
  if (statement.kind === 'status' || statement.kind === 'request_failure') return true;
  if (statement.kind === 'stage_end') return statement.duration_s > 10;
  return 'duration_s' in statement || 'job' in statement || statement.kind === 'service_create';
}

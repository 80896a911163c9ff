import { createHash } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { textOrNull, type JsonObject } from '../model/json.js';
import type { Entry, Place } from '../model/lines.js';
import { submissionKey } from '../model/names.js';
import { isBarDrawing } from './entries.js';
import { continuesHeader, headerFields, opensHeader } from './header-rules.js';

export interface PlacerState {
  /** Entries that wait until it is known which stream they open. */
  held: Entry[];
  /** The header among them, so far. */
  header: JsonObject | null;
  stream: string | null;
  isPage: boolean;
  ordinal: number;
  /** Counts a page's frames and furniture, which differ between its copies, apart from its lines. */
  frames: number;
  furniture: number;
  checksum: number;
}

const MOST_HELD = 200;
const MOST_HELD_CHARS = 64 * 1024;
const ONE_WORD = /^[\w.-]+$/;

/**
 * Gives a file's entries ids that do not depend on the file's name, encoding or length.
 *
 * A page is a stream of its own, named after its submission, and its lines are counted from its header.
 * Other text is named by a hash of its start, up to the first line that sets it apart from other logs; each
 * position also carries a checksum of all text so far, so logs that part ways later never share an id.
 */
export class Placer {
  readonly state: PlacerState;

  constructor(
    private readonly onPlaced: (entry: Entry, place: Place) => void,
    private readonly salt: string,
    state?: PlacerState,
  ) {
    this.state = state ?? {
      held: [],
      header: null,
      stream: null,
      isPage: false,
      ordinal: 0,
      frames: 0,
      furniture: 0,
      checksum: 0,
    };
  }

  push(entry: Entry): void {
    const { state } = this;
    const fields = headerFields(entry);
    if (state.header !== null) {
      if (fields !== null && continuesHeader(state.header, fields) && state.held.length < MOST_HELD) {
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

  /** Places all that is held. A growing file that has shown nothing of its own yet is told apart by `name`. */
  release(name: string = ''): void {
    const { state } = this;
    if (state.header !== null) this.closeHeader('page');
    if (state.held.length === 0) return;
    state.stream ??= `file:${digest([name, this.salt], state.held)}`;
    for (const entry of state.held.splice(0)) this.place(entry);
  }

  private holdsTooMuch(): boolean {
    const { held } = this.state;
    return (
      held.length >= MOST_HELD || held.reduce((chars, { text }) => chars + text.length, 0) > MOST_HELD_CHARS
    );
  }

  private closeHeader(form: 'page' | 'api'): void {
    const { state } = this;
    const id = textOrNull(state.header?.submission_id);
    const fieldCount = form === 'api' ? 1 : Object.keys(state.header ?? {}).length;
    state.header = null;
    if (id === null) return;

    const header = state.held.splice(-fieldCount);
    const last = state.held.at(-1);
    const title = last !== undefined && mayBeTitle(last) ? state.held.pop() : undefined;
    this.release();

    const stream = `${form}:${submissionKey(id).slice(0, 250)}`;
    Object.assign(state, { stream, isPage: true, ordinal: 0, frames: 0, furniture: 0 });
    if (title !== undefined) {
      this.onPlaced(
        { ...title, statement: { kind: 'noise', reason: 'page_title' } },
        { stream, position: '000000', opensPage: true },
      );
    }
    // A header changes between copies, and each wording of it is evidence.
    const position = `000000.h${digest([], header)}`;
    for (const entry of header)
      this.onPlaced(entry, { stream, position, opensPage: entry === (title ?? header[0]) });
  }

  private place(entry: Entry): void {
    const { state } = this;
    const position = state.isPage ? this.pagePosition(entry) : this.filePosition(entry);
    this.onPlaced(entry, { stream: state.stream ?? '', position });
  }

  private filePosition(entry: Entry): string {
    const { state } = this;
    state.checksum = crc32(`${entry.time ?? ''}${entry.text}`, state.checksum);
    return `${padded(++state.ordinal, 9)}.${state.checksum.toString(36)}`;
  }

  private pagePosition(entry: Entry): string {
    const { state } = this;
    if (entry.statement.kind === 'noise' && entry.statement.reason === 'page_furniture') {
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

function padded(count: number, width: number): string {
  return String(count).padStart(width, '0');
}

function digest(salts: string[], entries: Entry[]): string {
  const texts = entries.map(({ time, text }) => `${time ?? ''}${text}`);
  return createHash('sha256')
    .update([...salts, ...texts].join('\n'))
    .digest('hex')
    .slice(0, 16);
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

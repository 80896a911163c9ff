import { messageOf, StagewatchError } from '../../core/model/errors.js';
import type { PodIdentity } from '../../core/model/events.js';
import type { Json } from '../../core/model/json.js';
import type { Line, Origin, PlacedLine } from '../../core/model/lines.js';
import type { Notice } from '../../core/model/statements.js';
import type { Unpacking } from '../../core/unwrap/exports/layer.js';
import type { Receipt } from '../../storage/journal.js';
import type { Supervisor } from './supervisor.js';

/** A text with an end: a file, or standard input. Its chunks are UTF-8. */
export interface Input {
  name: string;
  /** On disk; null where it is not known. */
  bytes: number | null;
  /** It is the next file of the rotated log that the input before it is part of. */
  continues?: boolean;
  /** The pod that its path names. */
  pod?: PodIdentity | undefined;
  /** Present once its export's wrapping is taken off as it is read. */
  unpacking?: Unpacking;
  read(onRawBytes: (count: number) => void): AsyncIterable<Buffer>;
}

/** Something that goes on giving lines until it is stopped. */
export interface Source {
  /** If it throws, it leaves nothing running, and is called again. */
  follow(intake: Intake, stop: AbortSignal): Promise<void>;
  readonly state: SourceState;
  readonly supervisor: Supervisor;
}

export interface SourceState {
  description: string;
  /** How many pods or files match; null until that is known, and for a pipe. */
  matched: number | null;
  /** Logs that are being read. */
  streams: number;
  /** Why it cannot look or read at present. */
  trouble: string | null;
}

/** Where sources hand in their lines. Each name is one reader, whose state is saved with the source's cursor. */
export interface Intake {
  /** The cursor that was last committed under a name. */
  cursor(name: string): Json | undefined;
  names(prefix: string): string[];
  /** For text whose events are identified by its content. `afresh` discards what was saved; `salt` sets it apart from equal text. */
  document(name: string, afresh: boolean, pod?: PodIdentity, salt?: string): DocumentFeed;
  /** For lines that come with positions of their own. */
  stream(name: string, origin?: Origin): StreamFeed;
  /** Reads and commits lines that may belong before some that were committed already. */
  addLines(
    name: string,
    origin: Origin,
    lines: PlacedLine[],
    cursor: Json,
    notes?: CommitNotes,
  ): Promise<void>;
  forget(name: string): Promise<void>;
}

export interface CommitNotes {
  receipts?: Receipt[] | undefined;
  /** Gains the keys of the submissions that the lines said something of. */
  keys?: Set<string> | undefined;
  /** The lines were written no later than this, as a file's modification time says. */
  writtenBy?: number | undefined;
}

/** A feed has taken lines that it cannot commit. Its log must be read again, with a new feed, from the last cursor. */
export class BrokenFeed extends StagewatchError {
  constructor(cause: unknown) {
    super('unavailable', messageOf(cause), { cause });
  }
}

interface Feed {
  /** Resolves once all that was pushed is in the journal together with the cursor. Waits while the disk will not take it. */
  commit(cursor: Json, notes?: CommitNotes): Promise<void>;
}

export interface DocumentFeed extends Feed {
  push(text: string, cut: boolean): void;
  /** The latest line had no newline, so the next may be the rest of it. */
  expectRest(): void;
  /** The size of a JSON document that has not ended yet. Each commit writes all of it. */
  heldChars(): number;
  /** The containers and programs that it has lines of. */
  writers(): Set<string>;
  /** The log goes on in another file. Open stages stay open. */
  nextFile(): void;
  /** Lines may be missing here. A mere suspicion is not recorded for a saved page, which nothing writes to. */
  gap(reason: string, text: string, isSuspicion: boolean): void;
  /** Returns whether there is anything to commit. */
  idle(silentMs: number): boolean;
  end(): void;
}

export interface StreamFeed extends Feed {
  push(line: Line, position: string): void;
  notice(notice: Notice, text: string, time: number | null, position: string): void;
  /** Returns whether there is anything to commit. */
  idle(silentMs: number): boolean;
  end(isClean: boolean): void;
}

import { randomUUID } from 'node:crypto';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { digestOf } from '../core/model/digest.js';
import { StagewatchError } from '../core/model/errors.js';
import type { JsonObject } from '../core/model/json.js';
import { LIMITS } from '../core/model/limits.js';
import type { PushedStream } from '../core/model/lines.js';
import { streamName } from '../core/model/pods.js';
import { DAY, MINUTE } from '../core/model/units.js';
import { counted } from '../core/model/wording.js';
import { areDistinctive, numbered, placeRecords, type RecordCursor } from '../core/parse/record-positions.js';
import { PushedRecords } from '../core/unwrap/pushed-records.js';
import { piecesOf, splitLines, startsWithInstant } from '../core/unwrap/pushed-text.js';
import { eachInSlices } from '../runtime/turns.js';
import { repeat } from '../runtime/waiting.js';
import { type IntakeContext, JournalIntake } from './intake.js';
import { unpackedBody } from './sources/pushed-body.js';
import type { StreamFeed } from './sources/source.js';

export interface PushResult {
  /** It had been stored before, and was not stored again. */
  duplicate: boolean;
}

export interface TextResult extends PushResult {
  submissions: string[];
  warnings: string[];
}

/** How much of a request one stream has taken. */
interface Progress {
  digest: string;
  pieces: number;
}

/** What tells a request that is sent again from a new one that says the same. */
interface Identity {
  digest: string;
  key: string | undefined;
  /** Without a key, whether the same bytes can only be the same lines. */
  isUnique: boolean;
}

type CommitPiece = (
  feed: Pick<StreamFeed, 'commit'>,
  cursor: JsonObject,
  keys?: Set<string>,
) => Promise<void>;

/** A stream's latest receipts are in its cursor too, since that outlives a lost journal. */
type Receipted = { receipts?: Record<string, string> };
const RECEIPTS_IN_CURSOR = 16;
const DIGEST_CHARS = 32;

const [TEXT, COLLECTED, OTLP] = ['push:', 'collected:', 'otlp:'];
const RECORDS_PER_PIECE = 2000;
const MOST_NAMED = 100;
const FIRST_TICK_MS = 1000;
const LONGEST_TICK_MS = 10 * MINUTE;
/** By now a stream's stages have been closed, and can no longer be corrected. */
const FORGET_MS = 3 * DAY;

/**
 * Takes lines that are sent to us. A push is stored in pieces, each with a receipt in the same transaction, so one that
 * is sent again goes on where it stopped. After a failure its reader is loaded from the journal again.
 */
export class Pushes {
  private readonly turns = new Map<string, Promise<unknown>>();
  private readonly streams = new Map<string, { pushedAt: number; tickAt: number }>();
  private bytesInHand = 0;
  private isStopping = false;
  private hasWarnedOfUnnamed = false;

  private readonly intake: JournalIntake;

  constructor(private readonly context: Omit<IntakeContext, 'stop'>) {
    this.intake = new JournalIntake({ ...context, stop: null });
  }

  /** A collector's records are read by container, as OTLP's are. All other lines are one text. */
  text(stream: string, body: Buffer, key: string | undefined): Promise<TextResult> {
    return this.holding(body.length, async () => {
      const [name, { grammar, naming }] = [TEXT + stream, this.context.engine];
      const { log, warnings } = await unpackedBody(body, grammar);
      const records = new PushedRecords(naming, await this.writersOf(name));
      const pieces: Buffer[] = [];
      await eachInSlices(piecesOf(log), (piece) => pieces.push(records.take(piece)));
      const streams = records.streams.map((own) => ({
        ...own,
        name: COLLECTED + streamName([stream, own.name]),
      }));
      await this.makeRoom([name, ...streams.map((own) => own.name)]);

      const isUnique = streams.length > 0 || startsWithInstant(body) || startsWithInstant(log);
      const [identity, keys] = [{ digest: digestOf(body, DIGEST_CHARS), key, isUnique }, new Set<string>()];
      // The text's receipt is what refuses a key that comes again with another body.
      const texts = pieces.filter((piece, at) => piece.length > 0 || (at === 0 && key !== undefined));
      const results = texts.length === 0 ? [] : [await this.storeText(name, identity, texts, keys)];
      for (const own of streams) results.push(await this.storeRecords(own, identity, keys));
      return { ...together(results), submissions: [...keys].slice(0, MOST_NAMED), warnings };
    });
  }

  records(given: PushedStream[], body: Buffer, key: string | undefined): Promise<PushResult> {
    return this.holding(body.length, async () => {
      const streams = given.map((own) => ({ ...own, name: OTLP + own.name }));
      if (given.some(({ name }) => name === streamName([]))) this.warnOfUnnamed();
      await this.makeRoom(streams.map(({ name }) => name));
      const [digest, results]: [string, PushResult[]] = [digestOf(body, DIGEST_CHARS), []];
      for (const own of streams)
        results.push(await this.storeRecords(own, { digest, key, isUnique: areDistinctive(own.records) }));
      return together(results);
    });
  }

  /** Lets time pass for streams that have gone quiet, so that their stages do not run for ever. */
  async run(stop: AbortSignal): Promise<void> {
    for (const name of [TEXT, COLLECTED, OTLP].flatMap((prefix) => this.intake.names(prefix))) {
      this.streams.set(name, { pushedAt: (this.intake.cursor(name) as { at: number }).at, tickAt: 0 });
    }
    const round = async (): Promise<void> => {
      for (const [name, { tickAt }] of this.streams)
        if (this.context.clock.now() >= tickAt && !stop.aborted)
          await this.inTurn(name, () => this.tick(name));
    };
    await repeat('close quiet streams', round, FIRST_TICK_MS / 2, this.context, stop);
    this.isStopping = true;
    await Promise.all(this.turns.values());
    await this.intake.compact();
  }

  private async tick(name: string): Promise<void> {
    const { intake, streams } = this;
    const [stream, cursor] = [streams.get(name), intake.cursor(name)];
    const silentMs = this.context.clock.now() - (stream?.pushedAt ?? 0);
    if (stream !== undefined && cursor !== undefined) {
      const feed = name.startsWith(TEXT)
        ? intake.document(name, false, undefined, (cursor as { salt: string }).salt)
        : intake.stream(name);
      if (feed.idle(silentMs)) await feed.commit(cursor);
      if (silentMs > MINUTE) intake.unload(name);
      stream.tickAt = this.context.clock.now() + Math.min(LONGEST_TICK_MS, Math.max(FIRST_TICK_MS, silentMs));
    }
    if (cursor === undefined || silentMs > FORGET_MS) {
      await intake.forget(name);
      streams.delete(name);
    }
    await yieldTurn();
  }

  private writersOf(name: string): Promise<Set<string>> {
    return this.inTurn(name, () => {
      const cursor = this.intake.cursor(name) as { salt: string } | undefined;
      const writers = cursor && this.intake.document(name, false, undefined, cursor.salt).writers();
      return Promise.resolve(writers ?? new Set());
    });
  }

  private warnOfUnnamed(): void {
    if (this.hasWarnedOfUnnamed) return;
    this.hasWarnedOfUnnamed = true;
    this.context.log.warn(
      {},
      'OTLP records name no pod and no service, so all their writers are read as one log. ' +
        'In Fluent Bit, set logs_body_key_attributes to true. In the Collector, add the container operator.',
    );
  }

  private storeText(
    name: string,
    identity: Identity,
    pieces: Buffer[],
    keys: Set<string>,
  ): Promise<PushResult> {
    return this.store(name, identity, pieces, () => {
      // Two streams that say the same are two logs.
      const salt =
        (this.intake.cursor(name) as { salt: string } | undefined)?.salt ??
        `${name}\n${identity.key ?? randomUUID()}\n`;
      const feed = this.intake.document(name, false, undefined, salt);
      return async (piece, isLast, commit) => {
        const lines: [text: string, cut: boolean][] = [];
        splitLines(piece, (...line) => lines.push(line));
        await eachInSlices(lines, (line) => feed.push(...line));
        if (isLast) feed.idle(0);
        return commit(feed, { salt, at: this.context.clock.now() }, keys);
      };
    });
  }

  private storeRecords(
    { name, origin, records: given }: PushedStream,
    identity: Identity,
    keys?: Set<string>,
  ): Promise<PushResult> {
    const { intake } = this;
    const records = numbered(given);
    const pieces = Array.from({ length: Math.ceil(records.length / RECORDS_PER_PIECE) }, (_, at) =>
      records.slice(at * RECORDS_PER_PIECE, (at + 1) * RECORDS_PER_PIECE),
    );
    return this.store(name, identity, pieces, () => (piece, _, commit) => {
      const before = intake.cursor(name) as RecordCursor | undefined;
      const { lines, cursor } = placeRecords(piece, before, this.context.clock.now());
      return commit({ commit: (...saved) => intake.addLines(name, origin, lines, ...saved) }, cursor, keys);
    });
  }

  private store<Piece>(
    name: string,
    { digest, key, isUnique }: Identity,
    pieces: Piece[],
    open: () => (piece: Piece, isLast: boolean, commit: CommitPiece) => Promise<void>,
  ): Promise<PushResult> {
    return this.inTurn(name, async () => {
      const id = digestOf(
        key === undefined ? `${name}\nbody\n${digest}` : `${name}\nkey\n${key}`,
        DIGEST_CHARS,
      );
      const { [id]: kept, ...others } = (this.intake.cursor(name) as Receipted | undefined)?.receipts ?? {};
      const done = JSON.parse(this.context.journal.receipt(id) ?? kept ?? 'null') as Progress | null;
      if (done !== null && done.digest !== digest) {
        throw new StagewatchError(
          'conflict',
          'This Idempotency-Key was used for another body. Give each request a key of its own.',
        );
      }
      const from = done?.pieces ?? 0;
      if (from >= pieces.length) return { duplicate: done !== null };

      const take = open();
      for (const [at, piece] of [...pieces.entries()].slice(from)) {
        const isLast = at === pieces.length - 1;
        const note =
          isLast && key === undefined && !isUnique
            ? null
            : JSON.stringify({ digest, pieces: at + 1 } satisfies Progress);
        const latest = [...Object.entries(others), ...(note === null ? [] : [[id, note] as const])].slice(
          -RECEIPTS_IN_CURSOR,
        );
        await take(piece, isLast, (feed, cursor, keys) =>
          feed.commit(
            { ...cursor, receipts: Object.fromEntries(latest) },
            { receipts: [{ id, note }], keys },
          ),
        );
        this.streams.set(name, {
          pushedAt: this.context.clock.now(),
          tickAt: this.context.clock.now() + FIRST_TICK_MS,
        });
      }
      return { duplicate: false };
    });
  }

  private async holding<Result>(bytes: number, work: () => Promise<Result>): Promise<Result> {
    if (this.bytesInHand + bytes > LIMITS.pushBytesInHand)
      throw new StagewatchError('unavailable', 'Too many pushes are being stored at once. Try again.');
    this.bytesInHand += bytes;
    return work().finally(() => (this.bytesInHand -= bytes));
  }

  /** The streams that have been quiet longest are ended. */
  private async makeRoom(names: string[]): Promise<void> {
    const added = names.filter((name) => !this.streams.has(name)).length;
    if (added === 0 || this.streams.size + added <= LIMITS.pushedStreams) return;
    if (added > LIMITS.pushedStreams)
      throw new StagewatchError(
        'too_large',
        `A request may have ${counted(LIMITS.pushedStreams, 'stream')}.`,
      );
    const quietest = [...this.streams].sort(([, a], [, b]) => a.pushedAt - b.pushedAt);
    for (const [, stream] of quietest.slice(0, this.streams.size + added - LIMITS.pushedStreams))
      stream.pushedAt = 0;
    for (const [name, { pushedAt }] of quietest)
      if (pushedAt === 0) await this.inTurn(name, () => this.tick(name));
  }

  /** One stream's pushes are read one after another. */
  private inTurn<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
    if (this.isStopping)
      return Promise.reject(new StagewatchError('unavailable', 'The service is stopping.'));
    const result = (this.turns.get(name) ?? Promise.resolve()).then(work);
    const turn: Promise<unknown> = result
      .catch(() => this.intake.unload(name))
      .then(() => this.turns.get(name) === turn && this.turns.delete(name));
    this.turns.set(name, turn);
    return result;
  }
}

function together(results: PushResult[]): PushResult {
  return { duplicate: results.length > 0 && results.every(({ duplicate }) => duplicate) };
}

import { isDeepStrictEqual } from 'node:util';
import { StagewatchError } from '../core/model/errors.js';
import type { PodIdentity } from '../core/model/events.js';
import type { Json } from '../core/model/json.js';
import type { Origin, PlacedLine } from '../core/model/lines.js';
import { type Batch, batchWith, isProvisional, joinBatches } from '../core/model/observations.js';
import { Batcher } from '../core/read/batcher.js';
import { DocumentReader, type DocumentState } from '../core/read/document-reader.js';
import { History, inOrder, type Rereading } from '../core/read/history.js';
import { PodReader, type PodState } from '../core/read/pod-reader.js';
import type { ReaderChanges } from '../core/read/state-changes.js';
import type { Engine, Reading } from '../core/read/stream-reader.js';
import type { IngestCounters } from '../health/index.js';
import type { Clock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import { eachInSlices } from '../runtime/turns.js';
import { backOffMs } from '../runtime/waiting.js';
import type { Commit, Journal } from '../storage/journal.js';
import { CheckpointWriter, cursorIn, parseCheckpoint } from './checkpoints.js';
import { ExportWatch } from './export-watch.js';
import { Histories } from './histories.js';
import type { Linker } from './linker.js';
import {
  BrokenFeed,
  type CommitNotes,
  type DocumentFeed,
  type Intake,
  type StreamFeed,
} from './sources/source.js';

interface Reader {
  save(isWhole: boolean): ReaderChanges;
  publish(): void;
}

/** A reader in memory. */
interface Loaded<Kind extends Reader = Reader> {
  name: string;
  reader: Kind;
  batcher: Batcher;
  checkpoints: CheckpointWriter;
  /** Set once the reader is ahead of what the journal can be given. */
  broken?: BrokenFeed;
}

const MOST_KEPT = 256;

export interface IntakeContext {
  engine: Engine;
  journal: Journal;
  linker: Linker;
  log: Log;
  counters: IngestCounters;
  clock: Clock;
  /** While the journal is full, a commit waits until this is aborted. Null for pushes, whose senders must hear at once. */
  stop: AbortSignal | null;
}

/** Takes sources' lines through their readers into the journal. */
export class JournalIntake implements Intake {
  /** Each push asks for a new feed, so the readers of the latest pushes are kept here. The oldest is first. */
  private readonly kept = new Map<string, Loaded>();
  /** The checkpoints that end in changes. */
  private readonly changed = new Set<string>();
  private readonly histories = new Histories();

  constructor(private readonly context: IntakeContext) {}

  cursor(name: string): Json | undefined {
    const text = this.context.journal.checkpointEnd(name);
    return text === null ? undefined : cursorIn(name, text);
  }

  names(prefix: string): string[] {
    return this.context.journal.sources(prefix);
  }

  document(name: string, afresh: boolean, pod?: PodIdentity, salt?: string): DocumentFeed {
    const kept = this.kept.get(name) as Loaded<DocumentReader> | undefined;
    const saved = afresh || kept !== undefined ? undefined : (this.saved(name) as DocumentState | undefined);
    const loaded = kept ?? this.load(name, (reading) => new DocumentReader(reading, saved, pod, salt));
    const { reader, batcher } = loaded;
    // What was there at the first look may be history. What comes after it is news, unless it is a saved page.
    let isLive = (kept ?? saved) !== undefined;
    // A push is unpacked before it comes here.
    const watch = isLive || this.context.stop === null ? null : new ExportWatch(this.context.engine.grammar);
    return {
      push: this.guarded(loaded, (text, cut) => {
        watch?.add(text);
        reader.push(text, cut);
      }),
      idle: (silentMs) => {
        reader.idle(name, silentMs);
        reader.publish();
        isLive ||= batcher.isEmpty;
        return !batcher.isEmpty;
      },
      expectRest: () => reader.expectRest(),
      writers: () => reader.writers,
      heldChars: () => reader.heldChars,
      nextFile: () => reader.nextFile(name),
      gap: (reason, text, isSuspicion) => reader.gap(name, reason, text, isSuspicion),
      end: () => reader.end(this.context.clock.now()),
      commit: (cursor, notes) => {
        reader.publish();
        isLive &&= !batcher.has('header');
        this.warnOfExport(name, watch?.format() ?? null);
        return this.commit(loaded, cursor, { ...notes, isLive });
      },
    };
  }

  stream(name: string, origin?: Origin): StreamFeed {
    const loaded = this.podReader(name, origin);
    const { reader, batcher } = loaded;
    return {
      push: this.guarded(loaded, (line, position) => reader.push(line, position)),
      notice: (notice, text, time, position) => reader.notice(notice, text, time, position),
      idle: (silentMs) => {
        reader.tick(silentMs);
        reader.publish();
        return !batcher.isEmpty;
      },
      end: (isClean) => reader.end(isClean),
      commit: (cursor, notes) => this.commit(loaded, cursor, { ...notes, isLive: true }),
    };
  }

  async addLines(
    name: string,
    origin: Origin,
    given: PlacedLine[],
    cursor: Json,
    notes?: CommitNotes,
  ): Promise<void> {
    // Without times, the order of arrival is all that is known.
    const isTimed = given.every(({ line }) => line.time !== null);
    const [held, lines] = [this.histories.take(name), isTimed ? inOrder(given) : given];
    const arrival = isTimed ? held.arrivalOf(lines) : null;
    const history = arrival === 'in_order' || arrival === 'late' ? held : new History();
    const rereading = arrival === 'late' ? history.reread(lines, this.context.engine) : null;
    const loaded =
      rereading === null
        ? this.podReader(name, origin)
        : this.load(name, (reading) => new PodReader(name, origin, reading, rereading.state));
    // After a restart there is no history, and only the reader knows how far it had got.
    const precedesHistory =
      (lines[0]?.line.time ?? Infinity) < (held.beganAfter ?? loaded.reader.state.stream.fold.lastTime ?? 0);
    if (arrival === 'too_late' || precedesHistory)
      this.context.log.warn(
        { source: name },
        'Lines came too late to be put in their place, so a stage may show twice. `stagewatch reprocess` mends that.',
      );
    if (arrival !== 'late' && lines.length > 0) {
      if (isTimed) history.append(lines, loaded.reader);
      const push = this.guarded(loaded, loaded.reader.push.bind(loaded.reader));
      await eachInSlices(lines, ({ line, position }) => push(line, position));
    }
    await this.commit(loaded, cursor, { ...notes, isLive: true }, history, rereading);
    this.histories.putBack(name, history);
  }

  async forget(name: string): Promise<void> {
    this.histories.take(name);
    this.unload(name);
    this.changed.delete(name);
    await this.commitWhenPossible(name, { batch: batchWith({}), checkpoint: { source: name, state: null } });
  }

  /** Drops a kept reader. One that has taken lines and not committed them is ahead of the journal, and must not be used again. */
  unload(name: string): void {
    this.kept.delete(name);
  }

  /** Turns the checkpoints that end in changes into snapshots, since another version may replay them differently. Nothing may be reading. */
  async compact(): Promise<void> {
    for (const name of this.changed) {
      const [state, cursor] = [this.saved(name), this.cursor(name) ?? null];
      if (state === undefined) continue;
      const { checkpoints } = this.load<Reader>(name, (reading) =>
        'channels' in state
          ? new DocumentReader(reading, state)
          : new PodReader(name, state.origin, reading, state),
      );
      await this.commitWhenPossible(name, { batch: batchWith({}), checkpoint: checkpoints.next(cursor) });
    }
  }

  private warnOfExport(source: string, format: string | null): void {
    if (format === null) return;
    this.context.log.warn(
      { source },
      `This looks like an export (${format}). \`serve\` reads only plain logs, so its timelines may be missing or wrong. ` +
        'Give it to `stagewatch ingest` instead, or upload it on the page.',
    );
  }

  private guarded<Line, About>(
    loaded: Loaded,
    push: (line: Line, about: About) => void,
  ): (line: Line, about: About) => void {
    return (line, about) => {
      try {
        push(line, about);
      } catch (error) {
        this.breakOff(loaded, error);
      }
    };
  }

  /** A push's sender gets the error itself, and its reader is unloaded. */
  private breakOff(loaded: Loaded, error: unknown): never {
    throw this.context.stop === null ? error : (loaded.broken = new BrokenFeed(error));
  }

  private podReader(name: string, origin: Origin | undefined): Loaded<PodReader> {
    const open = (given: Origin | undefined, saved: PodState | undefined): Loaded<PodReader> =>
      this.load(name, (reading) => new PodReader(name, saved?.origin ?? given ?? {}, reading, saved));
    const loaded =
      (this.kept.get(name) as Loaded<PodReader> | undefined) ??
      open(origin, this.saved(name) as PodState | undefined);
    const { state } = loaded.reader;
    // Saved steps were replayed with the labels of their time. New labels apply from here on.
    return origin === undefined || isDeepStrictEqual(origin, state.origin)
      ? loaded
      : open(origin, { ...state, origin });
  }

  private load<Kind extends Reader>(name: string, open: (reading: Reading) => Kind): Loaded<Kind> {
    const batcher = new Batcher();
    const reader = open({ ...this.context.engine, batcher });
    const loaded = { name, reader, batcher, checkpoints: new CheckpointWriter(name, reader) };
    if (this.context.stop === null) this.kept.set(name, loaded);
    if (this.kept.size > MOST_KEPT) this.unload(this.kept.keys().next().value ?? '');
    return loaded;
  }

  private saved(name: string): DocumentState | PodState | undefined {
    const text = this.context.journal.checkpoint(name);
    return text === null ? undefined : parseCheckpoint<DocumentState | PodState>(name, text).reader;
  }

  private async commit(
    loaded: Loaded,
    cursor: Json,
    { receipts, keys, isLive, writtenBy = this.context.clock.now() }: CommitNotes & { isLive: boolean },
    history: History | undefined = this.histories.peek(loaded.name),
    rereading: Rereading | null = null,
  ): Promise<void> {
    const { name, reader, batcher, checkpoints, broken } = loaded;
    if (broken !== undefined) throw broken;
    reader.publish();
    const { all, known } = rereading?.totals ?? batcher.takeTotals();
    const own = batcher.take();
    history?.note(own);
    const batch = rereading === null ? own : joinBatches([rereading.batch, own]);
    for (const observation of batch.observations) {
      if (observation.type === 'request_failure' && observation.failure.time === null)
        observation.arrived_ms = writtenBy;
    }
    const checkpoint = checkpoints.next(cursor);
    if (checkpoint.isChange === true) this.changed.add(name);
    else this.changed.delete(name);
    const commit = { batch, checkpoint, receipts, arrival: { isLive, writtenBy } };
    const stored = await this.commitWhenPossible(name, commit).catch((error: unknown) =>
      this.breakOff(loaded, error),
    );
    for (const { key, type } of stored.observations)
      if (type !== 'retracted' && type !== 'reset' && !isProvisional(key)) keys?.add(key);
    this.context.counters.count(
      name,
      rereading?.added ?? batch.events,
      { lines: all, unknown: all - known },
      this.context.clock.now(),
    );
    this.context.counters.countDoubt(name, stored.observations);
  }

  /** A batch that is never committed is read again after a restart, since its cursor was not either. */
  private async commitWhenPossible(source: string, commit: Commit): Promise<Batch> {
    const { journal, linker, log, counters, clock, stop } = this.context;
    for (let failures = 0; ; failures++) {
      try {
        const batch = await linker.link(commit.batch);
        // A push must reach the disk, because its sender is then told that the lines are safe.
        await journal.commit({ ...commit, batch, isRepeatable: stop !== null });
        if (commit.batch.events.length > 0) counters.noteJournal(null, clock.now());
        return batch;
      } catch (error) {
        if (!(error instanceof StagewatchError && (error.isRetryable || error.fault === 'damaged')))
          throw error;
        if (counters.journalTrouble(clock.now()) === null)
          log.error({ source }, `${error.message} Reading waits meanwhile.`);
        counters.noteJournal(error.message, clock.now());
        if (stop === null || stop.aborted) throw error;
        await clock.sleep(backOffMs(failures, 2000), stop);
      }
    }
  }
}

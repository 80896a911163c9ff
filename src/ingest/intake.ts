import { StagewatchError } from '../core/model/errors.js';
import type { PodIdentity } from '../core/model/events.js';
import type { Json } from '../core/model/json.js';
import type { Origin } from '../core/model/lines.js';
import { batchWith, isProvisional } from '../core/model/observations.js';
import { Batcher } from '../core/read/batcher.js';
import { DocumentReader, type DocumentState } from '../core/read/document-reader.js';
import { PodReader, type PodState } from '../core/read/pod-reader.js';
import type { Engine } from '../core/read/stream-reader.js';
import type { IngestCounters } from '../health/index.js';
import type { Clock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import { backOffMs } from '../runtime/waiting.js';
import type { Commit, Journal } from '../storage/journal.js';
import { checkpointText, parseCheckpoint, type ReaderCheckpoint } from './checkpoints.js';
import type { CommitNotes, DocumentFeed, Intake, StreamFeed } from './sources/source.js';

interface Reader {
  readonly state: unknown;
  publish(): void;
}

export interface IntakeContext {
  engine: Engine;
  journal: Journal;
  log: Log;
  counters: IngestCounters;
  clock: Clock;
  /** While the journal is full, a commit waits until this is aborted. Null for pushes, whose senders must hear at once. */
  stop: AbortSignal | null;
}

/** Takes sources' lines through their readers into the journal. */
export class JournalIntake implements Intake {
  constructor(private readonly context: IntakeContext) {}

  cursor(name: string): Json | undefined {
    return this.saved(name)?.cursor;
  }

  names(prefix: string): string[] {
    return this.context.journal.sources(prefix);
  }

  document(name: string, afresh: boolean, pod?: PodIdentity, salt?: string): DocumentFeed {
    const batcher = new Batcher();
    const saved = afresh ? undefined : this.saved<DocumentState>(name)?.reader;
    const reader = new DocumentReader({ ...this.context.engine, batcher }, saved, pod, salt);
    // What was there at the first look may be history. What comes after it is news, unless it is a saved page.
    let isLive = saved !== undefined;
    return {
      push: (text, cut) => reader.push(text, cut),
      idle: (silentMs) => {
        reader.idle(name, silentMs);
        reader.publish();
        isLive ||= batcher.isEmpty;
        return !batcher.isEmpty;
      },
      expectRest: () => reader.expectRest(),
      heldChars: () => reader.heldChars,
      nextFile: () => reader.nextFile(name),
      gap: (reason, text, isSuspicion) => reader.gap(name, reason, text, isSuspicion),
      end: () => reader.end(this.context.clock.now()),
      commit: (cursor, notes) => {
        reader.publish();
        isLive &&= !batcher.has('header');
        return this.commit(name, reader, batcher, cursor, { ...notes, isLive });
      },
    };
  }

  stream(name: string, origin?: Origin): StreamFeed {
    const batcher = new Batcher();
    const saved = this.saved<PodState>(name)?.reader;
    const reader = new PodReader(
      name,
      origin ?? saved?.origin ?? {},
      { ...this.context.engine, batcher },
      saved,
    );
    return {
      push: (line, position) => reader.push(line, position),
      notice: (notice, text, time, position) => reader.notice(notice, text, time, position),
      idle: (silentMs) => {
        reader.tick(silentMs);
        reader.publish();
        return !batcher.isEmpty;
      },
      end: (isClean) => reader.end(isClean),
      commit: (cursor, notes) => this.commit(name, reader, batcher, cursor, { ...notes, isLive: true }),
    };
  }

  forget(name: string): Promise<void> {
    return this.commitWhenPossible(name, { batch: batchWith({}), checkpoint: { source: name, state: null } });
  }

  private saved<State>(name: string): ReaderCheckpoint<State> | undefined {
    const json = this.context.journal.checkpoint(name);
    return json === null ? undefined : parseCheckpoint<State>(name, json);
  }

  private async commit(
    name: string,
    reader: Reader,
    batcher: Batcher,
    cursor: Json,
    { receipts, keys, isLive, writtenBy = this.context.clock.now() }: CommitNotes & { isLive: boolean },
  ): Promise<void> {
    reader.publish();
    const { all, known } = batcher.takeTotals();
    const batch = batcher.take();
    for (const observation of batch.observations) {
      if (observation.type === 'request_failure' && observation.failure.time === null)
        observation.arrived_ms = writtenBy;
    }
    const checkpoint = { source: name, state: checkpointText({ cursor, reader: reader.state }) };
    await this.commitWhenPossible(name, { batch, checkpoint, receipts, arrival: { isLive, writtenBy } });
    for (const { key, type } of batch.observations)
      if (type !== 'retracted' && !isProvisional(key)) keys?.add(key);
    this.context.counters.count(
      name,
      batch.events,
      { lines: all, unknown: all - known },
      this.context.clock.now(),
    );
  }

  /** A batch that is never committed is read again after a restart, since its cursor was not either. */
  private async commitWhenPossible(source: string, commit: Commit): Promise<void> {
    const { journal, log, counters, clock, stop } = this.context;
    for (let failures = 0; ; failures++) {
      try {
        // A push must reach the disk, because its sender is then told that the lines are safe.
        journal.commit({ ...commit, isRepeatable: stop !== null });
        if (commit.batch.events.length > 0) counters.noteJournal(null, clock.now());
        return;
      } catch (error) {
        if (!(error instanceof StagewatchError && error.isRetryable)) throw error;
        if (counters.journalTrouble(clock.now()) === null)
          log.error({ source }, `${error.message} Reading waits meanwhile.`);
        counters.noteJournal(error.message, clock.now());
        if (stop === null || stop.aborted) throw error;
        await clock.sleep(backOffMs(failures, 2000), stop);
      }
    }
  }
}

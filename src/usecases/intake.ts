import { StagewatchError } from '../model/errors.js';
import type { PodIdentity } from '../model/events.js';
import type { Json } from '../model/json.js';
import type { Origin } from '../model/lines.js';
import type { Batch } from '../model/sightings.js';
import type { DocumentFeed, Intake, Log, StreamFeed } from '../model/source.js';
import type { Checkpoint, Journal } from '../model/store.js';
import { Batcher } from '../read/batcher.js';
import { DocumentReader, type DocumentState } from '../read/document-reader.js';
import { PodReader, type PodState } from '../read/pod-reader.js';
import type { Engine } from '../read/stream-reader.js';
import { backOffMs, pause } from './patience.js';

interface Saved<State> {
  cursor: Json;
  reader: State;
}

interface Reader {
  readonly state: unknown;
  publish(): void;
}

export interface IntakeContext {
  engine: Engine;
  journal: Journal;
  log: Log;
  stop: AbortSignal;
  onCommit: () => void;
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

  document(name: string, afresh: boolean, pod?: PodIdentity): DocumentFeed {
    const batcher = new Batcher();
    const saved = afresh ? undefined : this.saved<DocumentState>(name)?.reader;
    const reader = new DocumentReader({ ...this.context.engine, batcher }, saved, pod);
    return {
      push: (text, cut) => reader.push(text, cut),
      idle: (silentMs) => {
        reader.idle(name, silentMs);
        reader.publish();
        return !batcher.isEmpty;
      },
      heldChars: () => reader.heldChars,
      nextFile: () => reader.nextFile(name),
      gap: (reason, text, isSuspicion) => reader.gap(name, reason, text, isSuspicion),
      end: () => reader.end(Date.now()),
      commit: (cursor) => this.commit(name, reader, batcher, cursor),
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
      commit: (cursor) => this.commit(name, reader, batcher, cursor),
    };
  }

  forget(name: string): Promise<void> {
    return this.commitPatiently(
      { events: [], corrections: [], sightings: [] },
      { source: name, state: null },
    );
  }

  private saved<State>(name: string): Saved<State> | undefined {
    const json = this.context.journal.checkpoint(name);
    return json === null ? undefined : (JSON.parse(json) as Saved<State>);
  }

  private commit(name: string, reader: Reader, batcher: Batcher, cursor: Json): Promise<void> {
    reader.publish();
    const saved: Saved<unknown> = { cursor, reader: reader.state };
    return this.commitPatiently(batcher.take(), { source: name, state: JSON.stringify(saved) });
  }

  /** A batch that is never committed is read again after a restart, since its cursor was not either. */
  private async commitPatiently(batch: Batch, checkpoint: Checkpoint): Promise<void> {
    const { journal, log, stop, onCommit } = this.context;
    for (let failures = 0; ; failures++) {
      try {
        journal.commit(batch, checkpoint);
        onCommit();
        return;
      } catch (error) {
        if (!(error instanceof StagewatchError && error.isRetryable) || stop.aborted) throw error;
        if (failures === 0)
          log.error({ source: checkpoint.source }, `${error.message} Reading waits meanwhile.`);
        await pause(backOffMs(failures, 5000), stop);
      }
    }
  }
}

// The parser and the fold as a library. It does no I/O, and loads no store and no server.
import { createGrammar } from '../grammars/index.js';
import { DEFAULT_FOLD_SETTINGS, type FoldSettings } from './core/fold/state.js';
import type { LogEvent } from './core/model/events.js';
import { isProvisional, type SubmissionRecord } from './core/model/observations.js';
import type { ParsedLine } from './core/model/statements.js';
import type { Timeline } from './core/model/timeline.js';
import type { LineGrammar } from './core/parse/entries.js';
import { linkedAmong } from './core/pods/moves.js';
import { Batcher } from './core/read/batcher.js';
import { DocumentReader } from './core/read/document-reader.js';
import { findingsOf } from './core/timeline/findings/findings.js';
import { reconcile } from './core/timeline/reconcile.js';
import {
  emptyRecord,
  groupByKey,
  hasEvidence,
  withinLimits,
  withObservations,
} from './core/timeline/submission-record.js';
import { newUnpacking, Unpacker } from './core/unwrap/exports/unpacker.js';
import { LineSplitter } from './core/unwrap/line-splitter.js';

export type { FoldSettings, LogEvent, ParsedLine, Timeline };
export type { Kind, Statement } from './core/model/statements.js';
export type { Run, Stage, Step, StressCheck, Submission } from './core/model/timeline.js';

let builtIn: LineGrammar | undefined;

function grammar(): LineGrammar {
  return (builtIn ??= createGrammar());
}

/** What one line says, and nothing of the lines around it. */
export function parseLine(line: string): ParsedLine {
  return grammar().parse(line);
}

/** Reads one log, in any chunks and in any of the wrappings that `stagewatch parse` knows. */
export class LogReader {
  private readonly batcher = new Batcher();
  private readonly submissionRecords = new Map<string, SubmissionRecord>();
  private readonly document: DocumentReader;
  private readonly unpacker: Unpacker;
  private readonly splitter = new LineSplitter((text, cut) => this.document.push(text, cut));

  /** With `isSaved`, a collector's records are put in order, and so their events come only from `end`. */
  constructor(settings: Partial<FoldSettings> = {}, { isSaved = false }: { isSaved?: boolean } = {}) {
    this.unpacker = new Unpacker(newUnpacking(grammar(), undefined, isSaved));
    this.document = new DocumentReader({
      grammar: grammar(),
      settings: { ...DEFAULT_FOLD_SETTINGS, ...settings },
      batcher: this.batcher,
    });
  }

  /** Takes UTF-8 or text, and gives the events that are complete. Their `submission` is null until a line has named it. */
  push(chunk: string | Uint8Array): LogEvent[] {
    for (const piece of this.unpacker.push(Buffer.from(chunk))) this.splitter.push(piece);
    return this.take();
  }

  /** Gives the last events. A stage that has been silent for too long by `now` counts as unfinished. */
  end(now: number = Date.now()): LogEvent[] {
    for (const piece of this.unpacker.end()) this.splitter.push(piece);
    this.splitter.end();
    this.document.end(now);
    return this.take();
  }

  /** One for each submission so far. No stage is compared with its history. */
  timelines(): Timeline[] {
    const submissionRecords = linkedAmong(this.submissionRecords).filter(
      (record) => hasEvidence(record) && !isProvisional(record.key),
    );
    return submissionRecords
      .map(reconcile)
      .map((timeline) => ({ ...timeline, findings: findingsOf(timeline) }));
  }

  private take(): LogEvent[] {
    const { events, observations } = this.batcher.take();
    this.document.publish();
    // What publishing adds to the events may still grow, and comes again when it is complete.
    for (const [key, own] of groupByKey([...observations, ...this.batcher.take().observations])) {
      this.submissionRecords.set(
        key,
        withinLimits(withObservations(this.submissionRecords.get(key) ?? emptyRecord(key), own)),
      );
    }
    return events;
  }
}

/** The events and the timelines of a whole log. */
export function readLog(
  log: string | Uint8Array,
  settings?: Partial<FoldSettings>,
): { events: LogEvent[]; timelines: Timeline[] } {
  const reader = new LogReader(settings, { isSaved: true });
  const events = [...reader.push(log), ...reader.end()];
  return { events, timelines: reader.timelines() };
}

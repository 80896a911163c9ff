import { Ledger } from '../fold/ledger.js';
import { compareText } from '../model/collections.js';
import { type Correction, type LogEvent, refOf } from '../model/events.js';
import type { PlacedLine } from '../model/lines.js';
import { type Batch, batchWith, joinBatches, type Observation } from '../model/observations.js';
import { Batcher } from './batcher.js';
import { PodReader, type PodState } from './pod-reader.js';
import type { Engine } from './stream-reader.js';

/** Some lines in order, the reader's state before them, and what they were taken to say. */
interface Span {
  state: string;
  lines: PlacedLine[];
  chars: number;
  /** What takes back each of their observations. */
  resets: Map<string, Observation>;
  /** The submission and the stage of each event, by its id. */
  owners: Map<string, Correction>;
}

/** What replaces the earlier reading of some lines. */
export interface Rereading {
  state: PodState;
  batch: Batch;
  /** The events that the earlier reading did not have. */
  added: LogEvent[];
  totals: Batcher['totals'];
}

/** What a line costs in memory besides its text. */
const LINE_CHARS = 200;

/**
 * A stream's latest lines. Lines are read as they arrive, so that nothing waits. When some arrive late, the reader goes
 * back to a state before them, and reads all since then again in order.
 */
export class History {
  private readonly spans: Span[] = [];
  /** The position of the latest line that has been dropped. */
  private floor = '';
  /** The time that the reader had got to when this history began, such as before a restart. Unset while it is empty. */
  beganAfter: number | undefined;

  get chars(): number {
    return this.spans.reduce((sum, { state, chars }) => sum + state.length + chars, 0);
  }

  /** `lines` are sorted, here and below. */
  arrivalOf([first]: PlacedLine[]): 'in_order' | 'late' | 'too_late' {
    if (first === undefined || first.position > (endOf(this.spans.at(-1)) ?? this.floor)) return 'in_order';
    return first.position > this.floor ? 'late' : 'too_late';
  }

  /** Keeps lines that `reader` is about to read. */
  append(lines: PlacedLine[], reader: PodReader): void {
    this.beganAfter ??= reader.state.stream.fold.lastTime ?? 0;
    const last = this.spans.at(-1);
    // A span grows to its state's size first, so that copying states costs no more than keeping lines.
    const span = last !== undefined && last.chars < last.state.length ? last : this.openSpan(reader);
    addTo(span, lines);
  }

  /** Notes what the latest lines gave. */
  note({ events, corrections, observations }: Batch): void {
    const span = this.spans.at(-1);
    if (span === undefined) return;
    for (const { id, stream, key } of observations)
      span.resets.set(`${key} ${id}`, { type: 'reset', id, stream, key, revision: 0 });
    for (const event of events)
      span.owners.set(event.id, { event: refOf(event), submission: event.submission, stage: event.stage });
    for (const correction of corrections) span.owners.set(correction.event[0], correction);
  }

  /** Puts late lines in their places. A line that is here already is a retry. */
  reread(late: PlacedLine[], engine: Engine): Rereading | null {
    const from = this.spans.findIndex((span) => (endOf(span) ?? '') >= (late[0]?.position ?? ''));
    const held = new Set(this.spans.slice(from).flatMap(({ lines }) => lines.map((line) => line.position)));
    let left = late.filter(({ position }) => !held.has(position));
    const [first] = this.spans.slice(from);
    if (left.length === 0 || first === undefined) return null;

    const undone = this.spans.splice(from);
    const resets = undone.flatMap((span) => [...span.resets.values()]);
    const batches = [batchWith({ observations: [...resets, ...runsBefore(first, resets, engine)] })];
    const [state, batcher] = [JSON.parse(first.state) as PodState, new Batcher()];
    const reader = new PodReader(state.stream.fold.stream, state.origin, { ...engine, batcher }, state);
    for (const old of undone) {
      const end = old === undone.at(-1) ? undefined : endOf(old);
      const own = left.filter(({ position }) => end === undefined || position <= end);
      left = left.slice(own.length);
      const lines = inOrder([...old.lines, ...own]);
      addTo(this.openSpan(reader), lines);
      for (const { line, position } of lines) reader.push(line, position);
      reader.publish();
      const batch = batcher.take();
      this.note(batch);
      batches.push(batch);
    }

    const [before, batch] = [ownersIn(undone), joinBatches(batches)];
    // The store keeps the copy of an event that it has. The earlier reading may have moved older events too.
    for (const [id, { submission, stage }] of before) {
      const owner = this.spans.findLast(({ owners }) => owners.has(id))?.owners.get(id);
      if (owner !== undefined && (submission !== owner.submission || stage !== owner.stage))
        batch.corrections.push(owner);
    }
    const added = batch.events.filter(({ id }) => !before.has(id));
    const known = added.filter(({ kind }) => kind !== 'unknown').length;
    return { state: reader.state, batch, added, totals: { all: added.length, known } };
  }

  /** Drops the oldest lines. */
  shrinkTo(chars: number): void {
    while (this.chars > chars) this.floor = endOf(this.spans.shift()) ?? this.floor;
  }

  private openSpan(reader: PodReader): Span {
    const state = JSON.stringify(reader.state);
    const span: Span = { state, lines: [], chars: 0, resets: new Map(), owners: new Map() };
    this.spans.push(span);
    return span;
  }
}

export function inOrder(lines: PlacedLine[]): PlacedLine[] {
  return lines.toSorted((a, b) => compareText(a.position, b.position));
}

function endOf(span: Span | undefined): string | undefined {
  return span?.lines.at(-1)?.position;
}

function addTo(span: Span, lines: PlacedLine[]): void {
  for (const placed of lines) {
    span.lines.push(placed);
    span.chars += placed.line.text.length + LINE_CHARS;
  }
}

function ownersIn(spans: Span[]): Map<string, Correction> {
  return new Map(spans.flatMap(({ owners }) => [...owners]));
}

/** The runs that are taken back, as they were before the span. The lines in their true order may not touch them. */
function runsBefore(span: Span, resets: Observation[], { settings }: Engine): Observation[] {
  const [{ fold }, batcher] = [(JSON.parse(span.state) as PodState).stream, new Batcher()];
  const [ledger, ids] = [new Ledger(fold, settings, batcher), new Set(resets.map(({ id }) => id))];
  for (const run of fold.runs) if (ids.has(run.id)) ledger.touch(run);
  ledger.publish();
  return batcher.take().observations;
}

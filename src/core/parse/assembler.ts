import type { CauseRow } from '../causes/table.js';
import type { LogEvent } from '../model/events.js';
import type { JsonObject } from '../model/json.js';
import { LIMITS } from '../model/limits.js';
import type { Entry, Origin, Place } from '../model/lines.js';
import type { Said, Statement } from '../model/statements.js';
import { isoTime } from '../model/time.js';
import { isBarDrawing } from './entries.js';
import { continuesHeader, headerFields, opensHeader } from './header-rules.js';
import { type Heading, headingOf, statementOfWork } from './work-output.js';
import { extendTraceback, newTraceback, type Traceback } from './tracebacks.js';

/** An event that the next line may still belong to. */
export interface OpenGroup {
  event: LogEvent;
  traceback: Traceback | null;
}

/** An entry as part of its event. */
export interface Assembled {
  event: LogEvent;
  /** What the entry adds. For a traceback, all that the event says so far. */
  statement: Statement;
  /** The event already held an earlier entry. */
  continues: boolean;
}

const UNKNOWN: Statement = { kind: 'unknown' };

/** Turns entries into events. Consecutive lines of a header, a banner, a progress bar or a traceback make one event. */
export class Assembler {
  constructor(
    private readonly origin: Origin,
    private readonly onComplete: (event: LogEvent) => void,
    public group: OpenGroup | null = null,
    private readonly ownCauses: readonly CauseRow[] = [],
    /** The line before, if it was a warning. A traceback under it may be harmless. */
    public heading: Heading | null = null,
  ) {}

  /** Call `settle` once the event's submission is filled in. */
  push(entry: Entry, place: Place): Assembled {
    const { group, heading, origin, ownCauses } = this;
    this.heading = headingOf(entry, heading);
    const added = group !== null && hasRoomFor(group.event, entry) ? extend(group, entry, ownCauses) : null;
    if (group !== null && added !== null) {
      group.event.message += `\n${entry.text}`;
      return { event: group.event, statement: added, continues: true };
    }
    this.close();

    const fields = headerFields(entry);
    const isStrayField = entry.statement.kind === 'header' && (fields === null || !opensHeader(fields));
    const statement = statementOfWork(entry, isStrayField ? UNKNOWN : entry.statement, origin, ownCauses);
    const event = this.eventOf(entry, statement, place);
    const isOfWork = event.job !== null || origin.role === 'predictor';
    if (statement.kind === 'traceback' || (statement.kind === 'exception' && isOfWork))
      this.group = { event, traceback: newTraceback(entry, statement, heading, isOfWork) };
    else if (statement.kind === 'header' || statement.kind === 'banner' || isBarDrawing(entry)) {
      this.group = { event, traceback: null };
    }
    return { event, statement, continues: false };
  }

  settle(event: LogEvent): void {
    if (this.group === null) this.onComplete(event);
    else if (event.message.length > LIMITS.groupChars) this.close();
  }

  close(): void {
    if (this.group !== null) this.onComplete(this.group.event);
    this.group = null;
  }

  private eventOf(entry: Entry, statement: Statement, { stream, position }: Place): LogEvent {
    const time = isoTime(entry.time);
    const event: LogEvent = {
      id: `${stream}:${position}`,
      kind: statement.kind,
      time,
      time_source: time === null ? null : 'observed',
      submission: null,
      stage: null,
      job: entry.job ?? this.origin.job ?? null,
      level: entry.level ?? null,
      message: entry.text,
      data: dataOf(statement),
      stream,
    };
    const tag = entry.tag ?? this.origin.submission;
    if (this.origin.pod !== undefined) event.pod = this.origin.pod;
    if (tag !== undefined) event.tag = tag;
    if (entry.original !== undefined) event.original = entry.original;
    if (entry.cut === true) event.cut = true;
    if (entry.after !== undefined) event.after = entry.after;
    return event;
  }
}

function dataOf(statement: Statement): JsonObject {
  if (statement.kind === 'progress') return barData(statement, 0);
  if (statement.kind === 'header') return { ...statement.fields };
  if (statement.kind === 'traceback') return {};
  const data: JsonObject = {};
  for (const name in statement)
    if (name !== 'kind' && (name !== 'root' || statement.kind !== 'exception'))
      data[name] = (statement as JsonObject)[name] ?? null;
  return data;
}

/** An event shows its last frame. The fold sees them all. */
function barData({ frames }: Said<'progress'>, earlierFrames: number): JsonObject {
  const { label = null, percent = null, done = null, total = null, elapsed_s = null } = frames.at(-1) ?? {};
  return { label, percent, done, total, elapsed_s, frames: earlierFrames + frames.length };
}

function hasRoomFor(event: LogEvent, entry: Entry): boolean {
  if (event.message.length + entry.text.length > LIMITS.groupChars) return false;
  return (
    (entry.job === null || entry.job === event.job) && (entry.tag === undefined || entry.tag === event.tag)
  );
}

/** Adds the entry to the group's event, and returns what it says. Null if the entry does not belong to the group. */
function extend(
  { event, traceback }: OpenGroup,
  entry: Entry,
  ownCauses: readonly CauseRow[],
): Statement | null {
  const { statement } = entry;
  if (traceback !== null) {
    if (!extendTraceback(traceback, entry, ownCauses)) return null;
    if (traceback.exception !== null) event.data = dataOf(traceback.exception);
    const isRaised = traceback.exception !== null && traceback.isHarmless !== true;
    return (isRaised ? traceback.exception : null) ?? { kind: 'traceback', part: 'frame' };
  }
  if (statement.kind === 'progress' && (event.kind === 'progress' || event.kind === 'noise')) {
    event.kind = 'progress';
    event.data = barData(statement, typeof event.data.frames === 'number' ? event.data.frames : 0);
    return statement;
  }
  if (statement.kind === 'banner' && event.kind === 'banner') {
    Object.assign(event.data, dataOf(statement));
    return statement;
  }
  const fields = event.kind === 'header' ? headerFields(entry) : null;
  if (fields === null || !continuesHeader(event.data, fields)) return null;
  for (const name in fields) event.data[name] = fields[name] ?? null;
  return statement;
}

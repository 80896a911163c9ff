import type { PodIdentity } from './events.js';
import type { JsonObject } from './json.js';
import type { Statement } from './statements.js';

/** A line as its writer printed it, with what its carrier knows. */
export interface Line {
  text: string;
  /** Epoch milliseconds. */
  time: number | null;
  level?: string | undefined;
  tag?: string | undefined;
  original?: string | undefined;
  cut?: boolean | undefined;
}

/** A line of a container. Positions sort in the order that it wrote them. */
export interface PlacedLine {
  line: Line;
  position: string;
}

/** What is known of a whole stream before its first line. */
export interface Origin {
  pod?: PodIdentity | undefined;
  /** The job that the stream is the own output of. */
  job?: string | undefined;
  /** The submission that a label or an annotation names outright. */
  submission?: string | undefined;
  metadata?: JsonObject | undefined;
  node?: string | undefined;
  /** Set where its lines are not the pipeline's or a job's. */
  role?: 'predictor' | 'sidecar' | undefined;
  /** The inference service that its pod serves, where a label or the pod's name spells it whole. */
  service?: string | undefined;
  /** Once it serves, only its errors are kept. */
  isBrief?: true | undefined;
}

/** One statement and its text. A line gives several where carriage returns or a bar's frames divide it. */
export interface Entry extends Line {
  statement: Statement;
  body: string;
  job: string | null;
  /** Only a catch-all form took it. */
  loose?: true | undefined;
  /** A blank line came before it. */
  afterBlank?: boolean;
  /** It opens a file that goes on from this stream. */
  after?: string;
}

/** An entry's place: the two halves of its event's id. Positions sort in the order of the log. */
export interface Place {
  stream: string;
  position: string;
  /** The entry does not go on from the one before: it opens a page, or another copy of the same log. */
  startsOver?: boolean;
}

/** The lines of one writer in a push, each with a time of its own. */
export interface PushedStream {
  name: string;
  origin: Origin;
  records: PushedRecord[];
}

export interface PushedRecord extends Pick<Line, 'text' | 'level' | 'tag'> {
  /** The epoch time, or 0 where the record has none. */
  nanos: bigint;
  output?: string | undefined;
  /** The line goes on in the next record of this output. */
  isPart?: boolean | undefined;
}

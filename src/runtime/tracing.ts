import type { Batch } from '../core/model/observations.js';
import type { Run, Submission } from '../core/model/timeline.js';

export type SpanAttributes = Record<string, string | number | boolean | undefined>;

export function sizeOf({ events, observations }: Batch): SpanAttributes {
  return { 'stagewatch.batch.events': events.length, 'stagewatch.batch.sightings': observations.length };
}

/** A run that will not change any more. */
export interface FinalRun {
  traceId: string;
  run: Run;
  submission: Submission;
  /** Above 0, the run and this many of its stages have been exported before. */
  fromStage: number;
}

/** None of it throws, and none of it waits for a collector but `flush` and `close`. */
export interface Tracer {
  exportRun(run: FinalRun): void;
  /** Starts a span of the service's own work, and gives the way to end it. */
  begin(name: string, attributes: SpanAttributes): (error?: unknown) => void;
  /** Calls `handle` inside a span of the request, which its argument ends. */
  serve(
    request: { method: string; route: string | undefined; headers: object },
    handle: (end: (status: number) => void) => void,
  ): void;
  flush(): Promise<void>;
  close(): Promise<void>;
}

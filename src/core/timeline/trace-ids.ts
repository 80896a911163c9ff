import { digestOf } from '../model/digest.js';
import type { Run, Timeline } from '../model/timeline.js';

// Ids come from what a thing is, so they are the same on every replay, and in documents and traces alike.

/** One for each run, in order. */
export function traceIdsOf({ submission, runs }: Timeline): string[] {
  const occurrence = (run: Run): number => runs.filter(({ kind }) => kind === run.kind).indexOf(run) + 1;
  return runs.map((run) => digestOf(`${submission.key}/run/${run.kind}/${occurrence(run)}`, 32));
}

/** `path` leads from the run to one of its parts. */
export function spanIdOf(traceId: string, ...path: (string | number)[]): string {
  return digestOf([traceId, ...path].join('/'), 16);
}

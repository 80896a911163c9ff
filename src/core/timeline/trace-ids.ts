import { digestOf } from '../model/digest.js';
import type { Run, Timeline } from '../model/timeline.js';

// Ids are hashes of the submission and the run, so they are the same on every replay, in documents and in traces.

/** One for each run, in order. */
export function traceIdsOf({ submission, runs }: Timeline): string[] {
  const occurrence = (run: Run): number => runs.filter(({ kind }) => kind === run.kind).indexOf(run) + 1;
  return runs.map((run) => digestOf(`${submission.key}/run/${run.kind}/${occurrence(run)}`, 32));
}

/** `path` leads from the run to one of its parts. */
export function spanIdOf(traceId: string, ...path: (string | number)[]): string {
  return digestOf([traceId, ...path].join('/'), 16);
}

import { createHash } from 'node:crypto';
import type { Run, Timeline } from '../model/timeline.js';

// Ids come from what a thing is, so they are the same on every replay, and in documents and traces alike.

/** One for each run, in order. */
export function traceIdsOf({ submission, runs }: Timeline): string[] {
  const occurrence = (run: Run): number => runs.filter(({ kind }) => kind === run.kind).indexOf(run) + 1;
  return runs.map((run) => digest(`${submission.key}/run/${run.kind}/${occurrence(run)}`, 32));
}

/** `path` leads from the run to one of its parts. */
export function spanIdOf(traceId: string, ...path: (string | number)[]): string {
  return digest([traceId, ...path].join('/'), 16);
}

function digest(text: string, length: number): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

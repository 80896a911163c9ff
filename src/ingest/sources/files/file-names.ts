import { resolve } from 'node:path';
import type { PodIdentity } from '../../../core/model/events.js';
import { podInPath } from '../../../core/unwrap/records.js';

/** `app.log.2.gz`, `app.log-20260302`, `app.log.2026-03-02_10`, and the kubelet's `0.log.20260302-100000.tmp`. */
const ROTATED =
  /^(.*(?:log|\.out|\.err|\.txt|\.jsonl?))(?:\.(\d{1,4})|[.-](\d{4}-?\d\d-?\d\d[\dT_:-]*))(?:\.gz|\.tmp)?$/;

/** The path that a rotated file had while it was written. Any other path is returned as it is. */
export function livePathOf(path: string): string {
  return ROTATED.exec(path)?.[1] ?? path;
}

/** Orders the files of one log by name: dates rising, then numbers falling, then the file that is written. */
export function oldestFirst(a: { path: string }, b: { path: string }): number {
  const [first, second] = [sortKeyOf(a.path), sortKeyOf(b.path)];
  return first === second ? 0 : first < second ? -1 : 1;
}

function sortKeyOf(path: string): string {
  const [, , number, date] = ROTATED.exec(path) ?? [];
  if (date !== undefined) return `a${date}`;
  return number === undefined ? 'c' : `b${99_999 - Number(number)}`;
}

/** The pod that a path in the kubelet's layout names. */
export function podOfPath(path: string): PodIdentity | undefined {
  return podInPath(resolve(livePathOf(path)));
}

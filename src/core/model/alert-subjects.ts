import type { Alert } from './alerts.js';

/** In the summary of every alert that has candidates. Elasticsearch finds stored ones by it, so it must not change. */
export const UNDECIDED = 'the log does not decide';

/** The id of the probe that an alert is about. */
export function probeOf({ subject }: Pick<Alert, 'subject'>): string | null {
  return /^probe\/(\w+)$/.exec(subject)?.[1] ?? null;
}

/** Which run of its stage an alert is about, from 1. */
export function nthOf({ subject, stage }: Pick<Alert, 'subject' | 'stage'>): number | null {
  return subject.startsWith(`${stage ?? ''}/`) ? Number(subject.split('/').at(-1)) || null : null;
}

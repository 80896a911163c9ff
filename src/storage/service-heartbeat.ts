import { batchWith } from '../core/model/observations.js';
import { SECOND } from '../core/model/units.js';
import type { Journal } from './journal.js';

// Tells a command whether a service works on its journal, and so would send the alerts that the command leaves there.

const RECEIPT = 'service/present';
export const HEARTBEAT_MS = 30 * SECOND;

/** `now` is null when the service stops. */
export function noteHeartbeat(journal: Journal, now: number | null): Promise<void> {
  return journal.commit({
    batch: batchWith({}),
    receipts: [{ id: RECEIPT, note: now === null ? null : String(now) }],
  });
}

export function hasService(journal: Journal, now: number): boolean {
  return now - Number(journal.receipt(RECEIPT)) < 2 * HEARTBEAT_MS;
}

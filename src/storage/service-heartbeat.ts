import { batchWith } from '../core/model/observations.js';
import type { Journal } from './journal.js';

// Tells a command whether a service works on its journal, and so would send the alerts that it leaves there.

const RECEIPT = 'service/present';
export const PRESENCE_MS = 30_000;

export function notePresence(journal: Journal, isPresent: boolean): void {
  journal.commit({
    batch: batchWith({}),
    receipts: [{ id: RECEIPT, note: isPresent ? String(Date.now()) : null }],
  });
}

export function hasService(journal: Journal): boolean {
  return Date.now() - Number(journal.receipt(RECEIPT)) < 2 * PRESENCE_MS;
}

import type { Alert } from '../core/model/alerts.js';
import type { StoredRecord } from '../core/model/records.js';
import type { Store } from './store.js';

export type AlertRecord = StoredRecord<Alert>;

const ALL = { limit: 5000 };

/** The alerts of these submissions, and those with these ids. */
export async function alertsAbout(store: Store, keys: string[], ids: string[]): Promise<AlertRecord[]> {
  const found = await Promise.all([
    keys.length === 0 ? [] : store.records<Alert>('alert', { submissions: keys }, ALL),
    store.recordsById<Alert>('alert', ids),
  ]);
  return found.flat();
}

export function firingIn(store: Store, rule?: string): Promise<AlertRecord[]> {
  return store.records<Alert>('alert', { state: 'firing', name: rule }, ALL);
}

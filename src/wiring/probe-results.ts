import { existsSync } from 'node:fs';
import type { Batch } from '../model/sightings.js';
import type { Refusal, Store } from '../model/store.js';
import type { Settings } from '../settings/schema.js';
import { hasService } from '../usecases/presence.js';
import { recordAlerts } from '../usecases/record-alerts.js';
import { alertPolicy } from './alerts.js';
import { journalPath, openStorage } from './storage.js';

/** Stores a command's result. A service on the same journal sends its alerts; without one they are only recorded. */
export async function storeResult(batch: Batch, store: Store, settings: Settings): Promise<Refusal[]> {
  const isHandedOver = await handOver(batch, settings);
  const refusals = await store.write(batch);
  await store.refresh();
  const keys = new Set(batch.sightings.map(({ key }) => key));
  if (!isHandedOver) await recordAlerts(store, keys, keys, alertPolicy(settings));
  return refusals;
}

async function handOver(batch: Batch, settings: Settings): Promise<boolean> {
  if (!existsSync(journalPath(settings))) return false;
  const storage = await openStorage(settings);
  try {
    if (!hasService(storage.journal)) return false;
    storage.journal.commit({ batch });
    return true;
  } finally {
    await storage.close();
  }
}

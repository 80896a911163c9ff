import { existsSync } from 'node:fs';
import { recordAlerts } from '../alerting/imported-alerts.js';
import { alertPolicy } from '../alerting/notifiers/configured.js';
import type { Settings } from '../app/settings/schema.js';
import type { Batch } from '../core/model/observations.js';
import { journalPath, openStorage } from '../storage/open.js';
import { hasService } from '../storage/service-heartbeat.js';
import type { Refusal, Store } from '../storage/store.js';

/** Stores a command's result. A service on the same journal sends its alerts; without one they are only recorded. */
export async function storeResult(batch: Batch, store: Store, settings: Settings): Promise<Refusal[]> {
  const isHandedOver = await handOver(batch, settings);
  const refusals = await store.write(batch);
  await store.refresh();
  const keys = new Set(batch.observations.map(({ key }) => key));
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

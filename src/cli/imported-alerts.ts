import { alertPolicy } from '../alerting/decide.js';
import { ImportedAlerts } from '../alerting/imported-alerts.js';
import type { Settings } from '../app/settings/schema.js';
import { systemClock } from '../runtime/clock.js';
import { publicUrlOf } from '../runtime/setting-types.js';
import type { Store } from '../storage/store.js';

export function importedAlerts(store: Store, settings: Settings): ImportedAlerts {
  return new ImportedAlerts({
    store,
    policy: alertPolicy(settings, () => publicUrlOf(settings)),
    clock: systemClock,
  });
}

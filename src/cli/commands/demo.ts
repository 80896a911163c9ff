import { runService } from '../../app/server.js';
import { loadSettings } from '../../app/settings/load.js';
import { settingsSchema } from '../../app/settings/schema.js';
import { DemoSource } from '../../simulator/demo-source.js';
import { demoHint, demoStoreOf } from '../demo-store.js';
import type { Flags } from '../flags.js';

/** Simulated runs never wake anyone. */
export function demo(flags: Flags): Promise<void> {
  const settings = loadSettings(flags, process.env);
  const { alert_notifiers, alert_rules } = settingsSchema.parse({});
  const unheard = {
    alert_webhook: undefined,
    alert_slack: undefined,
    alert_alertmanager: undefined,
    alert_notifiers,
    alert_rules,
  };
  return runService({ ...settings, ...demoStoreOf(settings), ...unheard }, (log, clock) => {
    log.info({}, demoHint(settings));
    const source = new DemoSource(log, clock);
    return Promise.resolve({ sources: [source], descriptions: [source.state.description] });
  });
}

import { join } from 'node:path';
import { runService } from '../../app/server.js';
import { loadSettings } from '../../app/settings/load.js';
import { settingsSchema } from '../../app/settings/schema.js';
import { DemoSource } from '../../simulator/demo-source.js';
import type { Flags } from '../flags.js';

/** Simulated runs never share a store with real ones, and never wake anyone. */
export function demo(flags: Flags): Promise<void> {
  const settings = loadSettings(flags, process.env);
  const apart = { data_dir: join(settings.data_dir, 'demo'), index_prefix: `${settings.index_prefix}-demo` };
  const { alert_notifiers, alert_rules } = settingsSchema.parse({});
  const unheard = {
    alert_webhook: undefined,
    alert_slack: undefined,
    alert_alertmanager: undefined,
    alert_notifiers,
    alert_rules,
  };
  return runService({ ...settings, ...apart, ...unheard }, (_, clock) =>
    Promise.resolve({ sources: [new DemoSource(clock)], descriptions: ['a simulated pipeline'] }),
  );
}

import { join } from 'node:path';
import { loadSettings } from '../../settings/load.js';
import { demoSources } from '../../wiring/sources.js';
import type { Flags } from '../flags.js';
import { runService } from '../service.js';

/** Simulated runs never share a store with real ones. */
export function demo(flags: Flags): Promise<void> {
  const settings = loadSettings(flags, process.env);
  const apart = { data_dir: join(settings.data_dir, 'demo'), index_prefix: `${settings.index_prefix}-demo` };
  return runService({ ...settings, ...apart }, demoSources);
}

import { loadSettings } from '../../settings/load.js';
import { createSources } from '../../wiring/sources.js';
import type { Flags } from '../flags.js';
import { runService } from '../service.js';

export function serve(paths: string[], flags: Flags): Promise<void> {
  const settings = loadSettings(flags, process.env);
  return runService(settings, (log) => createSources(paths, settings, log));
}

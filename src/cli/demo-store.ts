import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { embeddedPath, isRemote } from '../storage/open.js';
import type { StorageSettings } from '../storage/settings.js';

/** Simulated runs never share a store with real ones. */
export function demoStoreOf(settings: StorageSettings): StorageSettings {
  const { data_dir, index_prefix } = settings;
  return { ...settings, data_dir: join(data_dir, 'demo'), index_prefix: `${index_prefix}-demo` };
}

/** How to point a command at the demo's store. */
export function demoHint(settings: StorageSettings): string {
  const { data_dir, index_prefix } = demoStoreOf(settings);
  const flag = isRemote(settings) ? `--index-prefix ${index_prefix}` : `--data-dir ${data_dir}`;
  return `The demo keeps a store of its own. To query it, give ${flag}.`;
}

export function hasOnlyDemoStore(settings: StorageSettings): boolean {
  return (
    !isRemote(settings) &&
    !existsSync(embeddedPath(settings)) &&
    existsSync(embeddedPath(demoStoreOf(settings)))
  );
}

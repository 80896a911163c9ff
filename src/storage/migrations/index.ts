import { addCauses } from './causes.js';
import { addChanges } from './changes.js';
import { mergeIndices } from './merge-indices.js';
import type { Migration, Upgrade } from './migration.js';
import { addSummaries } from './summaries.js';

/** In the order of their formats, from 2. One that has been released never changes. */
const MIGRATIONS: Migration[] = [addCauses, mergeIndices, addSummaries, addChanges];

export const DEFAULT_UPGRADE: Upgrade = {
  migrations: MIGRATIONS,
  tell: (sentence) => process.stderr.write(`${sentence}\n`),
};

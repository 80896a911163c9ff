import type { Migration } from './migration.js';

/** The rows and facts are rewritten, with their causes, when the new dimension `node` is filled in. */
export const addCauses: Migration = {
  format: 2,
  does: "adding failures' causes and what predictors' pods report",
};

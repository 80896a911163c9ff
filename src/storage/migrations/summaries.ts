import type { Migration } from './migration.js';

/** The table is filled because it is empty, and the indices are rewritten because the dimension `hour` is new. */
export const addSummaries: Migration = {
  format: 4,
  does: 'adding a summary of each submission, for questions about the fleet',
  sqlite: (database) =>
    database.exec(`
      CREATE TABLE summaries (
        key TEXT PRIMARY KEY, result TEXT, cause TEXT, owner TEXT, is_up INTEGER NOT NULL, summary TEXT NOT NULL
      ) STRICT;
      CREATE INDEX summaries_by_result ON summaries (is_up, result, cause, owner, key);`),
};

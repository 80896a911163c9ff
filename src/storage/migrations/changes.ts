import type { Migration } from './migration.js';

export const addChanges: Migration = {
  format: 5,
  does: 'adding tables for the changes to checkpoints and submission records',
  sqlite: (database) =>
    database.exec(`
      CREATE TABLE checkpoint_changes (
        source TEXT NOT NULL REFERENCES checkpoints ON DELETE CASCADE, change TEXT NOT NULL
      ) STRICT;
      CREATE INDEX checkpoint_changes_by_source ON checkpoint_changes (source);

      CREATE TABLE dossier_changes (
        key TEXT NOT NULL REFERENCES dossiers ON DELETE CASCADE, stamp INTEGER NOT NULL, change TEXT NOT NULL
      ) STRICT;
      CREATE INDEX dossier_changes_by_key ON dossier_changes (key);

      CREATE TABLE outbox_size AS SELECT count(*) AS batches, coalesce(sum(bytes), 0) AS bytes FROM outbox;
      CREATE TRIGGER outbox_grew AFTER INSERT ON outbox
        BEGIN UPDATE outbox_size SET batches = batches + 1, bytes = bytes + new.bytes; END;
      CREATE TRIGGER outbox_shrank AFTER DELETE ON outbox
        BEGIN UPDATE outbox_size SET batches = batches - 1, bytes = bytes - old.bytes; END;

      ALTER TABLE reviews ADD COLUMN is_bulk INTEGER NOT NULL DEFAULT 0;
    `),
};

import type { Database } from 'better-sqlite3';
import { isEmpty, type Batch } from '../../model/sightings.js';
import type { Checkpoint, Journal } from '../../model/store.js';
import { translated } from './database.js';

export class SqliteJournal implements Journal {
  /** `keep` puts a batch in the same database: in the embedded store, or in the outbox. */
  constructor(
    private readonly database: Database,
    private readonly keep: (batch: Batch) => void,
  ) {}

  checkpoint(source: string): string | null {
    const state = this.database.prepare('SELECT state FROM checkpoints WHERE source = ?').pluck().get(source);
    return (state as string | undefined) ?? null;
  }

  sources(prefix: string): string[] {
    return this.database
      .prepare('SELECT source FROM checkpoints WHERE instr(source, ?) = 1')
      .pluck()
      .all(prefix) as string[];
  }

  commit(batch: Batch, { source, state }: Checkpoint): void {
    const { database } = this;
    const both = database.transaction(() => {
      if (!isEmpty(batch)) this.keep(batch);
      if (state === null) database.prepare('DELETE FROM checkpoints WHERE source = ?').run(source);
      else database.prepare('INSERT OR REPLACE INTO checkpoints VALUES (?, ?)').run(source, state);
    });
    translated(database.name, () => both.immediate());
  }
}

import type { Database } from 'better-sqlite3';
import { type Batch, isEmpty } from '../../core/model/observations.js';
import { DAY } from '../../core/model/units.js';
import type { Changes } from '../../runtime/changes.js';
import type { Clock } from '../../runtime/clock.js';
import { sizeOf, type Tracer } from '../../runtime/tracing.js';
import type { Commit, Journal } from '../journal.js';
import { queueEvaluations } from './alert-journal.js';
import { atomically } from './database.js';
import { atomicallyUnsynced } from './unsynced.js';

export interface JournalContext {
  clock: Clock;
  tracer?: Tracer | null;
  changes?: Changes;
}

export class SqliteJournal implements Journal {
  /** `keep` puts a batch in the same database: in the embedded store, or in the outbox. */
  constructor(
    private readonly database: Database,
    private readonly keep: (batch: Batch) => void,
    private readonly context: JournalContext,
  ) {}

  checkpoint(source: string): string | null {
    return this.one('SELECT state FROM checkpoints WHERE source = ?', source);
  }

  sources(prefix: string): string[] {
    return this.startingWith('checkpoints', 'source', prefix);
  }

  receipt(id: string): string | null {
    return this.one('SELECT note FROM receipts WHERE id = ?', id);
  }

  receiptIds(prefix: string): string[] {
    return this.startingWith('receipts', 'id', prefix);
  }

  commit(commit: Commit): void {
    const { batch, checkpoint } = commit;
    const { tracer, changes } = this.context;
    const end = isEmpty(batch) ? undefined : tracer?.begin('commit to journal', sizeOf(batch));
    try {
      this.write(commit, this.context.clock.now());
    } catch (error) {
      end?.(error);
      throw error;
    }
    end?.();
    if (checkpoint !== undefined || !isEmpty(batch)) changes?.emit('commit', checkpoint?.source);
  }

  private write(
    { batch, checkpoint, receipts = [], isRepeatable = false, arrival }: Commit,
    now: number,
  ): void {
    const { database } = this;
    const run = (sql: string, ...values: unknown[]): unknown => database.prepare(sql).run(...values);
    (isRepeatable ? atomicallyUnsynced : atomically)(database, () => {
      if (!isEmpty(batch)) this.keep(batch);
      queueEvaluations(database, batch, arrival ?? { isLive: false, writtenBy: now }, now);
      if (checkpoint?.state === null) run('DELETE FROM checkpoints WHERE source = ?', checkpoint.source);
      else if (checkpoint)
        run('INSERT OR REPLACE INTO checkpoints VALUES (?, ?)', checkpoint.source, checkpoint.state);
      for (const { id, note, days = 3 } of receipts) {
        if (note === null) run('DELETE FROM receipts WHERE id = ?', id);
        else run('INSERT OR REPLACE INTO receipts VALUES (?, ?, ?)', id, now + days * DAY, note);
      }
    });
  }

  tidy(now: number): void {
    const { database } = this;
    atomically(database, () => database.prepare('DELETE FROM receipts WHERE until_ms < ?').run(now));
  }

  private startingWith(table: string, column: string, prefix: string): string[] {
    const sql = `SELECT ${column} FROM ${table} WHERE ${column} >= ? AND ${column} < ?`;
    return this.database.prepare(sql).pluck().all(prefix, `${prefix}\u{10ffff}`) as string[];
  }

  private one(sql: string, value: string): string | null {
    return (this.database.prepare(sql).pluck().get(value) as string | undefined) ?? null;
  }
}

/** Gives a new journal another's place in every source, and its unfinished work. What it already has stays. */
export function copyJournal(fromPath: string, to: Database): void {
  to.prepare('ATTACH ? AS former').run(fromPath);
  atomically(to, () =>
    to.exec(`
      INSERT OR IGNORE INTO checkpoints SELECT * FROM former.checkpoints;
      INSERT OR IGNORE INTO receipts SELECT * FROM former.receipts;
      INSERT OR IGNORE INTO records SELECT * FROM former.records WHERE state = 'firing';
      INSERT OR IGNORE INTO reviews SELECT * FROM former.reviews;
      INSERT OR IGNORE INTO deliveries SELECT * FROM former.deliveries;
    `),
  );
  to.exec('DETACH former');
}

import type { Database } from 'better-sqlite3';
import { type Batch, isEmpty } from '../../core/model/observations.js';
import { DAY } from '../../core/model/units.js';
import type { Changes } from '../../runtime/changes.js';
import type { Clock } from '../../runtime/clock.js';
import { sizeOf, type Tracer } from '../../runtime/tracing.js';
import { type Commit, isBulk, type Journal } from '../journal.js';
import { queueEvaluations } from './alert-journal.js';
import { atomically, written } from './database.js';
import { translated } from './faults.js';

export interface JournalContext {
  clock: Clock;
  tracer?: Tracer | null;
  changes?: Changes;
}

const SNAPSHOT = 'FROM checkpoints WHERE source = ?';
const CHANGES = 'FROM checkpoint_changes WHERE source = checkpoints.source';

export class SqliteJournal implements Journal {
  /** Bulk commits take turns, so that a live line never waits behind more than one. */
  private latestBulk: Promise<void> = Promise.resolve();

  /** `keep` puts a batch in the same database: in the embedded store, or in the outbox. */
  constructor(
    private readonly database: Database,
    private readonly keep: (batch: Batch) => void,
    private readonly context: JournalContext,
  ) {}

  checkpoint(source: string): string | null {
    const sql = `SELECT concat_ws(char(10), state, (SELECT group_concat(change, char(10) ORDER BY rowid) ${CHANGES})) ${SNAPSHOT}`;
    return this.one(sql, source);
  }

  checkpointEnd(source: string): string | null {
    return this.one(
      `SELECT coalesce((SELECT change ${CHANGES} ORDER BY rowid DESC), state) ${SNAPSHOT}`,
      source,
    );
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

  async commit({ batch, ...rest }: Commit): Promise<void> {
    const { checkpoint } = rest;
    const { tracer, changes, clock } = this.context;
    const end = isEmpty(batch) ? undefined : tracer?.begin('commit to journal', sizeOf(batch));
    const json = JSON.stringify(batch);
    const write = (): Promise<void> => this.write(json, rest, clock.now());
    try {
      await (isBulk(batch) ? (this.latestBulk = this.latestBulk.then(write, write)) : write());
    } catch (error) {
      end?.(error);
      throw error;
    }
    end?.();
    if (checkpoint !== undefined || !isEmpty(batch)) changes?.emit('commit', checkpoint?.source);
  }

  /** The batch comes as JSON, which crosses to a thread several times faster than objects do. */
  write(
    json: string,
    { checkpoint, receipts = [], isRepeatable = false, arrival }: Omit<Commit, 'batch'>,
    now: number,
  ): Promise<void> {
    const { database } = this;
    const batch = JSON.parse(json) as Batch;
    const run = (sql: string, ...values: unknown[]): unknown => database.prepare(sql).run(...values);
    return written(database, isRepeatable ? 'unsynced' : 'synced', () => {
      if (!isEmpty(batch)) this.keep(batch);
      queueEvaluations(database, batch, arrival ?? { isLive: false, writtenBy: now }, now);
      if (checkpoint?.state === null) run('DELETE FROM checkpoints WHERE source = ?', checkpoint.source);
      else if (checkpoint?.isChange === true)
        run('INSERT INTO checkpoint_changes VALUES (?, ?)', checkpoint.source, checkpoint.state);
      else if (checkpoint)
        run('INSERT OR REPLACE INTO checkpoints VALUES (?, ?)', checkpoint.source, checkpoint.state);
      for (const { id, note, days = 3 } of receipts) {
        if (note === null) run('DELETE FROM receipts WHERE id = ?', id);
        else run('INSERT OR REPLACE INTO receipts VALUES (?, ?, ?)', id, now + days * DAY, note);
      }
    });
  }

  tidy(now: number): Promise<void> {
    const { database } = this;
    return written(database, 'synced', () =>
      database.prepare('DELETE FROM receipts WHERE until_ms < ?').run(now),
    );
  }

  private startingWith(table: string, column: string, prefix: string): string[] {
    const sql = `SELECT ${column} FROM ${table} WHERE ${column} >= ? AND ${column} < ?`;
    return translated(
      this.database.name,
      () => this.database.prepare(sql).pluck().all(prefix, `${prefix}\u{10ffff}`) as string[],
    );
  }

  private one(sql: string, value: string): string | null {
    const found = translated(this.database.name, () => this.database.prepare(sql).pluck().get(value));
    return (found as string | undefined) ?? null;
  }
}

/** Gives a new journal another's place in every source, and its unfinished work. What it already has stays. */
export function copyJournal(fromPath: string, to: Database): void {
  to.prepare('ATTACH ? AS former').run(fromPath);
  atomically(to, () =>
    to.exec(`
      CREATE TEMP TABLE lacking AS SELECT source FROM former.checkpoints EXCEPT SELECT source FROM main.checkpoints;
      INSERT INTO checkpoints SELECT * FROM former.checkpoints WHERE source IN lacking;
      INSERT INTO checkpoint_changes SELECT * FROM former.checkpoint_changes WHERE source IN lacking ORDER BY rowid;
      DROP TABLE lacking;
      INSERT OR IGNORE INTO receipts SELECT * FROM former.receipts;
      INSERT OR IGNORE INTO records SELECT * FROM former.records WHERE state = 'firing';
      INSERT OR IGNORE INTO reviews SELECT * FROM former.reviews;
      INSERT OR IGNORE INTO deliveries SELECT * FROM former.deliveries;
    `),
  );
  to.exec('DETACH former');
}

import type { Database } from 'better-sqlite3';
import { StagewatchError } from '../../core/model/errors.js';
import { type Batch, batchWith, joinBatches } from '../../core/model/observations.js';
import { spokenBytes } from '../../core/model/wording.js';
import type { Backlog, Outbox } from '../journal.js';
import type { Refusal } from '../store.js';
import { fromStored, type Stored, toStored } from '../stored-names.js';
import { atomically, written } from './database.js';
import { translated } from './faults.js';

/** Small batches are sent together, up to about this size. */
const SHIPMENT_BYTES = 2 * 1024 * 1024;

export class SqliteOutbox implements Outbox {
  constructor(
    private readonly database: Database,
    private readonly limitBytes: number,
  ) {}

  /** The caller holds the transaction. Alerts and probe results are small, and are taken even when it is full. */
  append(batch: Batch): void {
    const waiting = this.backlog().bytes;
    if ((batch.records ?? []).length === 0 && waiting >= this.limitBytes) {
      throw new StagewatchError(
        'unavailable',
        `The journal is full: ${spokenBytes(waiting)} wait for the store. Bring the store back, or raise journal_limit_mb.`,
      );
    }
    const json = JSON.stringify(toStored(batch));
    const bytes = Buffer.byteLength(json);
    this.database.prepare('INSERT INTO outbox (bytes, batch) VALUES (?, ?)').run(bytes, json);
  }

  atOneMoment<Result>(read: () => Result): Result {
    return translated(this.database.name, this.database.transaction(read));
  }

  peek(): { upTo: number; batch: Batch; isAll: boolean } | null {
    const rows = this.database.prepare<[], { seq: number; batch: string }>(
      'SELECT seq, batch FROM outbox ORDER BY seq',
    );
    const batches: Batch[] = [];
    let [upTo, bytes] = [0, 0];
    for (const row of rows.iterate()) {
      batches.push(fromStored(JSON.parse(row.batch) as Stored<Batch>));
      upTo = row.seq;
      if ((bytes += row.batch.length) >= SHIPMENT_BYTES) break;
    }
    if (batches.length > 0) return { upTo, batch: joinBatches(batches), isAll: bytes < SHIPMENT_BYTES };
    return null;
  }

  settle(upTo: number, refusals: Refusal[]): Promise<void> {
    const { database } = this;
    return written(database, 'unsynced', () => {
      this.keepRefused(refusals);
      if (this.refusedCount() > 0) this.keepCorrectionsOfRefused(upTo);
      database.prepare('DELETE FROM outbox WHERE seq <= ?').run(upTo);
    });
  }

  /** Triggers count it as it changes, since adding it up takes long in an outage. */
  backlog(): Backlog {
    return this.database.prepare('SELECT batches, bytes FROM outbox_size').get() as Backlog;
  }

  refused(afterSeq: number, limit: number): (Refusal & { seq: number })[] {
    return this.database
      .prepare<[number, number], Omit<Refusal, 'batch'> & { seq: number; batch: string }>(
        'SELECT * FROM refused WHERE seq > ? ORDER BY seq LIMIT ?',
      )
      .all(afterSeq, limit)
      .map((row) => ({ ...row, batch: fromStored(JSON.parse(row.batch) as Stored<Batch>) }));
  }

  refusedCount(): number {
    return this.database.prepare('SELECT count(*) FROM refused').pluck().get() as number;
  }

  replaceRefused(seqs: number[], refusals: Refusal[]): void {
    const { database } = this;
    atomically(database, () => {
      for (const seq of seqs) database.prepare('DELETE FROM refused WHERE seq = ?').run(seq);
      this.keepRefused(refusals);
    });
  }

  private keepRefused(refusals: Refusal[]): void {
    const insert = this.database.prepare(
      `INSERT INTO refused (id, reason, batch) SELECT @id, @reason, @batch
       WHERE NOT EXISTS (SELECT 1 FROM refused WHERE id = @id AND batch = @batch)`,
    );
    for (const { id, reason, batch } of refusals)
      insert.run({ id, reason, batch: JSON.stringify(toStored(batch)) });
  }

  /** The store has no event to apply them to, and a replay needs them. */
  private keepCorrectionsOfRefused(upTo: number): void {
    const corrections = this.database
      .prepare(
        `SELECT each.value FROM outbox, json_each(outbox.batch, '$.corrections') AS each
         WHERE outbox.seq <= ? AND each.value ->> '$.event[0]' IN (SELECT id FROM refused)`,
      )
      .pluck()
      .all(upTo) as string[];
    this.keepRefused(
      corrections.map((json) => {
        const correction = JSON.parse(json) as Batch['corrections'][number];
        return {
          id: correction.event[0],
          reason: 'it corrects an event that was refused',
          batch: batchWith({ corrections: [correction] }),
        };
      }),
    );
  }
}

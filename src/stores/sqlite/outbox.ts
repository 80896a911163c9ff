import type { Database } from 'better-sqlite3';
import type { Batch } from '../../model/sightings.js';
import type { Outbox, Refusal } from '../../model/store.js';
import { translated } from './database.js';

/** Small batches are sent together, up to about this size. */
const SHIPMENT_BYTES = 4 * 1024 * 1024;

export class SqliteOutbox implements Outbox {
  constructor(private readonly database: Database) {}

  append(batch: Batch): void {
    const json = JSON.stringify(batch);
    this.database
      .prepare('INSERT INTO outbox (bytes, batch) VALUES (?, ?)')
      .run(Buffer.byteLength(json), json);
  }

  peek(): { upTo: number; batch: Batch } | null {
    const rows = this.database.prepare<[], { seq: number; batch: string }>(
      'SELECT seq, batch FROM outbox ORDER BY seq',
    );
    const batches: Batch[] = [];
    let [upTo, bytes] = [0, 0];
    for (const row of rows.iterate()) {
      batches.push(JSON.parse(row.batch) as Batch);
      upTo = row.seq;
      if ((bytes += row.batch.length) >= SHIPMENT_BYTES) break;
    }
    if (batches.length === 0) return null;
    const events = batches.flatMap((batch) => batch.events);
    const corrections = batches.flatMap((batch) => batch.corrections);
    return { upTo, batch: { events, corrections, sightings: batches.flatMap((batch) => batch.sightings) } };
  }

  settle(upTo: number, refusals: Refusal[]): void {
    const { database } = this;
    const settle = database.transaction(() => {
      for (const { id, reason, record } of refusals) {
        database.prepare('INSERT OR REPLACE INTO refused VALUES (?, ?, ?)').run(id, reason, record);
      }
      database.prepare('DELETE FROM outbox WHERE seq <= ?').run(upTo);
    });
    translated(database.name, () => settle.immediate());
  }

  backlog(): { batches: number; bytes: number } {
    return this.database.prepare('SELECT count(*) AS batches, total(bytes) AS bytes FROM outbox').get() as {
      batches: number;
      bytes: number;
    };
  }
}

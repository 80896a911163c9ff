import type { Database } from 'better-sqlite3';
import type { Alert } from '../../core/model/alerts.js';
import { quoted } from '../../core/model/limits.js';
import { type Batch, batchWith, type Quote } from '../../core/model/observations.js';
import type { StoredRecord } from '../../core/model/records.js';
import { DAY } from '../../core/model/units.js';
import type { Clock } from '../../runtime/clock.js';
import {
  type AlertJournal,
  type Arrival,
  type Delivery,
  type Evaluation,
  isBulk,
  type NewDelivery,
} from '../journal.js';
import { written } from './database.js';

const MOST_DELIVERIES = 500;
const ARRIVAL_LIFE_MS = 3 * DAY;

/** Notes what a batch gives the alert rules to look at. The caller holds the transaction. */
export function queueEvaluations(
  database: Database,
  { events, observations }: Batch,
  { isLive, writtenBy }: Arrival,
  now: number,
): void {
  // Replacing gives a row a new number, so that an evaluation under way does not remove it.
  const ask = database.prepare(
    'INSERT OR REPLACE INTO reviews (key, is_live, written_by, gap, is_bulk) VALUES (?, ?, round(?), ?, ?)',
  );
  for (const key of new Set(observations.map((observation) => observation.key)))
    ask.run(key, Number(isLive), writtenBy, 'null', Number(isBulk({ events })));
  for (const { kind, id, time, message, submission } of events) {
    if (kind === 'gap')
      ask.run(
        submission ?? '',
        1,
        now,
        JSON.stringify({ event: id, time, text: quoted(message) } satisfies Quote),
        0,
      );
  }
}

export class SqliteAlertJournal implements AlertJournal {
  constructor(
    private readonly database: Database,
    private readonly keep: (batch: Batch) => void,
    private readonly clock: Clock,
  ) {}

  evaluations(limit: number): Evaluation[] {
    // Live lines first, so that a backlog does not delay an alert. All of a key's rows come together.
    return this.database
      .prepare<[number], { seq: number; key: string; is_live: number; written_by: number; gap: string }>(
        'SELECT * FROM reviews WHERE key IN (SELECT key FROM reviews ORDER BY is_bulk, is_live DESC, seq LIMIT ?) ORDER BY seq',
      )
      .all(limit)
      .map(({ seq, key, is_live, written_by, gap }) => ({
        seq,
        key,
        isLive: is_live === 1,
        writtenBy: written_by,
        gap: JSON.parse(gap) as Quote | null,
      }));
  }

  arrivalOf(key: string): Arrival | null {
    const note = this.database
      .prepare('SELECT note FROM receipts WHERE id = ?')
      .pluck()
      .get(`arrival:${key}`);
    return JSON.parse((note as string | undefined) ?? 'null') as Arrival | null;
  }

  decide(evaluations: Evaluation[], records: StoredRecord[], deliveries: NewDelivery[]): Promise<void> {
    return written(this.database, records.length === 0 ? 'unsynced' : 'synced', () => {
      if (records.length > 0) this.keep(batchWith({ records }));
      for (const delivery of deliveries) this.add(delivery);
      this.delete('reviews', evaluations);
      const remember = this.database.prepare('INSERT OR REPLACE INTO receipts VALUES (?, ?, ?)');
      for (const { key, isLive, writtenBy } of evaluations)
        remember.run(
          `arrival:${key}`,
          this.clock.now() + ARRIVAL_LIFE_MS,
          JSON.stringify({ isLive, writtenBy }),
        );
    });
  }

  deliveries(notifier: string, now: number): Delivery[] {
    return this.deliveriesWhere('notifier = ? AND due_ms <= ?', notifier, now);
  }

  undeliverable(notifiers: string[]): Delivery[] {
    return this.deliveriesWhere(
      'notifier NOT IN (SELECT value FROM json_each(?))',
      JSON.stringify(notifiers),
    );
  }

  undelivered(): number {
    return this.database
      .prepare("SELECT count(*) FROM deliveries WHERE held_for IS NOT 'silence'")
      .pluck()
      .get() as number;
  }

  postpone({ seq, heldFor, refusals }: Delivery, until: number): Promise<void> {
    const { database } = this;
    return written(database, 'synced', () =>
      database
        .prepare('UPDATE deliveries SET due_ms = ?, held_for = ?, refusals = ? WHERE seq = ?')
        .run(until, heldFor, refusals, seq),
    );
  }

  remove(deliveries: Delivery[], replacement?: NewDelivery): Promise<void> {
    return written(this.database, 'synced', () => {
      this.delete('deliveries', deliveries);
      if (replacement !== undefined) this.add(replacement);
    });
  }

  private deliveriesWhere(condition: string, ...values: unknown[]): Delivery[] {
    return this.database
      .prepare<unknown[], Omit<Delivery, 'alert'> & { alert: string }>(
        `SELECT seq, notifier, alert, held_for AS heldFor, refusals FROM deliveries
         WHERE ${condition} ORDER BY seq LIMIT ${MOST_DELIVERIES}`,
      )
      .all(...values)
      .map((row) => ({ ...row, alert: JSON.parse(row.alert) as Alert }));
  }

  /** A resolution never overtakes its alert, and nobody is told of an alert that began and ended under a silence. */
  private add({ notifier, alert }: NewDelivery): void {
    const { database } = this;
    const waiting = database
      .prepare<[string, string], { seq: number; due_ms: number; held_for: string | null }>(
        'SELECT seq, due_ms, held_for FROM deliveries WHERE notifier = ? AND alert_id = ?',
      )
      .get(notifier, alert.id);
    if (waiting?.held_for === 'silence') this.delete('deliveries', [waiting]);
    else {
      database
        .prepare(
          'INSERT INTO deliveries (notifier, alert_id, due_ms, held_for, refusals, alert) VALUES (?, ?, ?, ?, 0, ?)',
        )
        .run(notifier, alert.id, waiting?.due_ms ?? 0, waiting?.held_for ?? null, JSON.stringify(alert));
    }
  }

  private delete(table: 'reviews' | 'deliveries', rows: { seq: number }[]): void {
    const remove = this.database.prepare(`DELETE FROM ${table} WHERE seq = ?`);
    for (const { seq } of rows) remove.run(seq);
  }
}

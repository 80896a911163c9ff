import { randomInt } from 'node:crypto';
import type { Database, Statement } from 'better-sqlite3';
import type { Observation, SubmissionRecord } from '../../core/model/observations.js';
import { identity, inOrder } from '../../core/timeline/submission-record.js';
import { fromStored, type Stored, toStored } from '../stored-names.js';

/** One step from a record to the next. Its observations are those that are new or replaced. */
type Change = SubmissionRecord & { dropped: string[] };

/** A record, and where its rows ended when it was read. */
export interface HeldRecord {
  record: SubmissionRecord;
  snapshotChars: number;
  changeChars: number;
  /** The stamp is random, since a row's number is used again after a rollback. */
  last: { rowid: number; stamp: number } | null;
}

/** A smaller record takes few enough pages to be written whole. */
const CHANGES_FROM_CHARS = 8 * 1024;
const MOST_CACHED_CHARS = 4 * 1024 * 1024;

const STATEMENTS = {
  getSnapshot: 'SELECT dossier FROM dossiers WHERE key = ?',
  putSnapshot: 'INSERT OR REPLACE INTO dossiers VALUES (?, ?, ?)',
  noteActivity: 'UPDATE dossiers SET active_ms = ? WHERE key = ?',
  drop: 'DELETE FROM dossiers WHERE key = ?',
  getChanges: 'SELECT rowid, stamp, change FROM dossier_changes WHERE key = ? AND rowid > ? ORDER BY rowid',
  hasChange: 'SELECT 1 FROM dossier_changes WHERE rowid = @rowid AND stamp = @stamp',
  putChange: 'INSERT INTO dossier_changes VALUES (?, ?, ?)',
};

/** Keeps a large submission record as a snapshot and the changes since, so that a line writes only what it changed. */
export class SubmissionRecords {
  private readonly run: Record<keyof typeof STATEMENTS, Statement>;
  /** Records with changes, the least recently used first. Each is checked against the file before it is used. */
  private readonly cache = new Map<string, HeldRecord>();
  private cachedChars = 0;
  /** One transaction, since another connection may replace the snapshot between two statements. */
  readonly get: (key: string) => HeldRecord | null;

  constructor(database: Database) {
    const prepared = Object.entries(STATEMENTS).map(([name, sql]) => [name, database.prepare(sql)]);
    this.run = Object.fromEntries(prepared) as typeof this.run;
    const read = (key: string): HeldRecord | null => this.read(key);
    const readAtomically = database.transaction(read);
    this.get = (key) => (database.inTransaction ? read : readAtomically)(key);
  }

  /** A new snapshot is due once the changes outweigh the last, so snapshots cost no more than changes do. */
  put(held: HeldRecord | null, record: SubmissionRecord, activeAt: number): void {
    const { key } = record;
    if (held === null || held.snapshotChars < Math.max(CHANGES_FROM_CHARS, held.changeChars)) {
      this.run.putSnapshot.run(key, activeAt, JSON.stringify(toStored(record)));
      return;
    }
    this.run.putChange.run(key, randomInt(2 ** 47), JSON.stringify(changeBetween(held.record, record)));
    this.run.noteActivity.run(activeAt, key);
  }

  drop(key: string): void {
    this.run.drop.run(key);
  }

  private read(key: string): HeldRecord | null {
    const cached = this.cache.get(key);
    const held = cached && this.run.hasChange.get(cached.last) !== undefined ? cached : this.snapshot(key);
    if (held === null) return null;
    const rows = this.run.getChanges.all(key, held.last?.rowid ?? 0) as {
      rowid: number;
      stamp: number;
      change: string;
    }[];
    const last = rows.at(-1);
    if (last === undefined) return held;
    return this.remember({
      record: withChanges(
        held.record,
        rows.map(({ change }) => JSON.parse(change) as Change),
      ),
      snapshotChars: held.snapshotChars,
      changeChars: rows.reduce((chars, { change }) => chars + change.length, held.changeChars),
      last: { rowid: last.rowid, stamp: last.stamp },
    });
  }

  private snapshot(key: string): HeldRecord | null {
    const json = this.run.getSnapshot.pluck().get(key) as string | undefined;
    if (json === undefined) return null;
    const record = fromStored(JSON.parse(json) as Stored<SubmissionRecord>);
    return { record, snapshotChars: json.length, changeChars: 0, last: null };
  }

  private remember(held: HeldRecord): HeldRecord {
    this.forget(held.record.key);
    this.cache.set(held.record.key, held);
    this.cachedChars += held.snapshotChars;
    for (const oldest of this.cache.keys()) {
      if (this.cachedChars <= MOST_CACHED_CHARS) break;
      this.forget(oldest);
    }
    return held;
  }

  private forget(key: string): void {
    this.cachedChars -= this.cache.get(key)?.snapshotChars ?? 0;
    this.cache.delete(key);
  }
}

function changeBetween(before: SubmissionRecord, after: SubmissionRecord): Change {
  const gone = new Set(before.observations);
  const observations = after.observations.filter((observation) => !gone.delete(observation));
  return { ...after, observations, dropped: [...gone].map(identity) };
}

function withChanges(record: SubmissionRecord, changes: Change[]): SubmissionRecord {
  const changed = new Map<string, Observation[]>();
  for (const { dropped, observations } of changes) {
    for (const id of dropped) changed.set(id, []);
    for (const observation of observations) changed.set(identity(observation), [observation]);
  }
  const kept = record.observations.filter((observation) => !changed.has(identity(observation)));
  const { key, version, retired } = changes.at(-1) ?? record;
  return { key, version, observations: inOrder(kept.concat([...changed.values()].flat())), retired };
}

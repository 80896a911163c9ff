import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite, { type Database } from 'better-sqlite3';
import { StagewatchError } from '../../core/model/errors.js';
import { SECOND } from '../../core/model/units.js';
import { DEFAULT_UPGRADE } from '../migrations/index.js';
import type { Upgrade } from '../migrations/migration.js';
import { nextStep, upgradeDatabase } from '../migrations/sqlite.js';
import { translated } from './faults.js';
import { isReadOnly, openReadOnly, pathOf, temporaryCopy } from './read-only.js';

/** "SWCH", so that another program's file is never taken for ours. */
const APPLICATION_ID = 0x53574348;
const BUSY_TIMEOUT_MS = 15 * SECOND;

/** Format 1, which never changes. A new store starts from it and takes the same migrations as an old one. */
const SCHEMA = `
  CREATE TABLE events (
    id TEXT NOT NULL UNIQUE, version INTEGER NOT NULL, time_ms INTEGER NOT NULL,
    kind TEXT NOT NULL, submission TEXT, stage TEXT, message TEXT NOT NULL, rest TEXT NOT NULL,
    undated_since_ms INTEGER
  ) STRICT;
  CREATE INDEX events_by_time ON events (time_ms);
  CREATE INDEX events_by_submission ON events (submission, time_ms);

  CREATE TABLE dossiers (key TEXT PRIMARY KEY, active_ms INTEGER NOT NULL, dossier TEXT NOT NULL) STRICT;

  CREATE TABLE submissions (
    key TEXT PRIMARY KEY, time_ms INTEGER NOT NULL, developer TEXT, model TEXT, status TEXT, submission TEXT NOT NULL
  ) STRICT;
  CREATE INDEX submissions_by_time ON submissions (time_ms, key);

  CREATE TABLE stages (
    key TEXT NOT NULL, id TEXT NOT NULL, name TEXT NOT NULL, time_ms INTEGER NOT NULL, outcome TEXT NOT NULL,
    duration_s REAL, developer TEXT, model TEXT, status TEXT, model_size TEXT, gpu TEXT, mkmlizer_version TEXT,
    PRIMARY KEY (key, id)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX stages_by_name ON stages (name, outcome, model_size, time_ms, duration_s);
  CREATE INDEX running_stages ON stages (key) WHERE outcome = 'running';

  CREATE TABLE records (
    kind TEXT NOT NULL, id TEXT NOT NULL, version INTEGER NOT NULL, time_ms INTEGER NOT NULL,
    name TEXT NOT NULL, state TEXT NOT NULL, submission TEXT, record TEXT NOT NULL,
    PRIMARY KEY (kind, id)
  ) STRICT;
  CREATE INDEX records_by_time ON records (kind, time_ms, id);
  CREATE INDEX records_by_state ON records (kind, state, time_ms, id);
  CREATE INDEX records_by_submission ON records (kind, submission, time_ms, id);

  CREATE TABLE checkpoints (source TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;
  CREATE TABLE receipts (id TEXT PRIMARY KEY, until_ms INTEGER NOT NULL, note TEXT NOT NULL) STRICT, WITHOUT ROWID;
  CREATE TABLE outbox (seq INTEGER PRIMARY KEY AUTOINCREMENT, bytes INTEGER NOT NULL, batch TEXT NOT NULL) STRICT;
  CREATE TABLE refused (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL, reason TEXT NOT NULL, batch TEXT NOT NULL
  ) STRICT;
  CREATE INDEX refused_by_id ON refused (id);
  CREATE TABLE reviews (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, is_live INTEGER NOT NULL, written_by INTEGER NOT NULL,
    gap TEXT NOT NULL, UNIQUE (key, is_live, gap)
  ) STRICT;
  CREATE TABLE deliveries (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, notifier TEXT NOT NULL, alert_id TEXT NOT NULL, due_ms INTEGER NOT NULL,
    held_for TEXT, refusals INTEGER NOT NULL, alert TEXT NOT NULL
  ) STRICT;

  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = 1;
`;

/** Opens the file and upgrades it, or creates it. Other processes may read and write it meanwhile. */
export function openDatabase(path: string, options: Partial<Upgrade> = {}): Database {
  const upgrade = { ...DEFAULT_UPGRADE, ...options };
  return translated(path, () => {
    if (path !== ':memory:') mkdirSync(dirname(path), { recursive: true });
    const database = new Sqlite(path, { timeout: BUSY_TIMEOUT_MS });
    try {
      const isNew = (): boolean => database.prepare('SELECT 1 FROM sqlite_schema').get() === undefined;
      if (isNew()) {
        database.pragma('journal_mode = WAL');
        database.transaction(() => isNew() && create(database, upgrade)).immediate();
      }
      refuseForeign(database, path);
      database.pragma('synchronous = FULL');
      upgradeDatabase(database, upgrade);
      database.pragma(`busy_timeout = ${BUSY_TIMEOUT_MS}`);
      return database;
    } catch (error) {
      database.close();
      throw error;
    }
  });
}

/** The same, but a store that cannot be changed is opened too. If that is an older one, a temporary copy of it is upgraded. */
export function openForQueries(path: string): Database {
  if (!isReadOnly(path)) return openDatabase(path);
  return translated(path, () => {
    const database = openReadOnly(path);
    refuseForeign(database, path);
    if (nextStep(database, DEFAULT_UPGRADE) === null) return database;
    database.close();
    DEFAULT_UPGRADE.tell(`${path} is read-only and needs an upgrade, so a temporary copy is used.`);
    return openDatabase(temporaryCopy(path)).exec('PRAGMA query_only = ON');
  });
}

function refuseForeign(database: Database, path: string): void {
  if (database.pragma('application_id', { simple: true }) !== APPLICATION_ID)
    throw new StagewatchError('bad_input', `${path} is not a stagewatch store. Choose another --data-dir.`);
}

function create(database: Database, upgrade: Upgrade): void {
  database.exec(SCHEMA);
  for (let step; (step = nextStep(database, upgrade));) step.run();
}

/** A service has several connections, and each would keep 16 MB of pages that the system caches anyway. */
export function withSmallCache(database: Database): Database {
  return database.exec('PRAGMA cache_size = -4000');
}

/** Reads every page, which takes seconds for each gigabyte, and throws if one is damaged. */
export function checkPages(database: Database): void {
  translated(pathOf(database), () => {
    if (database.pragma('quick_check(1)', { simple: true }) !== 'ok')
      throw new Sqlite.SqliteError('database disk image is malformed', 'SQLITE_CORRUPT');
  });
}

/** One transaction, which takes the write lock at once. */
export function atomically(database: Database, work: () => void): void {
  translated(pathOf(database), () => database.transaction(work).immediate());
}

/**
 * One transaction, as a promise, so that a service can move it to a thread. One that is `unsynced` does not wait for the
 * disk. It survives a kill, but a power cut can undo it and all that followed, so it suits work that would be done again.
 */
export function written(database: Database, how: 'synced' | 'unsynced', work: () => void): Promise<void> {
  return new Promise((resolve) => {
    database.pragma(`synchronous = ${how === 'synced' ? 'FULL' : 'NORMAL'}`);
    try {
      atomically(database, work);
      resolve();
    } finally {
      database.pragma('synchronous = FULL');
    }
  });
}

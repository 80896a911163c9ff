import Sqlite, { type Database } from 'better-sqlite3';
import { codeOf, StagewatchError } from '../../core/model/errors.js';
import { HOUR } from '../../core/model/units.js';
import { translated, unlessDamaged } from '../sqlite/faults.js';
import { DIMENSION_COLUMNS, SqliteWriter } from '../sqlite/writer.js';
import { refuseNewer, type Upgrade } from './migration.js';

interface Step {
  words: string;
  run(): void;
}

/** Each step is one transaction, so a kill leaves the store as it was before the step. */
export function upgradeDatabase(database: Database, upgrade: Upgrade): void {
  if (nextStep(database, upgrade) === null) return;
  // Another process may be upgrading the store, which can take far longer than a write.
  database.pragma(`busy_timeout = ${HOUR}`);
  upgrade.tell(`${database.name} is from an older stagewatch, and opens once it is upgraded.`);
  const takeStep = database.transaction(() => {
    const step = nextStep(database, upgrade);
    if (step === null) return false;
    refuseIfServed(database.name);
    upgrade.tell(`Upgrading ${database.name}${step.words}.`);
    step.run();
    return true;
  });
  while (takeStep.immediate());
  upgrade.tell(`${database.name} is up to date.`);
}

export function nextStep(database: Database, upgrade: Upgrade): Step | null {
  const format = database.pragma('user_version', { simple: true }) as number;
  refuseNewer(format, upgrade, `${database.name} has`, '--data-dir');
  const migration = upgrade.migrations.find((each) => each.format > format);
  if (migration !== undefined) {
    return {
      words: ` to format ${migration.format}: ${migration.does}`,
      run: () => {
        migration.sqlite?.(database);
        database.pragma(`user_version = ${migration.format}`);
      },
    };
  }
  const columns = database.prepare("SELECT name FROM pragma_table_info('stages')").pluck().all();
  const missing = DIMENSION_COLUMNS.filter((name) => !columns.includes(name));
  if (missing.length === 0 && !lacksSummaries(database)) return null;
  return {
    words: `: filling in ${missing.join(', ') || 'the summaries'}`,
    run: () => {
      for (const name of missing) database.exec(`ALTER TABLE stages ADD COLUMN ${name} TEXT`);
      new SqliteWriter(database).rewriteRows();
    },
  };
}

function lacksSummaries(database: Database): boolean {
  const sql = 'SELECT EXISTS (SELECT 1 FROM submissions) AND NOT EXISTS (SELECT 1 FROM summaries)';
  return unlessDamaged(() => translated(database.name, () => database.prepare(sql).pluck().get())) === 1;
}

/** A service takes its lock after it has upgraded, so whichever holds it now is older and would misread the result. */
function refuseIfServed(path: string): void {
  const lock = new Sqlite(`${path}.lock`, { timeout: 0 });
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    if (codeOf(error) !== 'SQLITE_BUSY') throw error;
    throw new StagewatchError(
      'conflict',
      `${path} needs an upgrade, and an older service is writing to it. Stop that service first.`,
    );
  } finally {
    lock.close();
  }
}

import type { Database } from 'better-sqlite3';
import { maskStoredText } from '../../core/parse/stored-secrets.js';
import { atomically } from './database.js';
import { translated } from './faults.js';

/** Events are masked through the store, which knows their order. */
const TEXT_COLUMNS = `
  SELECT tables.name AS "table", columns.name AS "column"
  FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
  WHERE tables.type = 'table' AND tables.name <> 'events' AND columns.type = 'TEXT' AND columns.pk = 0`;

/** Masks all the JSON in a file, such as checkpoints and waiting notifications. Then it rewrites the file, since freed pages keep their text. */
export function scrub(database: Database): void {
  database.function('masked', (text: string) => maskStoredText(text));
  const columns = database.prepare<[], { table: string; column: string }>(TEXT_COLUMNS).all();
  atomically(database, () => {
    for (const { table, column } of columns)
      database.exec(
        `UPDATE OR REPLACE "${table}" SET "${column}" = masked("${column}")
         WHERE "${column}" GLOB '[[{]*' AND "${column}" <> masked("${column}")`,
      );
  });
  translated(database.name, () => database.exec('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)'));
}

import { writeSync } from 'node:fs';
import { DEFAULT_UPGRADE } from '../../src/storage/migrations/index.js';
import { openDatabase } from '../../src/storage/sqlite/database.js';

// Usage: upgrading-process PATH POINT. It opens a store with two migrations, and is killed at that point of them.

const [path, lastPoint] = process.argv.slice(2);
let points = 0;

function point() {
  if (++points === Number(lastPoint)) process.kill(process.pid, 'SIGKILL');
}

// Neither is safe to repeat, and each takes long enough for another process to arrive.
const migrations = [2, 3].map((format) => ({
  format,
  does: `adding table ${format}`,
  sqlite(database) {
    database.exec(`CREATE TABLE added_${format} AS SELECT id FROM events`);
    // The last step of an upgrade writes rows, and needs today's tables.
    if (format === 2) for (const real of DEFAULT_UPGRADE.migrations) real.sqlite?.(database);
    point();
    database.exec('UPDATE events SET version = version + 1');
    if (lastPoint === undefined) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
  },
}));

function tell(sentence) {
  writeSync(1, `${sentence}\n`);
  point();
}

openDatabase(path, { migrations, tell }).close();

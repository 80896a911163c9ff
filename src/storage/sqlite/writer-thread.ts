import { parentPort, workerData } from 'node:worker_threads';
import { StagewatchError } from '../../core/model/errors.js';
import type { Batch } from '../../core/model/observations.js';
import { atomically, openDatabase } from './database.js';
import type { Failure, ThreadBatch } from './threaded-writer.js';
import { SqliteWriter } from './writer.js';

// The thread of a `ThreadedWriter`, with a connection of its own. It answers each batch with null, or else with a failure.

function orFailure(work: () => void): void {
  try {
    work();
  } catch (error) {
    // An error loses its class on its way to another thread.
    if (!(error instanceof StagewatchError)) throw error;
    parentPort?.postMessage({ fault: error.fault, message: error.message } satisfies Failure);
    // The batches that wait must not overtake this one.
    process.exit();
  }
}

orFailure(() => {
  const database = openDatabase(workerData as string);
  // Otherwise every batch would copy the same parts of the indexes out of the write-ahead log again.
  database.pragma('wal_autocheckpoint = 10000');
  const writer = new SqliteWriter(database);
  parentPort?.on('message', ({ rows, rest }: ThreadBatch) =>
    orFailure(() => {
      atomically(database, () => writer.apply(JSON.parse(rest) as Batch, rows));
      parentPort?.postMessage(null);
    }),
  );
});

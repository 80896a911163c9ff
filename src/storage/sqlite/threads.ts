import { statSync } from 'node:fs';
import { Piscina } from 'piscina';
import { StagewatchError } from '../../core/model/errors.js';
import { SECOND } from '../../core/model/units.js';
import type { Storage } from '../open.js';
import type { Store } from '../store.js';
import { noteDamage, refuseIfDamaged } from './faults.js';
import type { Parts } from './parts.js';
import { SqliteStore } from './store.js';
import type { Answer, Call, ThreadData } from './thread.js';

// SQLite's calls block. So a service makes those that can scan a table, or wait for a lock or the disk, on other threads.

/** A quick method reads a few rows by an index, which never waits for a lock. On the event loop, no search can hold it up. */
const IS_QUICK: Record<Exclude<keyof Store, 'location'>, boolean> = {
  prepare: true,
  refresh: true,
  ping: true,
  close: true,
  submissionRecord: true,
  runningKeys: true,
  records: true,
  recordsById: true,
  eventMark: true,
  write: false,
  remove: false,
  summaries: false,
  expire: false,
  submissions: false,
  submissionKeys: false,
  submissionRecordsAfter: false,
  events: false,
  eventsAfter: false,
  stageTallies: false,
};
/** Damage to a larger file is noticed when a statement meets it, or by `doctor`. */
const CHECKED_AT_START_BYTES = 100e6;
const QUERY_THREADS = 3;
/** A thread takes some 25 MB, so a spare one soon ends. */
const IDLE_MS = 20 * SECOND;
const SEARCH_LIMIT_MS = 10 * SECOND;

/** Threads that have a connection each. One is always ready, and others start when it is busy. */
class Threads {
  private readonly pool: Piscina<Call, Answer>;
  private readonly path: string;

  constructor(workerData: ThreadData, maxThreads: number) {
    this.path = workerData.path;
    this.pool = new Piscina({
      filename: new URL('./sqlite-thread.js', import.meta.url).href,
      workerData,
      minThreads: 1,
      maxThreads,
      idleTimeout: IDLE_MS,
      resourceLimits: { maxYoungGenerationSizeMb: 8 },
    });
  }

  /** Has these methods of an object run on the threads' own copy of it. */
  take<Part extends keyof Parts>(
    part: Part,
    object: object,
    methods: (keyof NonNullable<Parts[Part]>)[],
  ): void {
    for (const method of methods as string[])
      Reflect.set(object, method, (...args: unknown[]) => this.call({ part, method, args }));
  }

  private async call(call: Call): Promise<unknown> {
    if (call.part !== 'store' || call.method === 'write') refuseIfDamaged(this.path);
    const { value, failure } = await this.pool.run(call);
    if (failure === undefined) return value;
    if (failure.fault === 'damaged') noteDamage(this.path, failure.message);
    throw new StagewatchError(failure.fault, failure.message);
  }
}

/** Moves all but the quick methods of the embedded store to threads. */
export function withQueryThreads(store: Store): Store {
  if (!(store instanceof SqliteStore)) return store;
  // What it finds is remembered, and the service reports it as it runs.
  if (statSync(store.location).size <= CHECKED_AT_START_BYTES) store.checkPages().catch(() => undefined);
  const threads = new Threads({ path: store.location, searchLimitMs: SEARCH_LIMIT_MS }, QUERY_THREADS);
  const methods = Object.keys(IS_QUICK) as (keyof typeof IS_QUICK)[];
  threads.take(
    'store',
    store,
    methods.filter((method) => !IS_QUICK[method]),
  );
  return store;
}

/** One thread makes all the journal's writes, in the order that they are asked for. */
export function withThreads(storage: Storage, outboxBytes: number): Storage {
  const { local, journal, alertJournal, outbox } = storage;
  const writer = new Threads({ path: local.location, ...(outbox && { outboxBytes }) }, 1);
  writer.take('journal', journal, ['write', 'tidy']);
  writer.take('alertJournal', alertJournal, ['decide', 'postpone', 'remove']);
  if (outbox !== null) writer.take('outbox', outbox, ['settle']);
  withQueryThreads(local);
  return storage;
}

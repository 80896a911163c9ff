import { afterEach } from '@jest/globals';
import { AlertHistory } from '../../src/alerting/alert-history.js';
import { Alerter } from '../../src/alerting/alerter.js';
import { alertPolicy } from '../../src/alerting/decide.js';
import { Dispatcher } from '../../src/alerting/dispatcher.js';
import { settingsSchema } from '../../src/app/settings/schema.js';
import { IngestCounters } from '../../src/health/counters.js';
import { Linker } from '../../src/ingest/linker.js';
import { Pushes } from '../../src/ingest/pushes.js';
import { Changes } from '../../src/runtime/changes.js';
import { SqliteAlertJournal } from '../../src/storage/sqlite/alert-journal.js';
import { openDatabase } from '../../src/storage/sqlite/database.js';
import { SqliteJournal } from '../../src/storage/sqlite/journal.js';
import { SqliteStore } from '../../src/storage/sqlite/store.js';
import { engine, START } from './read.js';
import { steppedClock } from './stepped-clock.js';

let stopping = new AbortController();
afterEach(() => stopping.abort());

/** Runs tasks until the test ends, or until the function that it returns is called. */
export function running(...tasks) {
  const own = new AbortController();
  if (stopping.signal.aborted) stopping = new AbortController();
  stopping.signal.addEventListener('abort', () => own.abort(), { signal: own.signal });
  const all = Promise.all(tasks.map((task) => task.run(own.signal)));
  return () => (own.abort(), all);
}

export function memoryLog() {
  const lines = [];
  const keep = (_, message) => lines.push(message);
  return { lines, info: keep, warn: keep, error: keep };
}

/** A notifier that keeps what it takes. Set its `fault` to a function that throws, to make it fail. */
export function memoryNotifier(name = 'webhook', tracksAlerts = false) {
  const notifier = {
    name,
    tracksAlerts,
    tries: 0,
    taken: [],
    fault: () => {},
    async send(alert) {
      notifier.tries++;
      notifier.fault(alert);
      notifier.taken.push(alert);
    },
  };
  return notifier;
}

/** A writer's alerting in this process, on a store in memory and a stepped clock. */
export function alertingWriter({ notifiers = [memoryNotifier()], ...given } = {}) {
  const [clock, changes, log] = [steppedClock(START), new Changes(), memoryLog()];
  const database = openDatabase(':memory:');
  const store = new SqliteStore(database);
  const keep = (batch) => store.writer.apply(batch);
  const settings = settingsSchema.parse(given);
  const status = { store: { trouble: null }, journal: null, sources: [], streams: [] };
  const parts = {
    ...{ clock, changes, log, settings, engine, store, local: store, notifiers, writer: 'test' },
    journal: new SqliteJournal(database, keep, { clock, changes }),
    alertJournal: new SqliteAlertJournal(database, keep, clock),
    history: new AlertHistory({ store, clock }),
    linker: new Linker(store),
    counters: new IngestCounters(),
    monitor: { status },
    policy: alertPolicy(settings, () => null),
  };
  const pushes = new Pushes(parts);
  let stop;
  const writer = {
    ...parts,
    status,
    sent: notifiers[0].taken,
    async restart(changed = {}) {
      await stop?.();
      const dispatcher = new Dispatcher({ ...parts, ...changed });
      stop = running(dispatcher, new Alerter({ ...parts, dispatcher }));
      await clock.step();
    },
    stop: () => stop(),
    async push(text, stream = 'pipeline') {
      await pushes.text(stream, Buffer.from(text), undefined);
      await clock.step();
    },
  };
  void writer.restart();
  return writer;
}

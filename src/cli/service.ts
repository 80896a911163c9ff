import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { StagewatchError } from '../model/errors.js';
import type { Log } from '../model/source.js';
import type { Store } from '../model/store.js';
import { listed } from '../model/wording.js';
import { startServer } from '../server/server.js';
import type { LoadedSettings } from '../settings/load.js';
import { DEFAULT_DATA_DIR } from '../settings/schema.js';
import { Follower } from '../usecases/follower.js';
import { Queries } from '../usecases/queries.js';
import { createEngine } from '../wiring/engine.js';
import type { Followed } from '../wiring/sources.js';
import { openStorage } from '../wiring/storage.js';
import { createLog } from './service-log.js';

const FORMAT_CHECK_MS = 1500;

/** Runs the service until it is told to stop. */
export async function runService(
  settings: LoadedSettings,
  follow: (log: Log) => Promise<Followed>,
): Promise<void> {
  const log = createLog(settings.log_level);
  const engine = createEngine(settings);
  const { sources, descriptions } = await follow(log);
  const storage = await openStorage(settings);
  const { store } = storage;
  await refuseUnreadableFormat(store);

  const signalled = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  const follower = new Follower({ ...storage, sources, engine, log });
  const server = await startServer({ queries: new Queries(store), follower }, settings, log);
  greet(log, server.url, descriptions, store.location, settings);

  await signalled;
  log.info({}, 'Stopping.');
  await server.close();
  await Promise.race([storage.close(), sleep(1000)]);
  // A request to a frozen store would keep the process alive. All that was read is in the journal.
  process.exit();
}

/** A store that is down does not hold up the start. One that can never be used stops it. */
async function refuseUnreadableFormat(store: Store): Promise<void> {
  const checked = store.ping().catch((error: unknown) => {
    if (!(error instanceof StagewatchError && error.isRetryable)) throw error;
  });
  await Promise.race([checked, sleep(FORMAT_CHECK_MS, undefined, { ref: false })]);
}

function greet(log: Log, url: string, followed: string[], location: string, settings: LoadedSettings): void {
  const following =
    followed.length === 0
      ? 'Following nothing (give paths, or --namespace)'
      : `Following ${listed(followed)}`;
  const embedded = settings.data_dir === DEFAULT_DATA_DIR ? '' : ` --data-dir ${settings.data_dir}`;
  const store = location.startsWith('http')
    ? ` --elasticsearch ${location} --index-prefix ${settings.index_prefix}`
    : embedded;
  log.info({ url }, `Listening on ${url}. ${following}, and storing in ${location}.`);
  log.info({}, `Submissions: ${url}/api/v1/submissions, or: npx stagewatch submissions${store}`);
  log.info({}, `A timeline:  ${url}/api/v1/submissions/ID/timeline, or: npx stagewatch timeline ID${store}`);
  log.info({}, `The API:     ${url}/openapi.json`);
}

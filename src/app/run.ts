import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { alertPolicy, createNotifiers } from '../alerting/notifiers/configured.js';
import { StagewatchError } from '../core/model/errors.js';
import { listed } from '../core/model/wording.js';
import { createEngine } from '../ingest/engine.js';
import type { Followed } from '../ingest/sources/configured.js';
import type { Log } from '../ingest/sources/source.js';
import { keepHeapSmall } from '../runtime/heap.js';
import type { Tracer } from '../runtime/tracing.js';
import { openStorage, openStore } from '../storage/open.js';
import type { Store } from '../storage/store.js';
import { tracerFor } from '../telemetry/configured.js';
import { refuseOpenAddress } from './access.js';
import { createLog } from './log.js';
import type { Service } from './parts.js';
import { startServer } from './server.js';
import type { LoadedSettings } from './settings/load.js';
import { DEFAULT_DATA_DIR } from './settings/schema.js';
import { replicaOf, type WriterParts, writingService } from './writer.module.js';

interface Assembled {
  service: Service;
  store: Store;
  /** What it does, for the greeting. */
  role: string;
  close: () => Promise<void>;
}

const FORMAT_CHECK_MS = 1500;

/** Runs the service until it is told to stop. */
export async function runService(
  settings: LoadedSettings,
  follow: (log: Log) => Promise<Followed>,
): Promise<void> {
  refuseOpenAddress(settings);
  keepHeapSmall('service');
  const log = createLog(settings);
  let ownUrl: string | null = null;
  const policy = alertPolicy(settings, () => ownUrl);
  const tracer = await tracerFor(process.env, policy.webUrl, log);
  const { service, store, role, close } = await (settings.read_only
    ? asReplica(settings, tracer)
    : asWriter(follow, { settings, policy, tracer, log }));
  await refuseUnreadableFormat(store);

  const signalled = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]);
  const server = await startServer(service, settings, log);
  ownUrl = server.url;
  // Only now, so that a service that cannot listen has read nothing.
  await service.writer?.start().catch(async (error: unknown) => {
    await server.close();
    throw error;
  });
  greet(log, server.url, role, store.location, settings);

  await signalled;
  log.info({}, 'Stopping.');
  await server.close();
  for (const finish of [() => tracer?.close(), close]) await Promise.race([finish(), sleep(1000)]);
  // A request to a frozen store would keep the process alive. All that was read is in the journal.
  process.exit();
}

async function asReplica(settings: LoadedSettings, tracer: Tracer | null): Promise<Assembled> {
  const store = await openStore(settings, 'create');
  return { service: replicaOf(store, tracer), store, role: 'Answering from', close: () => store.close() };
}

async function asWriter(
  follow: (log: Log) => Promise<Followed>,
  parts: Pick<WriterParts, 'settings' | 'policy' | 'tracer' | 'log'>,
): Promise<Assembled> {
  const { settings, log } = parts;
  const [engine, notifiers] = [createEngine(settings), createNotifiers(settings)];
  const followed = await follow(log);
  const storage = await openStorage(settings);
  const following =
    followed.descriptions.length === 0
      ? 'Taking pushes only (to follow logs, give paths or --namespace)'
      : `Following ${listed(followed.descriptions)}`;
  return {
    service: writingService({ ...parts, engine, followed, notifiers, storage }),
    store: storage.store,
    role: `${following}, and storing in`,
    close: () => storage.close(),
  };
}

/** A store that is down does not hold up the start. One that can never be used stops it. */
async function refuseUnreadableFormat(store: Store): Promise<void> {
  const checked = store.ping().catch((error: unknown) => {
    if (!(error instanceof StagewatchError && error.isRetryable)) throw error;
  });
  await Promise.race([checked, sleep(FORMAT_CHECK_MS, undefined, { ref: false })]);
}

function greet(log: Log, url: string, role: string, location: string, settings: LoadedSettings): void {
  const embedded = settings.data_dir === DEFAULT_DATA_DIR ? '' : ` --data-dir ${settings.data_dir}`;
  const store = location.startsWith('http')
    ? ` --elasticsearch ${location} --index-prefix ${settings.index_prefix}`
    : embedded;
  log.info({ url }, `Listening on ${url}. ${role} ${location}.`);
  log.info({}, `The page:    ${url}/`);
  log.info({}, `Submissions: ${url}/api/v1/submissions, or: npx stagewatch submissions${store}`);
  log.info({}, `A timeline:  ${url}/api/v1/submissions/ID/timeline, or: npx stagewatch timeline ID${store}`);
  log.info({}, `The API:     ${url}/openapi.json`);
}

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { StagewatchError } from '../core/model/errors.js';
import { systemClock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import { certificateIn } from '../runtime/text-files.js';
import type { ElasticsearchOptions } from './elasticsearch/connection.js';
import type { ElasticsearchStore } from './elasticsearch/store.js';
import type { AlertJournal, Journal, Outbox } from './journal.js';
import type { Upgrade } from './migrations/migration.js';
import type { StorageSettings } from './settings.js';
import { openDatabase, openForQueries, withSmallCache } from './sqlite/database.js';
import { copyJournal, type JournalContext } from './sqlite/journal.js';
import { lockJournal } from './sqlite/lock.js';
import { partsOf } from './sqlite/parts.js';
import { scrub } from './sqlite/scrub.js';
import { SqliteStore } from './sqlite/store.js';
import type { Store } from './store.js';

export interface Storage {
  store: Store;
  /** The store itself, where that is embedded. Otherwise the journal's working copies of recent submission records and alerts. */
  local: Store;
  journal: Journal;
  alertJournal: AlertJournal;
  outbox: Outbox | null;
  /** Throws if any page of the journal's file is damaged. */
  checkPages(): Promise<void>;
  /** Takes over the embedded store's place in every source. */
  adoptEmbeddedJournal(): void;
  /** Masks the secrets in the journal's file. */
  scrub(): void;
  /** Refuses if another service has the journal, and then says `fix`. */
  lock(fix?: string): Promise<void>;
  close(): Promise<void>;
}

export function embeddedPath({ data_dir }: StorageSettings): string {
  return join(data_dir, 'stagewatch.db');
}

export function isRemote({ elasticsearch, elasticsearch_cloud_id }: StorageSettings): boolean {
  return (elasticsearch ?? elasticsearch_cloud_id) !== undefined;
}

/** Each destination has a journal of its own, since each has been sent different lines. */
export function journalPath(settings: StorageSettings): string {
  return isRemote(settings)
    ? join(settings.data_dir, `journal-${settings.index_prefix}.db`)
    : embeddedPath(settings);
}

/** For a one-off command. Where there is no `existing` store, an empty one stands in and nothing is created. */
export async function openStore(
  settings: StorageSettings & { read_only?: boolean },
  which: 'existing' | 'create',
): Promise<Store> {
  const remote = await remoteStore(settings);
  if (remote !== null) return remote;
  const path = embeddedPath(settings);
  if (which === 'existing' && !existsSync(path)) return new SqliteStore(openDatabase(':memory:'));
  return new SqliteStore(
    which === 'existing' || settings.read_only === true ? openForQueries(path) : openDatabase(path),
  );
}

/** For the service, and for the commands that look after its journal. */
export async function openStorage(
  settings: StorageSettings,
  context: JournalContext & { log?: Log } = { clock: systemClock },
): Promise<Storage> {
  const { log } = context;
  const upgrade = log && { tell: (sentence: string) => log.info({}, sentence) };
  const remote = await remoteStore(settings, upgrade);
  const database = withSmallCache(openDatabase(journalPath(settings), upgrade));
  const { store: embedded, ...parts } = partsOf(
    database,
    remote === null ? undefined : settings.journal_limit_mb * 1e6,
    context,
  );
  let lock: { close(): void } | undefined;
  return {
    store: remote ?? embedded,
    local: embedded,
    ...parts,
    checkPages: () => embedded.checkPages(),
    adoptEmbeddedJournal: () => copyJournal(embeddedPath(settings), database),
    scrub: () => scrub(database),
    lock: async (fix) => {
      lock = await lockJournal(journalPath(settings), context.clock, fix);
    },
    close: async () => {
      lock?.close();
      await remote?.close();
      await embedded.close();
    },
  };
}

export async function remoteStore(
  settings: StorageSettings,
  upgrade?: Partial<Upgrade>,
): Promise<ElasticsearchStore | null> {
  const server = remoteServer(settings);
  if (server === null) return null;
  // The client takes longer to load than a query on the embedded store takes to answer.
  const { ElasticsearchStore } = await import('./elasticsearch/store.js');
  return new ElasticsearchStore(server, upgrade);
}

/** Null where the store is embedded. */
export function remoteServer(settings: StorageSettings): ElasticsearchOptions | null {
  const { elasticsearch_cloud_id: cloudId, elasticsearch_ca_file: caFile } = settings;
  const url = settings.elasticsearch ?? (cloudId === undefined ? undefined : addressOfCloud(cloudId));
  if (url === undefined) return null;
  return {
    url,
    indexPrefix: settings.index_prefix,
    apiKey: settings.elasticsearch_api_key,
    username: settings.elasticsearch_username,
    password: settings.elasticsearch_password,
    ca: certificateIn(caFile),
  };
}

/** A Cloud id is `name:base64(host$elasticsearch$kibana)`. */
function addressOfCloud(id: string): string {
  const [host = '', deployment = ''] = Buffer.from(id.slice(id.indexOf(':') + 1), 'base64')
    .toString()
    .split('$');
  const url = `https://${deployment}.${host}`;
  if (deployment !== '' && URL.canParse(url)) return url;
  throw new StagewatchError(
    'bad_input',
    "elasticsearch_cloud_id is not a Cloud id. Copy it from the deployment's page.",
  );
}

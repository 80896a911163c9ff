import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { StagewatchError } from '../model/errors.js';
import type { Journal, Outbox, Store } from '../model/store.js';
import type { Settings } from '../settings/schema.js';
import { unreadable } from '../sources/files/paths.js';
import { openDatabase } from '../stores/sqlite/database.js';
import { SqliteJournal } from '../stores/sqlite/journal.js';
import { SqliteOutbox } from '../stores/sqlite/outbox.js';
import { SqliteStore } from '../stores/sqlite/store.js';

export interface Storage {
  store: Store;
  journal: Journal;
  outbox: Outbox | null;
  close(): Promise<void>;
}

const EMBEDDED_FILE = 'stagewatch.db';

/** For a one-off command. Where there is no `existing` store, an empty one stands in and nothing is created. */
export async function openStore(settings: Settings, which: 'existing' | 'create'): Promise<Store> {
  const remote = await remoteStore(settings);
  if (remote !== null) return remote;
  const path = join(settings.data_dir, EMBEDDED_FILE);
  return new SqliteStore(openDatabase(which === 'existing' && !existsSync(path) ? ':memory:' : path));
}

/** For the service. Each destination has a journal of its own, since each has been sent different lines. */
export async function openStorage(settings: Settings): Promise<Storage> {
  const remote = await remoteStore(settings);
  const database = openDatabase(
    join(settings.data_dir, remote === null ? EMBEDDED_FILE : `journal-${settings.index_prefix}.db`),
  );
  const embedded = new SqliteStore(database);
  const outbox = remote === null ? null : new SqliteOutbox(database);
  return {
    store: remote ?? embedded,
    journal: new SqliteJournal(database, (batch) => {
      if (outbox === null) embedded.writer.apply(batch);
      else outbox.append(batch);
    }),
    outbox,
    close: async () => {
      await remote?.close();
      await embedded.close();
    },
  };
}

async function remoteStore(settings: Settings): Promise<Store | null> {
  const { elasticsearch_cloud_id: cloudId, elasticsearch_ca_file: caFile } = settings;
  const url = settings.elasticsearch ?? (cloudId === undefined ? undefined : addressOfCloud(cloudId));
  if (url === undefined) return null;
  // The client takes longer to load than a query on the embedded store takes to answer.
  const { ElasticsearchStore } = await import('../stores/elasticsearch/store.js');
  return new ElasticsearchStore({
    url,
    indexPrefix: settings.index_prefix,
    apiKey: settings.elasticsearch_api_key,
    username: settings.elasticsearch_username,
    password: settings.elasticsearch_password,
    ca: caFile === undefined ? undefined : readCertificate(caFile),
  });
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

function readCertificate(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw unreadable(path, error);
  }
}

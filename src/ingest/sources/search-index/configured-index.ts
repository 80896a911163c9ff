import { StagewatchError } from '../../../core/model/errors.js';
import { certificateIn } from '../../../runtime/text-files.js';
import { remoteServer } from '../../../storage/open.js';
import type { StorageSettings } from '../../../storage/settings.js';
import type { IngestSettings } from '../../settings.js';
import { LogIndex } from './log-index.js';

/** The store's credentials are never sent to another cluster. */
export function configuredIndex(pattern: string, settings: IngestSettings & StorageSettings): LogIndex {
  const url = settings.from_elasticsearch;
  const server =
    url === undefined
      ? remoteServer(settings)
      : {
          url,
          apiKey: settings.from_elasticsearch_api_key,
          username: settings.from_elasticsearch_username,
          password: settings.from_elasticsearch_password,
          ca: certificateIn(settings.from_elasticsearch_ca_file),
        };
  if (server === null)
    throw new StagewatchError(
      'bad_input',
      `Name the cluster that has ${pattern}, with --from-elasticsearch URL.`,
    );
  return new LogIndex({ pattern, filter: settings.from_filter, server, isForeign: url !== undefined });
}

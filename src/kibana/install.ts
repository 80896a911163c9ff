import { rulesFor, savedObjectsFor, type Site } from '../../dashboards/index.js';
import { StagewatchError } from '../core/model/errors.js';
import { publicUrlOf } from '../runtime/setting-types.js';
import { certificateIn } from '../runtime/text-files.js';
import { KibanaClient } from './client.js';
import { importObjects, installRule, type Receipt, requireSpace } from './installer.js';
import { asNdjson } from './objects.js';
import type { KibanaSettings } from './settings.js';

export type { Receipt };

function siteOf({ index_prefix, public_url }: KibanaSettings, space: string): Site {
  return { prefix: index_prefix, space, webUrl: publicUrlOf({ public_url }) };
}

export function importFile(settings: KibanaSettings): string {
  return asNdjson(savedObjectsFor(siteOf(settings, settings.kibana_space)));
}

export async function installInKibana(settings: KibanaSettings, withRules: boolean): Promise<Receipt[]> {
  const { kibana_url: url, kibana_ca_file: caFile } = settings;
  if (url === undefined) throw new StagewatchError('bad_input', 'Say where Kibana is, with --url.');
  const kibana = new KibanaClient({
    url,
    space: settings.kibana_space,
    apiKey: settings.kibana_api_key,
    username: settings.kibana_username,
    password: settings.kibana_password,
    ca: certificateIn(caFile),
  });
  try {
    const site = siteOf(settings, kibana.space);
    await requireSpace(kibana);
    const receipts = await importObjects(kibana, savedObjectsFor(site));
    for (const rule of withRules ? rulesFor(site, settings.kibana_rule_consumer) : [])
      receipts.push(await installRule(kibana, rule));
    return receipts;
  } finally {
    await kibana.close();
  }
}

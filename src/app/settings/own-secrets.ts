import { MASK } from '../../core/parse/secrets.js';
import type { Settings } from './schema.js';

const SHORTEST = 4;

/** The secrets among the settings, so that no message can give one away. A hook's path is one. */
export function ownSecrets(settings: Settings): string[] {
  const notifiers = Object.values(settings.alert_notifiers);
  const hooks = [settings.alert_webhook, settings.alert_slack, ...notifiers.map(({ url }) => url)];
  const addresses = [
    ...hooks,
    settings.elasticsearch,
    settings.from_elasticsearch,
    settings.alert_alertmanager,
    settings.kibana_url,
  ].flatMap((url) => (url === undefined ? [] : new URL(url)));
  return [
    ...hooks,
    ...addresses.map(({ password }) => password),
    ...notifiers.map(({ secret }) => secret),
    settings.alert_webhook_secret,
    settings.read_token,
    settings.write_token,
    settings.elasticsearch_api_key,
    settings.elasticsearch_password,
    settings.from_elasticsearch_api_key,
    settings.from_elasticsearch_password,
    settings.kibana_api_key,
    settings.kibana_password,
  ].filter((secret): secret is string => secret !== undefined && secret.length >= SHORTEST);
}

export function withoutSecrets(text: string, secrets: string[]): string {
  return secrets.reduce((clean, secret) => clean.replaceAll(secret, MASK), text);
}

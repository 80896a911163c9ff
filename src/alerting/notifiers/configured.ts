import type { LoadedSettings } from '../../app/settings/load.js';
import type { Settings } from '../../app/settings/schema.js';
import { RULE_NAMES } from '../../core/model/alerts.js';
import { StagewatchError } from '../../core/model/errors.js';
import { listed } from '../../core/model/wording.js';
import type { Policy } from '../decide.js';
import { alertmanager } from './alertmanager.js';
import type { Notifier } from './notifier.js';
import { slack } from './slack.js';
import { webhook } from './webhook.js';

/** `ownUrl` is where the service listens, once it does. */
export function alertPolicy(settings: Settings, ownUrl: () => string | null = () => null): Policy {
  return {
    rules: settings.alert_rules,
    maxAgeMs: settings.alert_max_age_s * 1000,
    webUrl: () => settings.public_url?.replace(/\/+$/, '') ?? ownUrl(),
  };
}

/** Refuses a rule that is routed to a notifier that there is not. */
export function createNotifiers(settings: LoadedSettings): Notifier[] {
  const { alert_webhook, alert_webhook_secret: secret, alert_slack, alert_alertmanager } = settings;
  const described: Settings['alert_notifiers'] = {
    ...(alert_webhook && { webhook: { type: 'webhook', url: alert_webhook, secret } }),
    ...(alert_slack && { slack: { type: 'slack', url: alert_slack } }),
    ...(alert_alertmanager && { alertmanager: { type: 'alertmanager', url: alert_alertmanager } }),
    ...settings.alert_notifiers,
  };
  const names = Object.keys(described);
  const faults = RULE_NAMES.flatMap((rule) =>
    (settings.alert_rules[rule].notify ?? []).flatMap((name, at) =>
      names.includes(name)
        ? []
        : `${settings.placeOf('alert_rules', rule, 'notify', at)}: there is no notifier "${name}"`,
    ),
  );
  if (faults.length > 0) {
    const known = names.length === 0 ? 'None is set up.' : `Choose from ${listed(names, 'or')}.`;
    throw new StagewatchError('bad_input', `${faults.join('; ')}. ${known}`);
  }
  return Object.entries(described).map(([name, { type, url, secret: own }]) =>
    type === 'webhook' ? webhook({ name, url }, own) : { slack, alertmanager }[type]({ name, url }),
  );
}

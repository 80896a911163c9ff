import { StagewatchError } from '../../core/model/errors.js';
import { listed } from '../../core/model/wording.js';
import type { Clock } from '../../runtime/clock.js';
import type { SettingPlaces } from '../../runtime/setting-types.js';
import type { AlertSettings } from '../settings.js';
import { alertmanager } from './alertmanager.js';
import type { Notifier } from './notifier.js';
import { slack } from './slack.js';
import { webhook } from './webhook.js';

/** Refuses a rule that is routed to a notifier that does not exist. */
export function createNotifiers(settings: AlertSettings & SettingPlaces, clock: Clock): Notifier[] {
  const { alert_webhook, alert_webhook_secret: secret, alert_slack, alert_alertmanager } = settings;
  const described: AlertSettings['alert_notifiers'] = {
    ...(alert_webhook && { webhook: { type: 'webhook', url: alert_webhook, secret } }),
    ...(alert_slack && { slack: { type: 'slack', url: alert_slack } }),
    ...(alert_alertmanager && { alertmanager: { type: 'alertmanager', url: alert_alertmanager } }),
    ...settings.alert_notifiers,
  };
  const names = Object.keys(described);
  const routes = Object.entries(settings.alert_rules).flatMap(([rule, own]) => [
    { path: [rule], notify: own.notify },
    ...Object.entries(own.by_owner ?? {}).map(([owner, { notify }]) => ({
      path: [rule, 'by_owner', owner],
      notify,
    })),
  ]);
  const faults = routes.flatMap(({ path, notify = [] }) =>
    notify.flatMap((name, at) =>
      names.includes(name)
        ? []
        : `${settings.placeOf('alert_rules', ...path, 'notify', at)}: there is no notifier "${name}"`,
    ),
  );
  if (faults.length > 0) {
    const known = names.length === 0 ? 'None is set up.' : `Choose from ${listed(names, 'or')}.`;
    throw new StagewatchError('bad_input', `${faults.join('; ')}. ${known}`);
  }
  return Object.entries(described).map(([name, { type, url, secret: own }]) =>
    ({ webhook, slack, alertmanager })[type]({ name, url }, clock, own),
  );
}

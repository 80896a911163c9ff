import { createHmac } from 'node:crypto';
import { SECOND } from '../../core/model/units.js';
import type { Clock } from '../../runtime/clock.js';
import type { Notifier } from './notifier.js';
import { postJson, type Target } from './post.js';

/** Posts the alert itself, with the headers of the Standard Webhooks specification. */
export function webhook(target: Target, clock: Clock, secret: string | undefined): Notifier {
  const key =
    secret?.startsWith('whsec_') === true ? Buffer.from(secret.slice('whsec_'.length), 'base64') : secret;
  return {
    name: target.name,
    tracksAlerts: false,
    send(alert, stop): Promise<void> {
      const [id, timestamp, body] = [
        `${alert.id}-${alert.state}`,
        String(Math.floor(clock.now() / SECOND)),
        JSON.stringify(alert),
      ];
      const signature =
        key && `v1,${createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64')}`;
      const headers = {
        'webhook-id': id,
        'webhook-timestamp': timestamp,
        ...(signature && { 'webhook-signature': signature }),
      };
      return postJson(target, body, headers, stop);
    },
  };
}

import * as z from 'zod';
import { HOUR, SECOND } from '../core/model/units.js';
import { address, seconds, type SettingsOf, text, wholeNumber } from '../runtime/setting-types.js';
import { ruleSettingsSchema } from './rules/index.js';

const hook = address('https://alerts.example.com/hook');

const notifier = z.strictObject({
  type: z.enum(['webhook', 'slack', 'alertmanager']),
  url: hook,
  secret: text.optional(),
});

export const alertSettings = {
  alert_webhook: hook.optional().describe('Post each alert to this address, as the notifier `webhook`'),
  alert_webhook_secret: text.optional().describe('Sign those posts with this'),
  alert_slack: hook.optional().describe("A Slack incoming webhook's address, as the notifier `slack`"),
  alert_alertmanager: address('http://localhost:9093')
    .optional()
    .describe("Alertmanager's address, as the notifier `alertmanager`"),
  alert_notifiers: z
    .record(z.string(), notifier)
    .default({})
    .describe('More notifiers by name, each with `type`, `url` and perhaps `secret`'),
  alert_rules: ruleSettingsSchema.prefault({}).describe('[Thresholds and routing](alerts.md#rules), by rule'),
  // A log without a zone may be 12 hours behind UTC, and live all the same.
  alert_max_age_s: seconds
    .default((14 * HOUR) / SECOND)
    .describe('Alerts from lines older than this are recorded, but not sent'),
  alert_flood_limit: wholeNumber
    .default(10)
    .describe('How many notifications one rule may send in a window. The rest are sent together at its end'),
  alert_flood_window_s: seconds.default(60).describe('The length of that window'),
};

export type AlertSettings = SettingsOf<typeof alertSettings>;

import * as z from 'zod';
import { alertSettings } from '../../alerting/settings.js';
import { ingestSettings } from '../../ingest/settings.js';
import { kibanaSettings } from '../../kibana/settings.js';
import { probeSettings } from '../../probing/settings.js';
import { address, number, text, yesOrNo } from '../../runtime/setting-types.js';
import { storageSettings } from '../../storage/settings.js';

const token = text.refine(
  (value) => /^[\x21-\x7e]{8,}$/.test(value),
  'expected 8 or more printable characters, without spaces',
);

export const settingsSchema = z.strictObject({
  ...storageSettings,
  host: text.default('127.0.0.1').describe('The address that the service listens on'),
  port: number('a port from 0 to 65535', (value) => Number.isInteger(value) && value >= 0 && value <= 65_535)
    .default(7420)
    .describe('Its port; 0 takes any that is free'),
  public_url: address('https://stagewatch.example.com')
    .optional()
    .describe("The service's address as people reach it, for links and for a proxy's `Host`"),
  read_token: token.optional().describe('The bearer token for queries'),
  write_token: token.optional().describe('The bearer token for pushes, silences and probes'),
  allow_unauthenticated: yesOrNo.default(false).describe('Listen beyond loopback without a token'),
  read_only: yesOrNo.default(false).describe('Only answer queries, as a replica'),
  log_level: z
    .enum(['debug', 'info', 'warn', 'error', 'silent'])
    .default('info')
    .describe("The level of the service's own log"),

  ...ingestSettings,
  ...alertSettings,
  ...probeSettings,
  ...kibanaSettings,
});

export type Settings = z.infer<typeof settingsSchema>;
export type SettingName = keyof Settings;

/** Whether a variable gives the setting as YAML or JSON, and not as plain text. */
export function isStructured(name: SettingName): boolean {
  const { type } = z.toJSONSchema(settingsSchema.shape[name], { unrepresentable: 'any' });
  return type === 'object' || type === 'array';
}

/** In a settings file, a path is relative to that file. */
export function isPath(name: SettingName): boolean {
  return /_(?:dir|file)$/.test(name);
}

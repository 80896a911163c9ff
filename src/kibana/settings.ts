import { address, type SettingsOf, text } from '../runtime/setting-types.js';
import { DEFAULT_SPACE } from './objects.js';

export const kibanaSettings = {
  kibana_url: address('http://localhost:5601')
    .optional()
    .describe("Kibana's address with its base path, for `kibana install`"),
  kibana_space: text
    .refine(
      (value) => /^[a-z0-9_-]+$/.test(value),
      'expected a space\'s id: lower-case letters, digits, "-" and "_"',
    )
    .default(DEFAULT_SPACE)
    .describe('The space to install into'),
  kibana_api_key: text
    .refine((value) => /^[\x21-\x7e]+$/.test(value), 'expected a key in its base64 form, on one line')
    .optional()
    .describe('An API key for Kibana, in its base64 form'),
  kibana_username: text.optional().describe("For Kibana's basic authentication"),
  kibana_password: text.optional().describe("For Kibana's basic authentication"),
  kibana_ca_file: text.optional().describe("The PEM file of the CA that signed Kibana's certificate"),
  kibana_rule_consumer: text
    .default('stackAlerts')
    .describe('The Kibana feature whose privileges govern the rules'),
};

export type KibanaSettings = SettingsOf<typeof kibanaSettings> & {
  index_prefix: string;
  public_url?: string | undefined;
};

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { loadSettings } from '../../src/app/settings/load.js';
import { temporaryFolder } from '../support/processes.js';

test.each([
  ['```yaml\nport: 1\nhost: a\n```\n', /:1: .*code fence/],
  ['port: 1\nhost:\u00a0a\nnamespace: b\n', /:2: .*no-break space/],
])('settings that were copied as %j are refused by their cause', (text, words) => {
  const config = join(temporaryFolder(), 'settings.yaml');
  writeFileSync(config, text);
  expect(() => loadSettings({ config }, {})).toThrow(words);
});

import { join } from 'node:path';
import { test } from '@jest/globals';
import { temporaryFolder } from '../support/processes.js';
import { expectToCarryOn, FROZEN } from './carry-on.js';
import { thawDatabase } from './freezing.js';

test("the release's embedded store opens whole, and its logs and notifications carry on", async () => {
  const folder = temporaryFolder();
  thawDatabase(`${FROZEN}/sqlite.sql`, join(folder, 'stagewatch.db'), folder);
  await expectToCarryOn('sqlite', folder);
});

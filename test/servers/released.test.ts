import { join } from 'node:path';
import { test } from '@jest/globals';
import { expectToCarryOn, FROZEN } from '../released/carry-on.js';
import { thawDatabase, thawIndices } from '../released/freezing.js';
import { temporaryFolder } from '../support/processes.js';
import { SEARCH_URL, uniqueName } from '../support/rig.js';

test("the release's indices and journal open whole, and what was not shipped arrives", async () => {
  const [folder, prefix] = [temporaryFolder(), uniqueName()];
  thawDatabase(`${FROZEN}/elasticsearch.sql`, join(folder, `journal-${prefix}.db`), folder);
  await thawIndices(`${FROZEN}/elasticsearch.ndjson`, SEARCH_URL, prefix, folder);
  await expectToCarryOn('elasticsearch', folder, ['--elasticsearch', SEARCH_URL, '--index-prefix', prefix]);
});

import { beforeAll, expect, test } from '@jest/globals';
import { stagewatch, temporaryFolder } from '../support/processes.js';

const CODES = '\x1b]title\x07\x1bc\x9bJ\x08\x7f';
const ID = 'acme-otter_v2';
const LOG = `developer_uid: §
submission_id: ${ID}
model_repo: §
model_size: §
status: §
gpu_counts: {'§': 1}
Running pipeline stage §
Starting job with name §
Loading §:  41%|████      | 120/291 [00:04<00:06, 27.39it/s]
§, retrying in 5 seconds
ValueError: §
Pipeline stage § completed in 9s
Failed to get response for submission ${ID}: §
an unknown §
${ID} status is now failed due to §
§ status is now deployed
`.replaceAll('§', `x${CODES}`);

const store = ['--data-dir', temporaryFolder()];
beforeAll(() => stagewatch(['ingest', ...store], { input: LOG }));

test.each([
  ['parse'],
  ['ingest', ...store],
  ['submissions', ...store],
  ['timeline', ID, ...store],
  ['timeline', `x${CODES}x`, ...store],
  ['events', ...store],
  ['stages', '--group-by', 'gpu', ...store],
  ['compare', ID, ID, ...store],
  ['grammar', 'unknown', ...store],
  ['grammar', 'explain', `Running pipeline stage x${CODES} again`],
])('%s shows control codes and sends none (%#)', async (...args) => {
  const { stdout, stderr } = await stagewatch(args, { input: LOG });
  expect(stdout + stderr).toContain('\\u001b]');
  // eslint-disable-next-line no-control-regex -- they are what must be absent
  expect(stdout + stderr).not.toMatch(/[\x00-\x09\x0b-\x1f\x7f-\x9f]/);
});

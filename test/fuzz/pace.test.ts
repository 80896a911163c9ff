import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { WITHDRAWN } from '../../src/alerting/decide.js';
import { MINUTE } from '../../src/core/model/units.js';
import { START } from '../support/read.js';
import { converted, failingCheck, stamped } from '../support/scripts.js';
import { alertingWriter } from '../support/writer.js';
import { effort, TIMEOUT_MS } from './fuzzing.js';

const status = (name) => `again_v1 status is now ${name} due to DeploymentManager action\n`;
const STEPS = {
  ...Object.fromEntries(['failed', 'deployed', 'torndown', 'inactive'].map((name) => [name, status(name)])),
  'a job': converted('again-v1', 0.5),
  'a failed job': converted('again-v1', 0.5, 'failed'),
  'a failed request': failingCheck('again-v1'),
};

async function alertsAfter(pushes) {
  const writer = alertingWriter();
  for (const text of pushes) await writer.push(text);
  await writer.stop();
  const records = await writer.store.records('alert', {}, { limit: 99 });
  return records
    .filter(({ body }) => body.resolution !== WITHDRAWN)
    .map(({ name }) => name)
    .sort();
}

test(
  'failures that are read at once raise as many alerts as they would one at a time',
  async () => {
    await fc.assert(
      fc.asyncProperty(
        fc.array(fc.constantFrom(...Object.keys(STEPS)), { minLength: 2, maxLength: 5 }),
        async (names) => {
          const steps = names.map((name, at) => stamped(STEPS[name], START - (10 - at) * MINUTE));
          expect(await alertsAfter([steps.join('')])).toEqual(await alertsAfter(steps));
        },
      ),
      effort(0.4),
    );
  },
  TIMEOUT_MS,
);

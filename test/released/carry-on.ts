import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { eventually, serve } from '../support/processes.js';
import { startReceiver } from '../support/receiver.js';
import { converted } from '../support/scripts.js';
import { environmentAt, FOLLOWED, halvesOf, holdingsOf, REOPENED_AT, writeLog } from './scenario.js';

export const FROZEN = 'test/released/format-1';

/** Serves a thawed store and gives it the rest of its logs. It must come to what the release itself came to. */
export async function expectToCarryOn(name, folder, flags = []) {
  const { holdings, sentAfter } = JSON.parse(readFileSync(`${FROZEN}/${name}.expected.json`, 'utf8'));
  for (const log of FOLLOWED) writeLog(join(folder, log), halvesOf(FROZEN, log).join(''), REOPENED_AT);
  const hook = await startReceiver();
  const service = await serve(
    [
      '--data-dir',
      folder,
      '--alert-webhook',
      hook.url,
      ...flags,
      ...FOLLOWED.map((log) => join(folder, log)),
    ],
    { env: environmentAt(REOPENED_AT) },
  );
  await service.push('pipeline', halvesOf(FROZEN, 'pushed')[1]);

  const all = async (route) =>
    route === 'silences' ? (await service.get('/api/v1/silences')).body.items : service.all(route);
  await eventually(async () => expect(await holdingsOf(all, service.timeline)).toEqual(holdings));
  // The release kept no summaries, so the upgrade must have made one for each submission.
  expect((await service.get('/api/v1/report')).body.submissions).toBe((await all('submissions')).length);

  // Notifications go out in order, so every earlier one has arrived once this one has.
  const marker = 'firing stage_failed marker-v1';
  const sent = () => hook.taken.map(({ state, rule, submission }) => `${state} ${rule} ${submission}`).sort();
  await service.push('marker', converted('marker-v1', 1, 'failed'));
  await eventually(() => expect(sent()).toContain(marker));
  expect(sent().filter((each) => each !== marker)).toEqual(sentAfter);
  await service.stop();
}

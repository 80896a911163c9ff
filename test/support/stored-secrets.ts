import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { ask, eventually, serve, temporaryFolder } from './processes.js';
import { startReceiver } from './receiver.js';
import { failingCheck } from './scripts.js';

export const SECRET = 'ACME-77301';

/** Stores a secret that no pattern knows yet, masks it, and checks that the service then goes on with its open stage. */
export async function expectToMaskWhatIsStored(storeFlags = []) {
  const folder = temporaryFolder();
  const flags = ['--data-dir', folder, ...storeFlags];
  // The hook is down, so the notifications stay in the journal.
  const hook = await startReceiver();
  hook.answer = () => [503];
  const first = await serve([...flags, '--alert-webhook', hook.url]);
  const failure = `Failed to get response for submission acme_v1: ('http://host.invalid/${SECRET}', 'refused')\n`;
  await first.push('page', `submission_id: acme_v1\nmodel_name: ${SECRET}\n`);
  await first.push('pipeline', `${failingCheck('acme-v1')}${failure.repeat(5)}badge ${SECRET}\n`);
  await eventually(async () => expect(JSON.stringify(await first.all('alerts'))).toContain(SECRET));
  await first.stop();
  const bytes = () =>
    readdirSync(folder)
      .map((file) => readFileSync(join(folder, file), 'latin1'))
      .join('');
  expect(bytes().includes(SECRET)).toBe(true);

  // The second pattern matches ids, which must stay as they are.
  const env = { STAGEWATCH_MASK_PATTERNS: JSON.stringify(['ACME-\\d+', 'page:\\S+']) };
  const found = await ask(['mask', '--dry-run', ...flags], { env });
  // The header is a seventh event only once its stream has been quiet for a while.
  expect([6, 7]).toContain(found.events);
  expect(found.timelines).toBe(1);
  expect(await ask(['mask', ...flags], { env })).toEqual(found);
  expect(bytes().match(new RegExp(`.{0,80}${SECRET}`, 'g'))).toBeNull();

  const second = await serve(flags, { env });
  await second.push('pipeline', `badge ${SECRET}\nPipeline stage StressChecker completed in 2.00s\n`);
  await eventually(async () =>
    expect((await second.timeline('acme-v1')).runs[0].stages.map((it) => it.duration_s)).toEqual([1.1, 2]),
  );
  const badges = async () => (await second.all('events', { search: 'badge' })).map(({ message }) => message);
  await eventually(async () => expect(await badges()).toEqual(['badge [masked]', 'badge [masked]']));
  await second.stop();
}

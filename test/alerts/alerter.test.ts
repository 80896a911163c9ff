import { expect, test } from '@jest/globals';
import { HOUR, MINUTE, SECOND } from '../../src/core/model/units.js';
import { START } from '../support/read.js';
import { converted, converting, failingCheck, stamped } from '../support/scripts.js';
import { alertingWriter } from '../support/writer.js';

const told = ({ sent }) => sent.map(({ rule, state }) => `${rule} ${state}`);

test('a failed request is sent before any time passes, and not again after a restart', async () => {
  const writer = alertingWriter();
  await writer.push(failingCheck('acme-v1'));
  expect(writer.sent).toMatchObject([{ rule: 'failed_requests', state: 'firing', submission: 'acme-v1' }]);
  await writer.restart();
  await writer.clock.step(MINUTE);
  expect(writer.sent).toHaveLength(1);
});

test('an alert resolves by itself at its expiry, and not before', async () => {
  const writer = alertingWriter({ alert_rules: { failed_requests: { resolve_after_s: 60 } } });
  await writer.push(failingCheck('acme-v1'));
  await writer.clock.step(59 * SECOND);
  expect(told(writer)).toEqual(['failed_requests firing']);
  await writer.clock.step(2 * SECOND);
  expect(writer.sent[1]).toMatchObject({
    state: 'resolved',
    resolved_at: new Date(START + MINUTE).toISOString(),
  });
});

test('old lines record their alert and notify nobody', async () => {
  const writer = alertingWriter();
  await writer.push(stamped(failingCheck('acme-v1'), START - 15 * HOUR));
  expect(await writer.store.records('alert', {}, { limit: 9 })).toMatchObject([{ body: { historic: true } }]);
  expect(writer.sent).toEqual([]);
});

test('a stage that overruns in silence alerts once it passes its limit, and resolves when it ends', async () => {
  const writer = alertingWriter();
  for (let number = 0; number < 10; number++)
    await writer.push(converted(`usual-v${number}`, 30), `s${number}`);
  await writer.push(stamped(converting('slow-v1'), START));
  await writer.clock.step(89 * SECOND);
  expect(told(writer)).toEqual([]);
  await writer.clock.step(3 * SECOND);
  expect(told(writer)).toEqual(['stage_slow firing']);
  await writer.push(stamped('Pipeline stage MKMLizer completed in 92.00s\n', writer.clock.now()));
  expect(told(writer)).toEqual(['stage_slow firing', 'stage_slow resolved']);
});

test("the service's trouble alerts only once it has lasted, and resolves when it ends", async () => {
  const writer = alertingWriter({ alert_rules: { no_input: { for_s: 20 } } });
  const matches = async (matched, ms) => {
    writer.status.sources = [{ description: 'logs/', matched, trouble: null }];
    await writer.clock.step(ms);
  };
  await matches(0, 15 * SECOND);
  await matches(1, 2 * SECOND);
  await matches(0, 15 * SECOND);
  expect(told(writer)).toEqual([]);
  await matches(0, 15 * SECOND);
  await matches(1, 2 * SECOND);
  expect(told(writer)).toEqual(['no_input firing', 'no_input resolved']);
});

test('a listener that fails hears of the submission again', async () => {
  const writer = alertingWriter();
  let calls = 0;
  writer.changes.on('timelines', () => {
    if (++calls === 1) throw new Error('not now');
  });
  await writer.push(failingCheck('acme-v1'));
  await writer.clock.step(3 * SECOND);
  expect([calls, told(writer)]).toEqual([2, ['failed_requests firing']]);
});

test.each(['one at a time', 'all at once'])(
  'each failure of a submission that is deployed again fires, and an earlier teardown resolves none: %s',
  async (pace) => {
    const writer = alertingWriter();
    const status = (name) => `again_v1 status is now ${name} due to DeploymentManager action\n`;
    const steps = [
      ...['failed', 'deployed', 'failed', 'torndown'].map(status),
      converted('again-v1', 3, 'failed'),
    ].map((text, at) => stamped(text, START - (10 - at) * MINUTE));
    for (const text of pace === 'all at once' ? [steps.join('')] : steps) await writer.push(text);
    expect(told(writer).filter((each) => each === 'stage_failed firing')).toHaveLength(3);
    expect(await writer.store.records('alert', { state: 'firing' }, { limit: 9 })).toMatchObject([
      { body: { stage: 'MKMLizer' } },
    ]);
  },
);

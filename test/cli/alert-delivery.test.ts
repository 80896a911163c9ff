import { describe, expect, test } from '@jest/globals';
import { ask, eventually, serve, stagewatch } from '../support/processes.js';
import { startReceiver } from '../support/receiver.js';
import { failingCheck } from '../support/scripts.js';
import { rules, watch } from '../support/watch.js';

describe('delivery', () => {
  test('an undelivered alert survives a kill, and keeps its id', async () => {
    const it = await watch();
    it.hook.answer = () => [503];
    await it.service.push('pipeline', failingCheck('acme-v1'));
    await eventually(() => expect(it.hook.requests.length).toBeGreaterThan(1));
    await it.restart();
    it.hook.answer = () => [200];
    await it.hear('failed_requests');
    expect(new Set(it.hook.requests.map(({ headers }) => headers['webhook-id'])).size).toBe(1);
  });

  test('an alert for a notifier that is no longer set is sent when it is back', async () => {
    const it = await watch();
    it.hook.answer = () => [503];
    await it.service.push('pipeline', failingCheck('acme-v1'));
    await eventually(() => expect(it.hook.requests).not.toHaveLength(0));
    await it.service.stop();

    it.service = await serve(it.store);
    await eventually(() =>
      expect(it.service.output.stderr).toMatch(/webhook.*which is no longer set.*Set it again/),
    );
    it.hook.answer = () => [200];
    await it.restart();
    await it.settle();
    expect(it.hook.alerts('failed_requests')).toHaveLength(1);
  });

  test('an alert that the receiver refuses holds up no other', async () => {
    const it = await watch();
    it.hook.answer = ({ body }) => [body.includes('poison') ? 400 : 200];
    await it.service.push('a', failingCheck('poison-v1'));
    await it.service.push('b', failingCheck('fine-v1'));
    expect(await it.hear('failed_requests')).toMatchObject([{ submission: 'fine-v1' }]);
  });

  test('a silence holds an alert back until it ends', async () => {
    const it = await watch();
    const { id } = await ask([
      'alerts',
      'silence',
      '--rule',
      'failed_requests',
      '--submission',
      'Quiet_v1',
      '--for',
      '1h',
      ...it.store,
    ]);
    await it.service.push('a', failingCheck('quiet-v1'));
    await it.service.push('b', failingCheck('loud-v1'));
    await it.settle();
    expect(it.hook.alerts('failed_requests')).toMatchObject([{ submission: 'loud-v1' }]);
    expect(await it.service.all('alerts', { submission: 'quiet_v1' })).toMatchObject([
      { state: 'firing', silenced: true },
    ]);

    expect((await it.service.send('DELETE', `/api/v1/silences/${id}`)).status).toBe(200);
    await it.hear('failed_requests', 2);
    expect(await ask(['alerts', 'silences', ...it.store])).toEqual([]);
  });

  test('a rule goes only where it is routed, and Slack gets log text as text', async () => {
    const slack = await startReceiver();
    const it = await watch({
      args: ['--alert-slack', slack.url],
      ...rules({ failed_requests: { notify: ['slack'] }, stage_failed: { notify: ['webhook'] } }),
    });
    await it.service.push(
      'pipeline',
      'Failed to get response for submission a_v1: <!channel> & <|im_start|>\n'.repeat(5),
    );
    await it.settle();
    await eventually(() => expect(slack.taken).toHaveLength(1));
    const [{ text, blocks }] = slack.taken;
    expect(text).toContain('&lt;!channel&gt; &amp; &lt;|im_start|&gt;');
    expect(JSON.stringify(blocks)).not.toContain('<!channel>');
    expect(it.hook.alerts('failed_requests')).toEqual([]);
  });

  test('`alerts test` sends one, or says why it cannot', async () => {
    const hook = await startReceiver();
    expect((await stagewatch(['alerts', 'test', '--alert-webhook', hook.url])).code).toBe(0);
    expect(hook.alerts('test')).toHaveLength(1);
    hook.answer = () => [500];
    expect(await stagewatch(['alerts', 'test', '--alert-webhook', hook.url])).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('answered 500'),
    });
  });
});

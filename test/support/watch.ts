import { expect } from '@jest/globals';
import { eventually, serve, temporaryFolder } from './processes.js';
import { startReceiver } from './receiver.js';
import { converted } from './scripts.js';

/** A service, and a webhook that hears its alerts. */
export async function watch({ env = {}, args = [] } = {}) {
  const hook = await startReceiver();
  const store = ['--data-dir', temporaryFolder()];
  const start = () => serve([...args, '--alert-webhook', hook.url, ...store], { env });
  const it = {
    hook,
    store,
    service: await start(),
    async restart() {
      await it.service.stop('SIGKILL');
      it.service = await start();
    },
    hear: (rule, count = 1, state = 'firing') =>
      eventually(() => {
        expect(hook.alerts(rule, state)).toHaveLength(count);
        return hook.alerts(rule, state);
      }),
    /** Alerts go out in order, so once a new one has arrived, all before it have. */
    async settle() {
      const key = `marker-v${Math.floor(Math.random() * 1e9)}`;
      await it.service.push(key, converted(key, 1, 'failed'));
      await eventually(() =>
        expect(hook.alerts('stage_failed').map(({ submission }) => submission)).toContain(key),
      );
    },
  };
  return it;
}

export const rules = (settings) => ({ env: { STAGEWATCH_ALERT_RULES: JSON.stringify(settings) } });

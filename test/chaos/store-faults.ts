import { readFileSync } from 'node:fs';
import { required, search } from '../support/rig.js';
import { until } from '../support/service.js';

const serverId = () => Number(readFileSync(required('OPENSEARCH_PID_FILE'), 'utf8'));

export function untilHealthy() {
  return until('the search server is up', async () =>
    ['yellow', 'green'].includes((await search('GET', '/_cluster/health')).status),
  );
}

/** What is done to the real search server: each fault begins, lasts for some kills, and ends. */
export function storeFaults(prefix) {
  const block = (setting) => {
    const set = async (value) => {
      await untilHealthy();
      const answer = await search('PUT', `/${prefix}-*/_settings`, { [`index.blocks.${setting}`]: value });
      if (!answer.acknowledged) throw new Error(`Cannot set ${setting}: ${JSON.stringify(answer)}`);
    };
    return { begin: () => set(true), end: () => set(null) };
  };
  return {
    frozen: {
      begin: () => process.kill(serverId(), 'SIGSTOP'),
      end: () => process.kill(serverId(), 'SIGCONT'),
    },
    'refusing with 403': block('write'),
    'refusing with 429': block('read_only_allow_delete'),
    // The rig starts it again.
    'killed and restarted': { begin: () => process.kill(serverId(), 'SIGKILL'), end: untilHealthy },
  };
}

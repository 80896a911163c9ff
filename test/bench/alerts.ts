import { markdownTable } from '../../scripts/markdown.js';
import { besideServers, milliseconds } from './measuring.js';

const FAILURES = 25;

export function alertsSection() {
  const rows = besideServers('with-opensearch', 'alerts-load.ts', String(FAILURES));
  const table = markdownTable([
    ['Store', 'Median', 'Slowest', '`tail`, median', '`tail`, slowest'],
    ...rows.map(({ store, times }) => [store, ...times.map(milliseconds)]),
  ]);
  return `## Alerts

From writing a whole stress check with a failed request to a followed file until a webhook has its alert, ${FAILURES} times, starting with a new service and store.
The aim is 2 s. The peer is \`tail -F\`, which only prints the line.

${table}
`;
}

import { markdownTable } from '../../scripts/markdown.js';
import { besideServers, milliseconds } from './measuring.js';

export function followingSection() {
  const { streams, seconds, rows } = besideServers('with-servers', 'following-load.ts');
  const table = markdownTable([
    [
      'Store',
      'Lines timed',
      'p50',
      'p99',
      '`kubectl`, p50',
      '`kubectl`, p99',
      'Peak memory',
      '`kubectl`, peak memory',
    ],
    ...rows.map(({ store, count, own, peer }) => [
      store,
      count,
      ...[own.p50, own.p99, peer.p50, peer.p99].map(milliseconds),
      ...[own, peer].map(({ megabytes }) => `${megabytes.toFixed(0)} MB`),
    ]),
  ]);
  return `## Following pods

${streams} containers on a real kubelet each write a line a second, with a stage's start or end every 30 lines.
For ${seconds} s, one line in five is timed from its kubelet timestamp until the HTTP API, asked every 50 ms, returns it.
The peer is one \`kubectl logs -f\` that prints the same lines at the same time, and neither parses nor stores them.
The cluster and OpenSearch share the machine.

${table}
`;
}

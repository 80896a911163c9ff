import { gantt } from './gantt.js';
import { DURATION, percentile, sum } from './kit/columns.js';
import type { Dashboard } from './kit/dashboard.js';
import { figure } from './kit/lens.js';
import { listing } from './kit/panels.js';

export const submission: Dashboard = {
  name: 'submission',
  title: 'One submission',
  description: "A submission's runs, stages, steps, stalls and lines.",
  since: 'now-10y',
  // Lines carry no other field of their submission.
  controls: { view: 'submission', fields: ['submission.key'], singleSelect: true },
  rows: [
    [
      5,
      figure('time-to-deploy', 'submission', percentile(50, 'Time to deploy', DURATION)),
      figure('failed', 'request_failure', sum('Failed requests', 'stagewatch.failed')),
      figure('retries', 'stage', sum('Retries', 'stagewatch.retries')),
      figure('stalled', 'progress', sum('Stalled', 'stagewatch.stalled_s')),
    ],
    [24, gantt],
    [
      14,
      listing({
        id: 'stages',
        title: 'Stages',
        view: 'stage',
        columns: ['stage.name', 'stagewatch.outcome', DURATION, 'stagewatch.reason', 'error.message'],
        sort: [['stagewatch.row', 'asc']],
      }),
      listing({
        id: 'steps',
        title: 'Steps',
        view: 'step',
        columns: ['stage.name', 'stagewatch.name', 'stagewatch.parent', 'stagewatch.outcome', DURATION],
        sort: [['stagewatch.row', 'asc']],
      }),
    ],
    [
      10,
      listing({
        id: 'stalls',
        title: 'Progress bars and their stalls',
        view: 'progress',
        columns: ['stagewatch.name', DURATION, 'stagewatch.stalls', 'stagewatch.stalled_s'],
        sort: [['stagewatch.stalled_s', 'desc']],
      }),
      listing({
        id: 'statuses',
        title: 'Status changes',
        view: 'status',
        columns: ['submission.id', 'stagewatch.name', 'stagewatch.reason'],
        sort: [['@timestamp', 'asc']],
      }),
    ],
    [
      26,
      listing({
        id: 'lines',
        title: 'Lines',
        view: 'event',
        columns: ['stage.name', 'event.action', 'message'],
        // A page's lines share their estimated times, and their ids are in the page's order.
        sort: [
          ['@timestamp', 'asc'],
          ['event.id', 'asc'],
        ],
      }),
    ],
  ],
};

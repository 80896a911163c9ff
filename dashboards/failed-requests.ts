import { count, distinct, DURATION_PERCENTILES, each, OVER_TIME, sum, top, where } from './kit/columns.js';
import type { Dashboard } from './kit/dashboard.js';
import { chart, figure, table } from './kit/lens.js';
import { listing } from './kit/panels.js';

const FAILED = 'stagewatch.failed';
const CAUSE = top(20, 'Cause', 'error.type');

export const failedRequests: Dashboard = {
  name: 'failed-requests',
  title: 'Failed requests',
  description:
    'Requests that failed in stress checks, in probes and in traffic, with latencies, retries and alerts.',
  since: 'now-30d',
  controls: {
    view: 'submission',
    fields: ['submission.key', 'submission.developer', 'submission.model_size', 'submission.gpu'],
  },
  rows: [
    [
      5,
      figure('failed', 'request_failure', sum('Failed requests', FAILED)),
      figure(
        'affected',
        'request_failure',
        where('not submission.key : unknown', distinct('Submissions affected', 'submission.key')),
      ),
      figure('checks', 'stress_check', count('Stress checks')),
      figure(
        'failed-checks',
        'stress_check',
        where('stagewatch.outcome : failed', count('Checks with failures')),
      ),
      figure('retries', 'stage', sum('Retries', 'stagewatch.retries')),
      figure('firing', 'alert', where('stagewatch.state : firing', count('Alerts firing'))),
    ],
    [
      12,
      chart('bar_stacked', {
        id: 'over-time',
        title: 'Failed requests over time',
        view: 'request_failure',
        by: [CAUSE, OVER_TIME],
        show: [sum('Failed', FAILED)],
      }),
      chart('bar_horizontal', {
        id: 'by-cause',
        title: 'Failed requests by cause',
        view: 'request_failure',
        by: [CAUSE],
        show: [sum('Failed', FAILED)],
      }),
    ],
    [
      16,
      table({
        id: 'by-submission',
        title: 'Failed requests by submission',
        view: 'request_failure',
        by: [top(50, 'Submission', 'submission.key')],
        show: [
          sum('Failed', FAILED),
          where('stagewatch.source : log', sum('In stress checks', FAILED)),
          where('stagewatch.source : probe', sum('In probes', FAILED)),
          where('stagewatch.source : traffic', sum('In traffic', FAILED)),
        ],
      }),
      listing({
        id: 'failures',
        title: 'The latest failures',
        view: 'request_failure',
        columns: ['submission.key', FAILED, 'error.type', 'error.message'],
        sort: [['@timestamp', 'desc']],
      }),
    ],
    [
      13,
      // A probe chooses its own load, so its latencies are kept apart from the pipeline's.
      chart('line', {
        id: 'latency',
        title: "Latency of healthy requests in the pipeline's stress checks",
        view: 'stress_request',
        only: 'stagewatch.source : log',
        by: [OVER_TIME],
        show: DURATION_PERCENTILES,
      }),
      table({
        id: 'latency-by-size',
        title: 'Latency of healthy requests by model size',
        view: 'stress_request',
        by: [each('Source', 'stagewatch.source'), each('Model size', 'submission.model_size')],
        show: [sum('Requests', 'stagewatch.stands_for'), ...DURATION_PERCENTILES],
      }),
    ],
    [
      13,
      table({
        id: 'retried',
        title: 'Retries',
        view: 'stage',
        only: 'stagewatch.retries > 0',
        by: [top(20, 'Submission', 'submission.key'), each('Stage', 'stage.name')],
        show: [sum('Retries', 'stagewatch.retries')],
      }),
      chart('bar_stacked', {
        id: 'alerts-over-time',
        title: 'Alerts by rule',
        view: 'alert',
        by: [each('Rule', 'stagewatch.name'), OVER_TIME],
        show: [count('Alerts')],
      }),
    ],
    [
      15,
      listing({
        id: 'alerts',
        title: 'Alerts',
        view: 'alert',
        columns: ['stagewatch.state', 'stagewatch.name', 'submission.key', 'message'],
        sort: [['@timestamp', 'desc']],
      }),
    ],
  ],
};

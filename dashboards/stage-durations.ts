import {
  type Bucket,
  count,
  DURATION,
  DURATION_PERCENTILES,
  each,
  mean,
  most,
  OVER_TIME,
  percentile,
  top,
  where,
} from './kit/columns.js';
import { type Dashboard, DIMENSION_CONTROLS, type Panel } from './kit/dashboard.js';
import { chart, figure, table } from './kit/lens.js';

const SUCCEEDED = 'stagewatch.outcome : succeeded';
const ON_A_NODE = 'stagewatch.node : * and not stagewatch.node : unknown';
const DEPLOYED = `${DURATION} : *`;

const STAGE = each('Stage', 'stage.name');
const SIZE = each('Model size', 'submission.model_size');
const STEP = each('Step', 'stagewatch.name');
const NODE = each('Node', 'stagewatch.node');
const CAUSE = each('Cause', 'stagewatch.cause');
const VERSION = each('mkmlizer', 'submission.mkmlizer_version');

/** As `stagewatch stages` has them: what did not end has no duration, so it is counted beside the percentiles. */
const STATISTICS = [
  where(SUCCEEDED, count('Succeeded')),
  ...DURATION_PERCENTILES.map((metric) => where(SUCCEEDED, metric)),
  where('stagewatch.outcome : failed', count('Failed')),
  where('stagewatch.outcome : unfinished', count('Unfinished')),
  where('stagewatch.outcome : running', count('Running')),
];

const PARTS = Object.entries({
  Downloading: 'stagewatch.download_s',
  Quantizing: 'stagewatch.quantize_s',
  'Waiting for the service': 'stagewatch.waiting_s',
  'The rest': 'stagewatch.other_s',
});

/** Means, because medians do not add up. */
function timeSpent(id: string, title: string, by: Bucket): Panel {
  const show = PARTS.map(([label, field]) => mean(label, field));
  const seriesType = by === OVER_TIME ? 'bar_stacked' : 'bar_horizontal_stacked';
  return chart(seriesType, { id, title, view: 'submission', only: DEPLOYED, by: [by], show });
}

export const stageDurations: Dashboard = {
  name: 'stage-durations',
  title: 'Stage durations',
  description: 'How long stages take, and where the time to deploy goes.',
  since: 'now-30d',
  controls: { view: 'stage', fields: ['run.kind', 'stage.name', ...DIMENSION_CONTROLS] },
  rows: [
    [
      5,
      figure('deployed', 'submission', where(DEPLOYED, count('Deployed'))),
      figure('deploy-p50', 'submission', percentile(50, 'Time to deploy, p50', DURATION)),
      figure('deploy-p90', 'submission', percentile(90, 'Time to deploy, p90', DURATION)),
      figure('failed', 'stage', where('stagewatch.outcome : failed', count('Failed stages'))),
      figure('unfinished', 'stage', where('stagewatch.outcome : unfinished', count('Unfinished stages'))),
      figure('running', 'stage', where('stagewatch.outcome : running', count('Running stages'))),
    ],
    [17, table({ id: 'stages', title: 'Stages', view: 'stage', by: [STAGE], show: STATISTICS })],
    [
      14,
      // Stages take from a tenth of a second to an hour.
      ...DURATION_PERCENTILES.map((metric) =>
        chart(
          'line',
          {
            id: `stages-${metric.label}`,
            title: `${metric.label} by stage`,
            view: 'stage',
            only: SUCCEEDED,
            by: [STAGE, OVER_TIME],
            show: [metric],
          },
          'log',
        ),
      ),
    ],
    [
      13,
      chart('line', {
        id: 'time-to-deploy',
        title: 'Time to deploy',
        view: 'submission',
        only: DEPLOYED,
        by: [OVER_TIME],
        show: DURATION_PERCENTILES,
      }),
      timeSpent('parts', 'Where the mean time to deploy goes', OVER_TIME),
    ],
    [
      12,
      timeSpent('parts-by-size', 'Mean time to deploy by model size', SIZE),
      timeSpent('parts-by-version', 'Mean time to deploy by mkmlizer version', VERSION),
    ],
    [
      15,
      table({
        id: 'stages-by-size',
        title: 'Stages by model size',
        view: 'stage',
        by: [STAGE, SIZE],
        show: STATISTICS,
      }),
      table({
        id: 'stages-by-version',
        title: 'Stages by mkmlizer version',
        view: 'stage',
        by: [STAGE, VERSION],
        show: STATISTICS,
      }),
    ],
    [
      12,
      table({
        id: 'steps',
        title: 'Steps (download and quantize make up process, which is part of job)',
        view: 'step',
        by: [STAGE, STEP],
        show: STATISTICS,
      }),
      table({
        id: 'stage-errors',
        title: 'Why stages failed',
        view: 'stage',
        only: 'stagewatch.outcome : failed',
        by: [STAGE, top(10, 'Error', 'error.type')],
        show: [count('Failed')],
      }),
    ],
    [
      13,
      chart('bar_stacked', {
        id: 'causes-over-time',
        title: 'Failed submissions by cause',
        view: 'submission',
        only: 'stagewatch.result : failed',
        by: [CAUSE, OVER_TIME],
        show: [count('Failed')],
      }),
      table({
        id: 'causes',
        title: 'Who can mend them',
        view: 'submission',
        only: 'stagewatch.result : failed',
        by: [each('Owner', 'stagewatch.owner'), CAUSE],
        show: [count('Failed')],
      }),
    ],
    [
      14,
      chart(
        'line',
        {
          id: 'steps-p50',
          title: 'p50 by step',
          view: 'step',
          only: SUCCEEDED,
          by: [STEP, OVER_TIME],
          show: [percentile(50, 'p50', DURATION)],
        },
        'log',
      ),
      table({
        id: 'steps-by-node',
        title: 'Steps by node',
        view: 'step',
        only: ON_A_NODE,
        by: [STEP, NODE],
        show: STATISTICS,
      }),
    ],
    [
      12,
      table({
        id: 'stages-by-node',
        title: 'Stages by node',
        view: 'stage',
        only: ON_A_NODE,
        by: [STAGE, NODE],
        show: STATISTICS,
      }),
    ],
    [
      17,
      table({
        id: 'slowest-deployments',
        title: 'The slowest deployments',
        view: 'submission',
        only: DEPLOYED,
        by: [top(20, 'Submission', 'submission.key')],
        show: [most('Time to deploy', DURATION), ...PARTS.map(([label, field]) => most(label, field))],
      }),
      table({
        id: 'slowest-runs',
        title: 'The slowest runs of each kind',
        view: 'run',
        only: `${DURATION} : * and not submission.key : unknown`,
        by: [each('Run', 'run.kind'), top(5, 'Submission', 'submission.key')],
        show: [most('Duration', DURATION)],
      }),
    ],
  ],
};

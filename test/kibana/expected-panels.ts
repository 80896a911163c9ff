import { groupBy } from '../../src/core/model/collections.js';
import { mean } from '../../src/core/stats/percentiles.js';

// What each panel should show, worked out from timelines and alerts without the facts or the server.

const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const known = (items, read) => items.map(read).filter((value) => value != null);

/** A search server's percentile is an estimate. It must lie within one value and 1% of the rank. */
function percentileOf(numbers, rank) {
  const sorted = numbers.toSorted((a, b) => a - b);
  const last = sorted.length - 1;
  const at = (share, more) => sorted[Math.max(0, Math.min(last, Math.round((last * share) / 100) + more))];
  return last < 0 ? null : { low: at(rank - 1, -1), high: at(rank + 1, 1) };
}

const count =
  (isCounted = () => true) =>
  (items) =>
    items.filter(isCounted).length;
const sum = (read) => (items) => total(known(items, read));
const most = (read) => (items) => (known(items, read).length === 0 ? null : Math.max(...known(items, read)));
const p = (rank, read) => (items) => percentileOf(known(items, read), rank);
const percentiles = (read) => [50, 90, 99].map((rank) => p(rank, read));
const submissions = (items) => new Set(items.map(key).filter((each) => each !== 'unknown')).size;

const trait =
  (name) =>
  ({ of }) =>
    of?.[name] ?? 'unknown';
const key = ({ of }) => (of === null || of.key.startsWith('?') ? 'unknown' : of.key);
const [size, version] = [trait('model_size'), trait('mkmlizer_version')];
const gpu = (level) => level.gpu?.name ?? trait('gpu')(level);
const day = ({ time }) => time.slice(0, 10);
const field = (name) => (item) => item[name] ?? null;
const has = (name, value) => (item) => item[name] === value;
const [name, stage, duration, failed, source, batch] = [
  'name',
  'stage',
  'duration_s',
  'failed',
  'source',
  'batch_size',
].map(field);

/** `by` gives a row's keys and `show` its numbers. With `top`, only so many values of the last key are shown. */
function grouped(items, by, show, top = Infinity) {
  const groups =
    by.length === 0
      ? [items]
      : [...groupBy(items, (item) => JSON.stringify(by.map((read) => read(item)))).values()];
  const rows = groups.map((group) => [
    ...by.map((read) => read(group[0])),
    ...show.map((figure) => figure(group)),
  ]);
  if (top === Infinity) return { rows };
  const highest = (alike) => alike.sort((a, b) => b[by.length] - a[by.length]).slice(0, top);
  return { rows: [...groupBy(rows, (row) => row.slice(0, by.length - 1).join()).values()].flatMap(highest) };
}

const figure = (items, show) => grouped(items, [], [show]);
const listed = (items, ...columns) => ({ rows: items.map((item) => columns.map((read) => read(item))) });
const inOrder = (items, ...columns) => ({ ...listed(items, ...columns), isOrdered: true });

/** The things that panels count. `of` is each one's submission. */
function itemsOf(timelines) {
  const each = (itemsIn) =>
    timelines.flatMap((timeline) => itemsIn(timeline).map((item) => ({ ...item, of: timeline.submission })));
  const stagesIn = ({ runs }) =>
    runs.flatMap((run) => run.stages.map((stage) => ({ ...stage, stage: stage.name, time: stage.start })));
  const checks = each(({ stress_checks }) => stress_checks);
  return {
    checks,
    failedSubmissions: each(({ failure, submission }) =>
      failure === null ? [] : [{ ...failure, time: submission.time }],
    ),
    deployments: each(({ time_to_deploy_s: duration_s, submission, runs }) => {
      const steps = stagesIn({ runs: runs.filter(has('kind', 'deploy')) }).flatMap(({ steps }) => steps);
      const parts = ['download', 'quantize', 'ready'].map((step) =>
        sum(duration)(steps.filter(has('name', step))),
      );
      return duration_s === null
        ? []
        : [{ duration_s, time: submission.time, parts: [...parts, duration_s - total(parts)] }];
    }),
    runs: each(({ runs }) =>
      runs.filter(
        ({ outcome, stages }) => outcome === 'succeeded' && stages.every((each) => duration(each) !== null),
      ),
    ),
    stages: each(stagesIn),
    steps: each((timeline) =>
      stagesIn(timeline).flatMap(({ name, node, start, steps }) =>
        steps.map((step) => ({ ...step, stage: name, node, time: step.start ?? start })),
      ),
    ),
    requests: checks.flatMap((check) => check.latencies_s.map((duration_s) => ({ ...check, duration_s }))),
    failures: [
      ...checks.filter(failed).map((check) => ({
        ...check,
        ...(check.source === 'probe'
          ? { time: check.end, cause: 'error response', message: check.failures[0].reason }
          : {
              cause: 'no healthy response',
              message: `${check.failed} of ${check.requests} requests failed`,
            }),
      })),
      ...each(({ request_failures }) =>
        request_failures.map(({ time, reason }) => ({
          time,
          failed: 1,
          source: 'traffic',
          cause: reason ? 'timeout' : 'no reason given',
          message: reason,
        })),
      ),
    ],
    bars: each(({ progress }) => progress.map((bar) => ({ ...bar, stalled_s: sum(duration)(bar.stalls) }))),
    statuses: each(({ statuses }) => statuses),
    levels: each(({ profiles }) =>
      profiles.flatMap(({ source, levels, throughput_3p7s }) =>
        levels.map((level, at) => ({ ...level, source, atBudget: at === 0 ? throughput_3p7s : null })),
      ),
    ),
  };
}

/** By the ends of the dashboards' ids, then by panel. */
export function expectedPanels({ timelines, alerts, events = [] }) {
  const {
    deployments,
    failedSubmissions,
    runs,
    stages,
    steps,
    checks,
    requests,
    failures,
    bars,
    statuses,
    levels,
  } = itemsOf(timelines);
  const raised = alerts.map((alert) => ({
    ...alert,
    time: alert.fired_at,
    of: alert.submission && { key: alert.submission },
  }));
  const succeeded = stages.filter(has('outcome', 'succeeded'));
  const outcomes = (outcome) => count(has('outcome', outcome));
  const statistics = [
    outcomes('succeeded'),
    ...percentiles((item) => (item.outcome === 'succeeded' ? item.duration_s : null)),
    ...['failed', 'unfinished', 'running'].map(outcomes),
  ];
  const parts = [0, 1, 2, 3].map((at) => (items) => mean(items.map((item) => item.parts[at])));
  const [cause, outcome, retries, throughput, atBudget] = [
    'cause',
    'outcome',
    'retries',
    'throughput',
    'atBudget',
  ].map(field);
  const ofGpu = (name) => (level) => level.gpu?.[name];

  return {
    'stage-durations': {
      deployed: figure(deployments, count()),
      'deploy-p50': figure(deployments, p(50, duration)),
      'deploy-p90': figure(deployments, p(90, duration)),
      failed: figure(stages, outcomes('failed')),
      unfinished: figure(stages, outcomes('unfinished')),
      running: figure(stages, outcomes('running')),
      stages: grouped(stages, [stage], statistics),
      ...Object.fromEntries(
        [50, 90, 99].map((rank) => [
          `stages-p${rank}`,
          grouped(succeeded, [stage, day], [p(rank, duration)]),
        ]),
      ),
      'time-to-deploy': grouped(deployments, [day], percentiles(duration)),
      parts: grouped(deployments, [day], parts),
      'parts-by-size': grouped(deployments, [size], parts),
      'parts-by-version': grouped(deployments, [version], parts),
      'stages-by-size': grouped(stages, [stage, size], statistics),
      'stages-by-version': grouped(stages, [stage, version], statistics),
      steps: grouped(steps, [stage, name], statistics),
      'stage-errors': grouped(
        stages.filter(has('outcome', 'failed')),
        [stage, ({ errors }) => errors[0]?.type ?? 'no exception'],
        [count()],
      ),
      'causes-over-time': grouped(failedSubmissions, [cause, day], [count()]),
      causes: grouped(failedSubmissions, [field('owner'), cause], [count()]),
      'steps-p50': grouped(steps.filter(has('outcome', 'succeeded')), [name, day], [p(50, duration)]),
      'steps-by-node': grouped(steps.filter(field('node')), [name, field('node')], statistics),
      'stages-by-node': grouped(stages.filter(field('node')), [stage, field('node')], statistics),
      'slowest-deployments': grouped(deployments, [key], [most(duration), ...parts], 20),
      'slowest-runs': grouped(
        runs.filter((run) => key(run) !== 'unknown'),
        [field('kind'), key],
        [most((run) => sum(duration)(run.stages))],
        5,
      ),
    },
    'failed-requests': {
      failed: { rows: [[total(timelines.map(({ submission }) => submission.failed_requests))]] },
      affected: figure(failures, submissions),
      checks: figure(checks, count()),
      'failed-checks': figure(checks, count(failed)),
      retries: figure(stages, sum(retries)),
      firing: figure(raised, count(has('state', 'firing'))),
      'over-time': grouped(failures, [cause, day], [sum(failed)]),
      'by-cause': grouped(failures, [cause], [sum(failed)]),
      'by-submission': grouped(
        failures,
        [key],
        [
          sum(failed),
          ...['log', 'probe', 'traffic'].map((from) =>
            sum((item) => (item.source === from ? item.failed : 0)),
          ),
        ],
      ),
      failures: listed(failures, key, failed, cause, field('message')),
      latency: grouped(requests.filter(has('source', 'log')), [day], percentiles(duration)),
      'latency-by-size': grouped(requests, [source, size], [count(), ...percentiles(duration)]),
      retried: grouped(stages.filter(retries), [key, stage], [sum(retries)]),
      'alerts-over-time': grouped(raised, [field('rule'), day], [count()]),
      alerts: listed(raised, field('state'), field('rule'), key, field('summary')),
    },
    submission: {
      'time-to-deploy': figure(deployments, p(50, duration)),
      failed: figure(failures, sum(failed)),
      retries: figure(stages, sum(retries)),
      stalled: figure(bars, sum(field('stalled_s'))),
      stages: inOrder(stages, name, outcome, duration, field('reason'), (each) =>
        each.outcome === 'failed'
          ? (each.errors[0]?.root_cause ?? each.errors[0]?.text ?? each.reason)
          : null,
      ),
      steps: inOrder(steps, stage, name, field('parent'), outcome, duration),
      stalls: listed(
        bars,
        field('label'),
        field('elapsed_s'),
        ({ stalls }) => stalls.length,
        field('stalled_s'),
      ),
      statuses: inOrder(statuses, ({ of }) => of.id, field('status'), field('reason')),
      lines: inOrder(events, stage, field('kind'), field('message')),
    },
    profiles: {
      curves: grouped(levels, [gpu, size, batch], [p(50, throughput), p(50, field('latency_mean'))]),
      'by-gpu': grouped(levels, [gpu, size], [submissions, p(50, atBudget), most(throughput)]),
      fastest: grouped(levels.filter(atBudget), [key], [most(atBudget)], 20),
      throughput: grouped(levels, [size, batch], [p(50, throughput)]),
      latency: grouped(levels, [size, batch], [p(50, field('latency_p90'))]),
      'under-load': grouped(
        levels.filter(has('source', 'probe')),
        [gpu, batch],
        [
          ...['tokens_per_s', 'ttft_p50_s', 'tpot_p50_s'].map((each) => p(50, field(each))),
          p(50, ofGpu('utilization_percent')),
          ...['memory_used_mib', 'power_w', 'temperature_c'].map((each) => most(ofGpu(each))),
        ],
      ),
    },
  };
}

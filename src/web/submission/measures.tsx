import type { VNode } from 'preact';
import type { Bar, Profile, StressCheck } from '../../model/timeline.js';
import { counted, listed } from '../../model/wording.js';
import { countAxis, secondsAxis } from '../charts/axes.js';
import { Chart, type Point, type Series } from '../charts/plot.js';
import { duration, figure, latency, NONE } from '../format.js';
import { Card, Empty, Figures } from '../parts/layout.js';
import { Trouble } from '../parts/loaded.js';
import { Badge } from '../parts/marks.js';
import { Table } from '../parts/table.js';

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 4 });

export function ProgressCard({ bar }: { bar: Bar }): VNode {
  const { label, stage, done, total, elapsed_s, curve, stalls } = bar;
  const count = (value: number | null): string => (value === null ? '?' : compact.format(value));
  const stalled_s = stalls.reduce((sum, stall) => sum + stall.duration_s, 0);
  const points = curve.map(([x = 0, y = 0]): Point => ({ x, y }));
  const stalled = stalls.flatMap(({ start_s, duration_s, done: y }): Point[] => [
    { x: start_s, y },
    ...points.filter(({ x }) => x > start_s && x < start_s + duration_s),
    { x: start_s + duration_s, y: points.find(({ x }) => x >= start_s + duration_s)?.y ?? y },
    { x: start_s + duration_s, y: null },
  ]);
  const series: Series[] = [
    { label: 'Done', shape: 'line', colour: 'work', points },
  ];
  if (stalled.length > 0)
    series.push({
      label: 'Stalled',
      shape: 'heavy',
      colour: 'amber',
      points: stalled,
    });
  const end_s = curve.at(-1)?.[0] ?? 0;
  return (
    <Card title="Progress" note={[label, stage].filter(Boolean).join(' · ')}>
      <Figures
        figures={[
          { label: 'Done', value: count(done), note: `of ${count(total)}` },
          { label: 'Took', value: duration(elapsed_s) },
          {
            label: 'Stalled',
            value: stalls.length === 0 ? 'never' : duration(stalled_s),
            note: stalls.length === 0 ? '' : `in ${counted(stalls.length, 'stall')}`,
          },
        ]}
      />
      {curve.length > 1 && (
        <Chart
          summary={`The bar reached ${count(done)} of ${count(total)} in ${duration(elapsed_s)}, with ${counted(stalls.length, 'stall')}`}
          series={series}
          x={{ ...secondsAxis(end_s), min: 0, max: end_s }}
          y={{ format: count }}
        />
      )}
    </Card>
  );
}

export function StressCard({ check }: { check: StressCheck }): VNode {
  const { source, requests, failed, latencies_s, percentiles_s, mean_s, summary, differences, attribution } =
    check;
  const percentiles = Object.entries(percentiles_s).filter(([, seconds]) => seconds !== null);
  const [min, max] = [0, latencies_s.length + 1];
  const guide = (name: string, shape: Series['shape']): Series[] => {
    const y = percentiles_s[name];
    return y == null
      ? []
      : [
          {
            label: name,
            shape,
            colour: 'text',
            points: [min, max].map((x) => ({ x, y, title: latency(y) })),
          },
        ];
  };
  const responses = latencies_s.map((y, at) => ({ x: at + 1, y, title: `Healthy response ${at + 1}` }));
  return (
    <Card
      title="Stress check"
      note={
        source === 'probe'
          ? 'by a probe'
          : { matches: '', differs: 'its summary differs', missing: 'no summary was printed' }[summary]
      }
      tools={attribution === 'doubtful' && <Badge tone="warn">doubtful</Badge>}
    >
      <Figures
        figures={[
          { label: 'Failed', value: figure(failed), note: `of ${figure(requests)}`, isBad: failed > 0 },
          { label: 'Mean', value: latency(mean_s) },
          ...['p50', 'p99'].map((name) => ({ label: name, value: latency(percentiles_s[name]) })),
        ]}
      />
      {differences.length > 0 && <Trouble>The printed summary disagrees: {listed(differences)}.</Trouble>}
      {responses.length === 0 ? (
        <Empty>No request got a healthy response.</Empty>
      ) : (
        <>
          <Chart
            summary={`The latencies of ${counted(responses.length, 'healthy response')}, in order`}
            series={[
              {
                label: 'Latency',
                shape: responses.length > 60 ? 'dots' : 'bars',
                colour: 'work',
                points: responses,
              },
              ...guide('p50', 'guide'),
              ...guide('p90', 'dashed'),
            ]}
            x={{
              title: 'healthy responses, in order', format: (nth) => (Number.isInteger(nth) && nth > min && nth < max ? figure(nth) : ''),
              min,
              max,
              ...(responses.length < 9 && { step: 1 }),
            }}
            y={secondsAxis(0)}
          />
          <details class="more">
            <summary>All percentiles</summary>
            <dl class="facts columns">
              {percentiles.map(([name, seconds]) => (
                <div>
                  <dt>{name}</dt>
                  <dd>{latency(seconds)}</dd>
                </div>
              ))}
            </dl>
          </details>
        </>
      )}
    </Card>
  );
}

export function ProfileCard({ profile }: { profile: Profile }): VNode {
  const { source, levels, throughput_3p7s } = profile;
  const budget_s = 3.7;
  const sizes = levels.map(({ batch_size }) => batch_size);
  const [min, max] = [Math.min(...sizes), Math.max(...sizes)];
  const curve = (of: 'latency_mean' | 'latency_p90'): Point[] =>
    levels.map((level) => ({ x: level.batch_size, y: level[of], title: `Batch of ${level.batch_size}` }));
  const best = Math.max(...levels.map(({ throughput }) => throughput ?? 0));
  return (
    <Card title="Profile" note={source === 'probe' && 'by a probe'}>
      <Figures
        figures={[
          { label: `Within ${budget_s} s`, value: figure(throughput_3p7s, 2), note: 'requests/s' },
          { label: 'At most', value: best > 0 ? figure(best, 2) : NONE, note: 'requests/s' },
        ]}
      />
      {levels.length > 0 && (
        <>
          <Chart
            summary={`Latency at batch sizes from ${min} to ${max}, against a budget of ${budget_s} s`}
            series={[
              { label: 'Mean', shape: 'marked', colour: 'work', points: curve('latency_mean') },
              { label: 'p90', shape: 'dashed', colour: 'muted', points: curve('latency_p90') },
              {
                label: `Budget, ${budget_s} s`,
                shape: 'guide',
                colour: 'bad',
                points: [0, max].map((x) => ({ x, y: budget_s, title: '' })),
              },
            ]}
            x={{ ...countAxis('batch size'), min: 0, max }}
            y={secondsAxis(0)}
          />
          <details class="more">
            <summary>All levels</summary>
            <Table
              label="Levels"
              rows={levels}
              columns={[
                { title: 'Batch', cell: (level) => level.batch_size },
                { title: 'Requests/s', class: 'number', cell: (level) => figure(level.throughput, 2) },
                { title: 'Mean', class: 'number', cell: (level) => latency(level.latency_mean) },
                { title: 'p50', class: 'number', cell: (level) => latency(level.latency_p50) },
                { title: 'p90', class: 'number', cell: (level) => latency(level.latency_p90) },
              ]}
            />
          </details>
        </>
      )}
    </Card>
  );
}

import type { VNode } from 'preact';
import type { Level, Profile } from '../../core/model/timeline.js';
import { countAxis, secondsAxis } from '../charts/axes.js';
import { Chart } from '../charts/plot.js';
import type { Point } from '../charts/series.js';
import { figure, latency, NONE } from '../format.js';
import { Card, Figures } from '../parts/layout.js';
import { Table } from '../parts/table.js';
import { ByProbe, Caveats, Gpu, gpuWords } from './probe-parts.js';

/** With `isOpen`, its table of levels is shown from the start. */
export function ProfileCard({ profile, isOpen = false }: { profile: Profile; isOpen?: boolean }): VNode {
  const { source, budget_s, throughput_at_budget, regressions = [], notes } = profile;
  const levels = profile.levels.toSorted((a, b) => a.batch_size - b.batch_size);
  const max = levels.at(-1)?.batch_size ?? 0;
  const curve = (of: 'latency_mean' | 'latency_p90'): Point[] =>
    levels.map((level) => ({ x: level.batch_size, y: level[of], title: `Batch of ${level.batch_size}` }));
  const best = Math.max(...levels.map(({ throughput }) => throughput ?? 0));
  const total = (of: 'failed' | 'requests'): number =>
    levels.reduce((sum, level) => sum + (level[of] ?? 0), 0);
  const failures = {
    label: 'Failed',
    value: figure(total('failed')),
    note: `of ${figure(total('requests'))}`,
    isBad: true,
  };
  const busiest = levels.findLast(({ gpu }) => gpu);
  return (
    <Card title="Profile" note={source === 'probe' && <ByProbe {...profile} />}>
      <Figures
        figures={[
          {
            label: `At a mean of ${budget_s} s`,
            value: figure(throughput_at_budget, 2),
            note: throughput_at_budget === null ? 'no two levels bracket it' : 'requests/s',
          },
          { label: 'At most', value: best > 0 ? figure(best, 2) : NONE, note: 'requests/s' },
          ...(total('failed') > 0 ? [failures] : []),
        ]}
      />
      {levels.length > 0 && (
        <>
          <Chart
            summary={`Latency at batch sizes up to ${max}, against a budget of ${budget_s} s`}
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
          <Gpu figures={busiest?.gpu} at={` at a batch of ${busiest?.batch_size ?? 0}`} />
          <details class="more" open={isOpen}>
            <summary>All levels</summary>
            <Levels levels={levels} />
          </details>
        </>
      )}
      <Caveats
        failures={levels.flatMap(({ failures = [] }) => failures)}
        faults={[...regressions, ...levels.flatMap(({ gpu }) => gpu?.faults ?? [])]}
        notes={notes}
      />
    </Card>
  );
}

function Levels({ levels }: { levels: Level[] }): VNode {
  const has = (name: keyof Level): boolean => levels.some((level) => level[name] != null);
  return (
    <Table
      label="Levels"
      rows={levels}
      columns={[
        { title: 'Batch', cell: (level) => level.batch_size },
        { title: 'Requests/s', class: 'number', cell: (level) => figure(level.throughput, 2) },
        has('tokens_per_s') && {
          title: 'Tokens/s',
          class: 'number',
          cell: (level) => figure(level.tokens_per_s),
        },
        { title: 'Mean', class: 'number', cell: (level) => latency(level.latency_mean) },
        { title: 'p50', class: 'number', cell: (level) => latency(level.latency_p50) },
        { title: 'p90', class: 'number', cell: (level) => latency(level.latency_p90) },
        has('latency_p99') && { title: 'p99', class: 'number', cell: (level) => latency(level.latency_p99) },
        has('failed') && {
          title: 'Failed',
          class: 'number',
          cell: (level) => `${figure(level.failed)} of ${figure(level.requests)}`,
        },
        has('gpu') && { title: 'GPU', cell: ({ gpu }) => (gpu ? gpuWords(gpu) : NONE) },
      ]}
    />
  );
}

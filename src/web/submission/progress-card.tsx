import type { VNode } from 'preact';
import type { Bar } from '../../core/model/timeline.js';
import { counted } from '../../core/model/wording.js';
import { secondsAxis } from '../charts/axes.js';
import { Chart } from '../charts/plot.js';
import type { Point, Series } from '../charts/series.js';
import { duration } from '../format.js';
import { Card, Figures } from '../parts/layout.js';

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
  const series: Series[] = [{ label: 'Done', shape: 'line', colour: 'work', points }];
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

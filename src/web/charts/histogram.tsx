import type { VNode } from 'preact';
import type { Distribution } from '../../core/model/timeline.js';
import { counted } from '../../core/model/wording.js';
import { duration } from '../format.js';
import { countAxis, secondsAxis, tickOf } from './axes.js';
import { Chart } from './plot.js';
import type { Point, Series } from './series.js';

/** A stage's durations, with a line at one run's. */
export function Histogram({ of, own_s }: { of: Distribution; own_s?: number | undefined }): VNode | null {
  const [first, last] = [of.histogram[0], of.histogram.at(-1)];
  if (first?.to_s == null || last === undefined) return null;
  const width = first.to_s - first.from_s;
  const end_s = last.from_s + width;
  const pointOf = ({ from_s, to_s, count }: typeof first): Point => ({
    x: from_s + width / 2,
    y: count,
    title: `${tickOf(from_s, end_s)} ${to_s === null ? 'and more' : `to ${tickOf(to_s, end_s)}`}`,
  });
  const series: Series[] = [
    {
      label: 'Runs',
      shape: 'bars',
      colour: 'work',
      points: of.histogram.filter(({ to_s }) => to_s !== null).map(pointOf),
    },
  ];
  if (last.to_s === null) {
    const label = `Longer, up to ${duration(of.quantiles_s.at(-1))}`;
    // The empty bin tells Chart.js how wide a bar is.
    series.push({
      label,
      shape: 'bars',
      colour: 'wait',
      points: [{ x: last.from_s - width / 2, y: null }, pointOf(last)],
    });
  }
  if (own_s !== undefined) {
    const x = Math.min(own_s, end_s - (last.to_s === null ? width / 2 : 0));
    const tallest = Math.max(...of.histogram.map(({ count }) => count));
    const label = `This run, ${duration(own_s)}`;
    series.push({
      label,
      shape: 'guide',
      colour: 'text',
      points: [0, tallest].map((y) => ({ x, y, title: '' })),
    });
  }
  const min = Math.min(first.from_s, own_s ?? Infinity);
  return (
    <Chart
      summary={`Histogram of ${counted(of.count, 'run')} of ${of.name}: median ${duration(of.p50_s)}, 90th percentile ${duration(of.p90_s)}`}
      series={series}
      x={{ ...secondsAxis(end_s, end_s - min), min, max: end_s }}
      y={countAxis('runs')}
    />
  );
}

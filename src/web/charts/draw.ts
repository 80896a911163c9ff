import {
  BarController,
  BarElement,
  Chart,
  type ChartDataset,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  type ScaleOptions,
  Tooltip,
} from 'chart.js';
import type { Axis, Plot, Point, Series } from './series.js';
import { STROKES } from './strokes.js';

// The only file that imports Chart.js. It is loaded when a chart is first shown, so a timeline does not wait for it.

Chart.register(BarController, BarElement, LinearScale, LineController, LineElement, PointElement, Tooltip);

type Kind = 'line' | 'bar';
export type Drawn = Chart<Kind, Point[]>;

/** Draws the plot, on the chart that the canvas already has if there is one. */
export function draw(canvas: HTMLCanvasElement, plot: Plot, drawn: Drawn | null): Drawn {
  const colour = (name: string): string => {
    canvas.style.color = `var(--${name})`;
    return getComputedStyle(canvas).color;
  };
  Object.assign(Chart.defaults.font, { family: getComputedStyle(canvas).fontFamily, size: 11 });
  const [text, rule] = [colour('muted'), colour('rule')];
  const hasBars = plot.series.some(({ shape }) => shape === 'bars');

  const scaleOf = (
    { title, format, min, max, step }: Axis,
    isY: boolean,
  ): ScaleOptions<'linear'> & { type: 'linear' } => ({
    type: 'linear',
    min,
    max,
    beginAtZero: isY,
    offset: false,
    stacked: hasBars && !isY,
    title: { display: title !== undefined, text: title, color: text, padding: 2 },
    border: { display: !isY, color: rule },
    grid: { display: isY, color: rule, offset: false },
    ticks: {
      color: text,
      maxRotation: 0,
      autoSkipPadding: isY ? 3 : 12,
      maxTicksLimit: isY ? 6 : 9,
      includeBounds: false,
      stepSize: step,
      callback: (value) => format(Number(value)),
    },
  });
  const pointAt = (series: number, index: number): Point | undefined => plot.series[series]?.points[index];

  const chart = drawn ?? new Chart<Kind, Point[]>(canvas, { type: 'line', data: { datasets: [] } });
  chart.data.datasets = plot.series.map((series) => datasetOf(series, colour(series.colour)));
  chart.options = {
    animation: false,
    maintainAspectRatio: false,
    interaction: { mode: 'nearest', intersect: false },
    scales: { x: scaleOf(plot.x, false), y: scaleOf(plot.y, true) },
    onHover: (_, [near]) => {
      canvas.style.cursor = near && pointAt(near.datasetIndex, near.index)?.link ? 'pointer' : '';
    },
    onClick: (_, [near]) => {
      const link = near && pointAt(near.datasetIndex, near.index)?.link;
      if (link !== undefined) location.hash = link;
    },
    plugins: {
      tooltip: {
        displayColors: false,
        callbacks: {
          title: ([item]) =>
            (item &&
              (pointAt(item.datasetIndex, item.dataIndex)?.title ?? plot.x.format(item.parsed.x ?? 0))) ??
            '',
          label: ({ dataset, parsed }) =>
            plot.series.some(
              ({ label, shape }) => label === dataset.label && (shape === 'guide' || shape === 'crosses'),
            )
              ? (dataset.label ?? '')
              : `${dataset.label ?? ''}: ${plot.y.format(Number((parsed.y ?? 0).toPrecision(4)))}`,
        },
      },
    },
  };
  chart.update();
  return chart;
}

function datasetOf({ label, shape, points }: Series, colour: string): ChartDataset<Kind, Point[]> {
  const common = { label, data: points, borderColor: colour, backgroundColor: colour, clip: false as const };
  if (shape === 'bars')
    return {
      ...common,
      type: 'bar',
      order: 1,
      barPercentage: 0.92,
      categoryPercentage: 1,
      maxBarThickness: 36,
    };
  const { width, dash = [], dot = 0, isCross } = STROKES[shape];
  return {
    ...common,
    type: 'line',
    showLine: width > 0,
    borderWidth: width,
    borderDash: dash,
    pointRadius: dot,
    ...(isCross && { pointStyle: 'crossRot', pointBorderWidth: 2, pointHoverRadius: dot }),
  };
}

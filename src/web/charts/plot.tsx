import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Trouble } from '../parts/loaded.js';
import { useShared } from '../shared.js';
import { theme } from '../theme.js';
import type { Drawn } from './draw.js';

export interface Point {
  x: number;
  /** Null breaks a line. */
  y: number | null;
  title?: string;
  link?: string;
}

export interface Series {
  label: string;
  /** Series of one plot differ in shape, and not in colour alone. */
  shape: 'line' | 'marked' | 'dashed' | 'guide' | 'dots' | 'heavy' | 'bars';
  colour: 'work' | 'wait' | 'bad' | 'amber' | 'text' | 'muted';
  points: Point[];
}

export interface Axis {
  format: (value: number) => string;
  title?: string;
  min?: number;
  max?: number;
  step?: number;
}

export interface Plot {
  /** What it shows, for those who cannot see it. */
  summary: string;
  series: Series[];
  x: Axis;
  y: Axis;
}

export function Chart(plot: Plot): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  const drawn = useRef<Drawn | null>(null);
  const [isMissing, setMissing] = useState(false);
  useEffect(() => {
    import('./draw.js').then(
      ({ draw }) => {
        if (canvas.current !== null) drawn.current = draw(canvas.current, plot, drawn.current);
      },
      () => setMissing(true),
    );
  }, [JSON.stringify(plot), useShared(theme)]);
  useEffect(() => () => drawn.current?.destroy(), []);

  return isMissing ? (
    <Trouble>The charts could not be loaded. Reload the page.</Trouble>
  ) : (
    <div class="chart">
      <canvas ref={canvas} role="img" aria-label={plot.summary} />
    </div>
  );
}

import type { Shape } from './strokes.js';

// What a chart shows, apart from how it is drawn.

export interface Point {
  x: number;
  /** Null breaks a line. */
  y: number | null;
  title?: string;
  link?: string;
}

export interface Series {
  label: string;
  shape: Shape;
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

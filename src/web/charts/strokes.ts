interface Stroke {
  width: number;
  dash?: number[];
  /** The radius of the dot at each point. */
  dot?: number;
  isCross?: boolean;
}

export type Shape = 'line' | 'marked' | 'dashed' | 'guide' | 'dots' | 'crosses' | 'heavy' | 'bars';

/** Series of one plot differ in shape, and not in colour alone. The chart and its legend both draw from this. */
export const STROKES: Record<Shape, Stroke> = {
  line: { width: 1.75 },
  marked: { width: 1.75, dot: 2.25 },
  dashed: { width: 1.25, dash: [6, 3] },
  guide: { width: 1.5, dash: [2, 3] },
  dots: { width: 0, dot: 2.5 },
  crosses: { width: 0, dot: 6, isCross: true },
  heavy: { width: 5 },
  bars: { width: 9 },
};

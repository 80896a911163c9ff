import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Trouble } from '../parts/loaded.js';
import { useShared } from '../shared.js';
import { theme } from '../theme.js';
import type { Drawn } from './draw.js';
import type { Plot, Series } from './series.js';
import { STROKES } from './strokes.js';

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
      <ul class="legend">{plot.series.length > 1 && plot.series.map((series) => <Key {...series} />)}</ul>
      <div>
        <canvas ref={canvas} role="img" aria-label={plot.summary} />
      </div>
    </div>
  );
}

function Key({ label, shape, colour }: Series): VNode {
  const { width, dash = [], dot = 0, isCross } = STROKES[shape];
  return (
    <li>
      <svg width="16" height="10" style={{ color: `var(--${colour})` }} aria-hidden="true">
        <path d="M0 5h16" stroke="currentColor" stroke-width={width} stroke-dasharray={dash.join(' ')} />
        {isCross ? (
          <path d="M4 1l8 8M12 1l-8 8" stroke="currentColor" stroke-width="2" />
        ) : (
          <circle cx="8" cy="5" r={dot * 1.3} fill="currentColor" />
        )}
      </svg>
      {label}
    </li>
  );
}

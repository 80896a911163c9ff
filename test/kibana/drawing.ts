import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * Draws each `[name, spec, answer]` with Vega-Lite 5 and 6. With DRAWINGS set to a folder, the SVGs are kept there.
 * It takes a process of its own, since Jest on Node 20 cannot load Vega's mix of modules.
 */
export function draw(jobs) {
  const drawn = JSON.parse(
    execFileSync(process.execPath, ['test/kibana/draw.js'], { input: JSON.stringify(jobs), maxBuffer: 1e8 }),
  );
  const folder = process.env.DRAWINGS;
  if (folder) mkdirSync(folder, { recursive: true });
  if (folder)
    for (const { name, major, svg } of drawn) writeFileSync(join(folder, `${name}-${major}.svg`), svg);
  return drawn;
}

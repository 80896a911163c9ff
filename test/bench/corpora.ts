import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { asPage, asPodLog, simulate } from '../../src/simulator/pipeline.js';

export const CORPUS_BYTES = 97e6;
export const USUAL_PAGES = 6500;

/** Simulated days, each with submissions of its own. */
function* simulated(render, atOnce = 2) {
  for (let seed = 0; ; seed++) {
    const scenario = simulate({ seed, submissions: 50 * atOnce, atOnce, start: Date.UTC(2025, 0, 1 + seed) });
    for (const text of render(scenario)) yield text.replace(/(?<=sim-[a-z]+[-_])(?=\d)/g, String(seed));
  }
}

export const simulatedPages = () =>
  simulated(({ lives }) => lives.map((life) => asPage(life, Infinity, true)));
export const simulatedPod = (atOnce) => simulated(({ log }) => [asPodLog(log)], atOnce);

/** The real pages in `SAMPLES`, over and over under new names. */
function* renamedSamples() {
  const folder = join(process.env.SAMPLES, 'samples');
  const pages = readdirSync(folder)
    .filter((file) => file.endsWith('.txt'))
    .map((file) => readFileSync(join(folder, file), 'utf8'));
  for (let at = 0; ; at++) {
    const page = pages[at % pages.length];
    const id = /^submission_id: (\S+)/m.exec(page)[1];
    const renamed = `dev${at % 97}-model_${at}_v${1 + (at % 7)}`;
    yield `${page.replaceAll(id, renamed).replaceAll(id.replaceAll('_', '-'), renamed.replaceAll('_', '-'))}\n`;
  }
}

function* firstPieces(pieces, count) {
  for (const piece of pieces) {
    if (count-- === 0) return;
    yield piece;
  }
}

export function* firstBytes(pieces, bytes) {
  for (const piece of pieces) {
    yield piece;
    if ((bytes -= Buffer.byteLength(piece)) <= 0) return;
  }
}

/** Real pages where there are any. */
export function somePages(count) {
  return firstPieces(process.env.SAMPLES ? renamedSamples() : simulatedPages(), count);
}

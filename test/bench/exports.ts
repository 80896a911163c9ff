import { join } from 'node:path';
import { markdownTable } from '../../scripts/markdown.js';
import { DAY } from '../../src/core/model/units.js';
import { POD, rawLog, RECORDS, simulatedLines } from '../support/collectors.js';
import { firstBytes } from './corpora.js';
import { inFolder, megabytes, seconds, timedCommand, written } from './measuring.js';

const SIZES_MB = [10, 60];
const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
const escaped = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

export const SHAPES = [
  { name: 'The raw log', line: (line) => rawLog([line]) },
  {
    name: 'CSV, newest first',
    isNewestFirst: true,
    head: '@timestamp,message,kubernetes.pod.name\n',
    line: ({ stamp, text }) => `${stamp},${quoted(text)},${POD.name}\n`,
  },
  {
    name: 'An indented JSON array, newest first',
    isNewestFirst: true,
    head: '[\n',
    line: ({ stamp, text }) => JSON.stringify({ timestamp: stamp, textPayload: text }, null, 2),
    between: ',\n',
    tail: '\n]\n',
  },
  {
    name: 'A search answer: one JSON document on one line',
    head: '{"hits":{"hits":[',
    line: (line) => JSON.stringify({ _source: RECORDS.Filebeat(line) }),
    between: ',',
    tail: ']}}',
  },
  {
    name: 'A saved HTML page',
    head: '<!DOCTYPE html><body>',
    line: ({ stamp, text }) => `<div><span class="time">${stamp}</span> ${escaped(text)}</div>`,
  },
];

/** The lines of one day after another, each with submissions of its own. A `step` of -1 goes back in time. */
export function* simulatedDays(step) {
  const day = simulatedLines(40);
  for (let at = 0; ; at++)
    yield day.map(({ stamp, text, offset }) => ({
      stamp: new Date(Date.parse(stamp) + step * at * DAY).toISOString().slice(0, 10) + stamp.slice(10),
      text: text.replace(/(?<=sim-[a-z]+[-_])(?=\d)/g, String(at)),
      offset,
    }));
}

export function* exported({ isNewestFirst = false, head = '', line, between = '', tail = '' }, bytes) {
  function* body() {
    let before = head;
    for (const lines of simulatedDays(isNewestFirst ? -1 : 1)) {
      yield before + (isNewestFirst ? lines.toReversed() : lines).map(line).join(between);
      before = between;
    }
  }
  yield* firstBytes(body(), bytes);
  yield tail;
}

function row(shape, folder) {
  const figures = SIZES_MB.flatMap((size) => {
    const result = timedCommand('parse', written(join(folder, 'export'), exported(shape, size * 1e6)));
    return [seconds(result.wall), megabytes(result.megabytes)];
  });
  return [shape.name, ...figures];
}

export async function exportsSection() {
  const titles = SIZES_MB.flatMap((size) => [`${size} MB: time`, 'Peak memory']);
  const rows = await inFolder((folder) => SHAPES.map((shape) => row(shape, folder)));
  return `## Exports

\`parse\` on a simulated pod's log in each shape, as a whole process with its output thrown away; one run each. The sizes are those of the files,
so an export holds fewer lines than the raw log.

${markdownTable([['File', ...titles], ...rows])}
`;
}

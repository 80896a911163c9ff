// Usage: run-ts.js parse-phases.ts FILE. Prints the seconds that each phase of `parse` takes on a pod's log, as JSON.
import { createReadStream } from 'node:fs';
import { loadSettings } from '../../src/app/settings/load.js';
import { eventLines } from '../../src/cli/event-lines.js';
import { entriesOf } from '../../src/core/parse/entries.js';
import { Placer } from '../../src/core/parse/placer.js';
import { Batcher } from '../../src/core/read/batcher.js';
import { StreamReader } from '../../src/core/read/stream-reader.js';
import { Envelopes } from '../../src/core/unwrap/envelopes.js';
import { LineSplitter } from '../../src/core/unwrap/line-splitter.js';
import { createEngine } from '../../src/ingest/engine.js';

const reading = { ...createEngine(loadSettings({}, {})), batcher: new Batcher('events') };
const [envelopes, reader] = [new Envelopes(reading.grammar), new StreamReader('bench', {}, reading)];
const placed = [];
const placer = new Placer((entry, { position }) => placed.push([entry, position]), '');
const splitter = new LineSplitter((text, cut) => {
  for (const entry of entriesOf(envelopes.unwrap(text, cut), reading.grammar, false)) placer.push(entry);
});

const phases = {
  lines: (chunk) => splitter.push(chunk),
  fold: () => placed.splice(0).forEach(([entry, position]) => reader.push(entry, position)),
  json: () => eventLines(reading.batcher.take().events),
};
const seconds = { lines: 0, fold: 0, json: 0 };
for await (const chunk of createReadStream(process.argv[2], { highWaterMark: 32 * 1024 })) {
  for (const [name, work] of Object.entries(phases)) {
    const began = performance.now();
    work(chunk);
    seconds[name] += (performance.now() - began) / 1000;
  }
}
console.log(JSON.stringify(seconds));

import { parentPort, workerData } from 'node:worker_threads';
import type { Settings } from '../app/settings/schema.js';
import { Batcher } from '../core/read/batcher.js';
import { DocumentReader } from '../core/read/document-reader.js';
import { LineSplitter } from '../core/unwrap/line-splitter.js';
import { createEngine } from '../ingest/engine.js';
import { systemClock } from '../runtime/clock.js';
import { eventLines, smallChunks } from './event-lines.js';

// The second thread of `parse`: whole pages in, their JSON lines out.

const reading = {
  ...createEngine({ ...(workerData as Settings), placeOf: String }),
  batcher: new Batcher('events'),
};

parentPort?.on('message', (pages: Uint8Array) => {
  const reader = new DocumentReader(reading);
  const splitter = new LineSplitter((text, cut) => reader.push(text, cut));
  const lines: Buffer[] = [];
  for (const chunk of smallChunks(Buffer.from(pages.buffer, pages.byteOffset, pages.length))) {
    splitter.push(chunk);
    lines.push(eventLines(reading.batcher.take().events));
  }
  reader.end(systemClock.now());
  parentPort?.postMessage(Buffer.concat([...lines, eventLines(reading.batcher.take().events)]));
});

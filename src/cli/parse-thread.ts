import { parentPort, workerData } from 'node:worker_threads';
import { LineSplitter } from '../core/unwrap/line-splitter.js';
import { Batcher } from '../core/read/batcher.js';
import { DocumentReader } from '../core/read/document-reader.js';
import type { Settings } from '../app/settings/schema.js';
import { createEngine } from '../ingest/engine.js';
import { eventLines, morsels } from './event-lines.js';

// The second thread of `parse`: whole pages in, their JSON lines out.

const reading = {
  ...createEngine({ ...(workerData as Settings), placeOf: String }),
  batcher: new Batcher('events'),
};

parentPort?.on('message', (pages: Uint8Array) => {
  const reader = new DocumentReader(reading);
  const splitter = new LineSplitter((text, cut) => reader.push(text, cut));
  const lines: Buffer[] = [];
  for (const morsel of morsels(Buffer.from(pages.buffer, pages.byteOffset, pages.length))) {
    splitter.push(morsel);
    lines.push(eventLines(reading.batcher.take().events));
  }
  reader.end(Date.now());
  parentPort?.postMessage(Buffer.concat([...lines, eventLines(reading.batcher.take().events)]));
});

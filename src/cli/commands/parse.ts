import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { loadSettings } from '../../app/settings/load.js';
import type { Settings } from '../../app/settings/schema.js';
import { Batcher } from '../../core/read/batcher.js';
import { wholePagesIn } from '../../core/unwrap/page-boundaries.js';
import { createEngine } from '../../ingest/engine.js';
import { readInputs } from '../../ingest/read-inputs.js';
import { inputsAt } from '../../ingest/sources/files/inputs.js';
import { unpacked } from '../../ingest/sources/files/unpacked.js';
import type { Input } from '../../ingest/sources/source.js';
import { keepHeapSmall } from '../../runtime/heap.js';
import { eventLines, smallChunks } from '../event-lines.js';
import type { Flags } from '../flags.js';
import { printBytes, reportFault, warn } from '../output.js';

/** A second thread pays for its start only on inputs larger than this. */
const SHARED_FROM_BYTES = 2 * 1024 * 1024;
const MOST_PENDING_CHUNKS = 3;
const MOST_UNPRINTED = 64;

export async function parse(paths: string[], flags: Flags): Promise<void> {
  const { placeOf, ...settings } = loadSettings(flags, process.env);
  const reading = { ...createEngine({ ...settings, placeOf }), batcher: new Batcher('events') };
  const printer = new Printer();
  keepHeapSmall('import');
  const worker = new ParseWorker(settings);
  const inputs = inputsAt(paths, reportFault).map((input) =>
    worker.sharing(unpacked(input, reading.grammar), printer),
  );
  try {
    const handlers = { onFault: reportFault, onWarning: warn };
    for await (const { events } of readInputs(inputs, reading, 0, handlers))
      await printer.add(eventLines(events));
    await printer.finish();
  } finally {
    await worker.close();
  }
}

/** Prints in the order of the input, whichever thread finishes first. */
class Printer {
  private readonly unprinted: Promise<void>[] = [];

  async add(lines: Uint8Array | Promise<Uint8Array>): Promise<void> {
    const turn = Promise.all([lines, this.unprinted.at(-1)]);
    this.unprinted.push(turn.then(([bytes]) => printBytes(bytes)));
    if (this.unprinted.length > MOST_UNPRINTED) await this.unprinted.shift();
  }

  async finish(): Promise<void> {
    await Promise.all(this.unprinted);
  }
}

/** A second thread, which takes whole pages out of a large input whenever it has room. */
class ParseWorker {
  private worker: Worker | null = null;
  private bytesSeen = 0;
  private readonly waiting: ((lines: Uint8Array) => void)[] = [];

  constructor(private readonly settings: Settings) {}

  sharing(input: Input, printer: Printer): Input {
    return { ...input, read: (onRawBytes) => this.remainderOf(input.read(onRawBytes), printer) };
  }

  async close(): Promise<void> {
    await this.worker?.terminate();
  }

  private async *remainderOf(chunks: AsyncIterable<Buffer>, printer: Printer): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      const isWorthIt = (this.bytesSeen += chunk.length) > SHARED_FROM_BYTES && availableParallelism() > 1;
      const [start, end] = (isWorthIt && this.waiting.length < MOST_PENDING_CHUNKS
        ? wholePagesIn(chunk)
        : null) ?? [0, 0];
      if (end > 0) {
        yield* smallChunks(chunk.subarray(0, start));
        await printer.add(this.parse(chunk.subarray(start, end)));
      }
      yield* smallChunks(chunk.subarray(end));
    }
  }

  private parse(pages: Buffer): Promise<Uint8Array> {
    this.worker ??= new Worker(new URL('./parse-thread.js', import.meta.url), {
      workerData: this.settings,
      resourceLimits: { maxYoungGenerationSizeMb: 24 },
    }).on('message', (lines: Uint8Array) => this.waiting.shift()?.(lines));
    this.worker.postMessage(pages);
    return new Promise((resolve) => this.waiting.push(resolve));
  }
}

import { StagewatchError } from '../core/model/errors.js';
import type { Batch } from '../core/model/observations.js';
import { DocumentReader } from '../core/read/document-reader.js';
import { InputReport, type InputSummary } from '../core/read/input-report.js';
import type { Reading } from '../core/read/stream-reader.js';
import { LineSplitter, MOST_LINES_AT_ONCE, withFewLines } from '../core/unwrap/line-splitter.js';
import { type Clock, systemClock } from '../runtime/clock.js';
import { unpacked } from './sources/files/unpacked.js';
import type { Input } from './sources/source.js';

export interface ReadObserver {
  onBytes?: (count: number) => void;
  /** An input could not be read, or not to its end. The others still are. */
  onFault: (error: StagewatchError) => void;
  onWarning: (text: string) => void;
  onInput?: (summary: InputSummary) => void;
}

/** Reads inputs to their ends, one after another, and gives a batch for every `batchBytes` of them. */
export async function* readInputs(
  inputs: Input[],
  reading: Reading,
  batchBytes: number,
  observer: ReadObserver,
  clock: Clock = systemClock,
): AsyncGenerator<Batch> {
  const { batcher } = reading;
  let unsent = 0;
  let unended: DocumentReader | null = null;
  for (const [index, packed] of inputs.entries()) {
    const input = unpacked(packed, reading.grammar);
    const reader: DocumentReader = unended ?? new DocumentReader(reading, undefined, input.pod);
    const splitter = new LineSplitter((text, cut) => reader.push(text, cut));
    const report = new InputReport(input.name, reading.grammar, input.unpacking);
    batcher.onEvent = (event) => report.add(event);
    let isWhole = true;
    try {
      for await (const chunk of input.read(observer.onBytes ?? (() => undefined))) {
        // What comes down a pipe may be all there is for a while.
        const mayPause = input.bytes === null && chunk.length < 65_536;
        for (const piece of withFewLines(chunk)) {
          splitter.push(piece);
          if ((unsent += piece.length) < batchBytes && batcher.size < MOST_LINES_AT_ONCE && !mayPause)
            continue;
          unsent = 0;
          if (batcher.observe !== undefined) reader.publish();
          yield batcher.take();
        }
      }
    } catch (error) {
      if (!(error instanceof StagewatchError)) throw error;
      if (error.fault === 'bad_input') observer.onFault(error);
      else observer.onWarning(error.message);
      isWhole = false;
    }
    splitter.end();
    unended = inputs[index + 1]?.continues === true ? reader : null;
    if (unended === null) reader.end(clock.now());
    else reader.nextFile('');
    observer.onInput?.(report.summary);
    if (isWhole) report.warnings(unended !== null || input.continues === true).forEach(observer.onWarning);
  }
  yield batcher.take();
}

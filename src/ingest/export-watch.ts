import { StagewatchError } from '../core/model/errors.js';
import type { LineGrammar } from '../core/parse/entries.js';
import { newUnpacking, Unpacker } from '../core/unwrap/exports/unpacker.js';

const SAMPLE_CHARS = 64 * 1024;

/** Looks at the start of a followed log for an export's wrapping, which following does not take off. */
export class ExportWatch {
  /** Null once there is nothing more to learn. */
  private sample: string | null = '';
  private checkedChars = 0;

  constructor(private readonly grammar: LineGrammar) {}

  add(line: string): void {
    if (this.sample !== null && this.sample.length < SAMPLE_CHARS)
      this.sample += `${line.slice(0, SAMPLE_CHARS)}\n`;
  }

  /** The export's format, the first time that it shows. The sample is looked at each time it has doubled. */
  format(): string | null {
    const { sample } = this;
    if (sample === null || sample.length <= Math.min(2 * this.checkedChars, SAMPLE_CHARS - 1)) return null;
    this.checkedChars = sample.length;
    const formats = formatsOf(sample, this.grammar);
    if (formats.length > 0 || sample.length >= SAMPLE_CHARS) this.sample = null;
    return formats.join(', ') || null;
  }
}

function formatsOf(sample: string, grammar: LineGrammar): string[] {
  const unpacking = newUnpacking(grammar);
  const unpacker = new Unpacker(unpacking);
  try {
    Array.from(unpacker.push(Buffer.from(sample)));
    Array.from(unpacker.end());
  } catch (error) {
    // The sample may end in the middle of a record.
    if (!(error instanceof StagewatchError)) throw error;
  }
  // A record on each line is followed like any other line.
  return [...unpacking.formats].filter((format) => format !== 'JSON lines');
}

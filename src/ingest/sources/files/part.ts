import { crc32 } from 'node:zlib';
import { type LineHandler, LineSplitter, slicesOf } from '../../../core/unwrap/line-splitter.js';
import { eachInSlices } from '../../../runtime/turns.js';
import { withoutBom } from './decoding.js';
import type { OpenFile } from './open-file.js';
import { shapeOf } from './paths.js';
import { HEAD_BYTES, START_BYTES, TAIL_BYTES, Trail } from './trail.js';

/** How far a file was read, with checksums to recognise it later. It holds no log text, which could contain secrets. */
export type Mark = {
  inode: string;
  mtimeMs: number;
  /** The offset of the first byte that was not passed on. */
  offset: number;
  /** How many bytes it was seen to have. */
  length: number;
  /** Checksums: of its very start, and of its head together with the bytes just before the offset. */
  start: number;
  ends: number;
  /** The file was seen to disappear, so nothing more can have been written to it. */
  isOver: boolean;
};

/** Where a part's lines go. */
export interface Sink {
  push: LineHandler;
  commit(): Promise<void>;
  stop: AbortSignal;
}

const NOTHING = Buffer.alloc(0);

/** The text that a log held between two rotations. It may now be in the same file, a copy or a gzip. */
export class Part {
  file: OpenFile | null = null;
  /** The last line while it has no newline, and the mark that taking it would give. */
  private unfinished: { splitter: LineSplitter; mark: Partial<Mark> } | null = null;
  private readShape = '';

  constructor(
    readonly mark: Mark = { inode: '', mtimeMs: 0, offset: 0, length: 0, start: 0, ends: 0, isOver: false },
  ) {}

  get isOpen(): boolean {
    return this.file !== null;
  }

  /** Bytes that were seen to be there, and were never read. */
  get missed(): number {
    return this.mark.length - (this.unfinished?.mark.offset ?? this.mark.offset);
  }

  /** `whole`: the file holds all that was read. `start`: it is a copy that stops short of that. */
  async foundIn(file: OpenFile): Promise<'whole' | 'start' | null> {
    const { offset, start, inode } = this.mark;
    if (offset === 0) return file.inode === inode ? 'whole' : null;
    if (crc32(await file.bytesAt(0, Math.min(offset, START_BYTES))) !== start) return null;
    if ((await this.endsIn(file)) !== null) return 'whole';
    return (await file.bytesAt(offset - 1, 1)).length === 0 ? 'start' : null;
  }

  async moveTo(file: OpenFile): Promise<void> {
    await this.close();
    this.file = file;
    Object.assign(this.mark, { inode: file.inode, isOver: false });
  }

  /** Reads what is new, and returns whether the file had changed. A file that now holds other text is closed. */
  async readOn(sink: Sink): Promise<boolean> {
    const { file, mark } = this;
    await file?.restat();
    if (file === null || shapeOf(file.stats) === this.readShape) return false;
    await file.sniff();
    if (!file.isReadable) return false;
    const ends = await this.endsIn(file);
    if (ends === null) {
      await this.close();
      return true;
    }

    mark.mtimeMs = file.stats.mtimeMs;
    if (file.isPlain) mark.length = Math.max(mark.length, file.stats.size);
    const splitter = new LineSplitter(sink.push);
    const trail = new Trail(mark.offset, ...ends);
    for await (const chunk of file.chunksFrom(mark.offset)) {
      await eachInSlices(slicesOf(trail.end === 0 ? withoutBom(chunk) : chunk), (slice) =>
        splitter.push(slice),
      );
      trail.add(chunk, splitter.held);
      Object.assign(mark, trail.at(trail.end - splitter.held), { length: Math.max(mark.length, trail.end) });
      this.unfinished = splitter.held === 0 ? null : { splitter, mark: trail.at(trail.end) };
      await sink.commit();
      if (sink.stop.aborted) return true;
    }
    this.readShape = shapeOf(file.stats);
    // It was truncated while it was read.
    if (this.missed > 0) await this.close();
    else if (!file.isPlain && this.takeLastLine()) await sink.commit();
    return true;
  }

  /** Hands over a last line that has no newline, and returns whether there was one. */
  takeLastLine(): boolean {
    const { unfinished } = this;
    this.unfinished = null;
    unfinished?.splitter.end();
    Object.assign(this.mark, unfinished?.mark);
    return unfinished !== null;
  }

  async close(): Promise<void> {
    await this.file?.close();
    this.file = null;
    this.readShape = '';
  }

  /** The head and the tail of what was read, if the file has them. */
  private async endsIn(file: OpenFile): Promise<[head: Buffer, tail: Buffer] | null> {
    const { offset, ends } = this.mark;
    if (offset === 0) return [NOTHING, NOTHING];
    const tailBytes = Math.min(offset, TAIL_BYTES);
    const head = await file.bytesAt(0, Math.min(offset, HEAD_BYTES));
    const tail = await file.bytesAt(offset - tailBytes, tailBytes);
    return tail.length === tailBytes && new Trail(offset, head, tail).at(offset).ends === ends
      ? [head, tail]
      : null;
  }
}

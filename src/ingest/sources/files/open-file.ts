import type { Stats } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { withFewLines } from '../../../core/unwrap/line-splitter.js';
import type { Clock } from '../../../runtime/clock.js';
import { BinaryFileError } from '../../../runtime/text-files.js';
import { decoded, encodingOf } from './decoding.js';
import { inodeOf } from './paths.js';

const CHUNK_BYTES = 256 * 1024;
const SNIFFED_BYTES = 1024;
const OVERLAP_BYTES = 256;
const SETTLED_MS = 700;

/** A file that is held open, so that it can be renamed or deleted while it is read. Offsets are in its decoded text. */
export class OpenFile {
  /** It needs no decoding, so it can be entered in the middle. */
  isPlain = true;

  private constructor(
    public path: string,
    private readonly handle: FileHandle,
    public stats: Stats,
    private readonly clock: Clock,
  ) {}

  static async at(path: string, clock: Clock): Promise<OpenFile> {
    const handle = await open(path);
    return new OpenFile(path, handle, await handle.stat(), clock);
  }

  get inode(): string {
    return inodeOf(this.stats);
  }

  /** Half of a gzip stream cannot be told from a damaged one, so an encoded file is left alone while it changes. */
  get isReadable(): boolean {
    return this.isPlain || Math.abs(this.clock.now() - this.stats.mtimeMs) > SETTLED_MS;
  }

  async restat(): Promise<void> {
    this.stats = await this.handle.stat();
  }

  async sniff(): Promise<void> {
    const encoding = encodingOf(await this.rawAt(0, SNIFFED_BYTES));
    if (encoding === 'binary') throw new BinaryFileError();
    this.isPlain = encoding === 'utf-8';
  }

  async bytesAt(offset: number, length: number): Promise<Buffer> {
    if (this.isPlain || length === 0) return this.rawAt(offset, length);
    let bytes = Buffer.alloc(0);
    for await (const chunk of this.chunksFrom(offset)) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length >= length) break;
    }
    return bytes.subarray(0, length);
  }

  /** Up to the size that it was last seen to have. */
  async *chunksFrom(offset: number): AsyncGenerator<Buffer> {
    if (this.isPlain) {
      for await (const chunk of this.rawFrom(offset)) yield* withFewLines(chunk);
      return;
    }
    let toSkip = offset;
    for await (const chunk of decoded(this.rawFrom(0))) {
      if (toSkip < chunk.length) yield chunk.subarray(toSkip);
      toSkip = Math.max(0, toSkip - chunk.length);
    }
  }

  close(): Promise<void> {
    return this.handle.close();
  }

  /** Reads overlap, because the file may be truncated and filled again while a chunk waits to be stored. */
  private async *rawFrom(start: number): AsyncGenerator<Buffer> {
    let overlap: Buffer = Buffer.alloc(0);
    for (let offset = start; offset < this.stats.size;) {
      const length = Math.min(CHUNK_BYTES, this.stats.size - offset);
      const bytes = await this.rawAt(offset - overlap.length, overlap.length + length);
      if (bytes.length <= overlap.length || !overlap.equals(bytes.subarray(0, overlap.length))) return;
      yield bytes.subarray(overlap.length);
      offset += bytes.length - overlap.length;
      overlap = bytes.subarray(-OVERLAP_BYTES);
    }
  }

  private async rawAt(position: number, length: number): Promise<Buffer> {
    const { buffer, bytesRead } = await this.handle.read(Buffer.allocUnsafe(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  }
}

import { open, type FileHandle } from 'node:fs/promises';
import { crc32 } from 'node:zlib';
import type { DocumentFeed, Intake } from '../../model/source.js';
import { LineSplitter } from '../../parse/line-splitter.js';
import { BinaryFileError, decoded, encodingOf, withoutBom } from './decoding.js';

/** The offset of the first byte that was not handed over, and a checksum of those just before it. */
type Cursor = [offset: number, checksum: number];

/** Fits no file, so that reading starts over. */
const NO_PLACE: Cursor = [0, -1];
const CHUNK_BYTES = 512 * 1024;
const CHECKED_BYTES = 1024;
/** After this much silence nothing waits for a next line; after more, a line does not wait for its newline. */
const QUIET_MS = 700;
const LAST_LINE_MS = 5000;

/** One file, held open so that it can be renamed or deleted while it is read. */
export class GrowingFile {
  private feed: DocumentFeed;
  private splitter: LineSplitter;
  /** Where the next read starts, and the checksum of what came before. It is past any line that is unfinished. */
  private reached: Cursor;
  private checkedMtimeMs = NaN;

  private constructor(
    private readonly name: string,
    private readonly handle: FileHandle,
    private readonly intake: Intake,
  ) {
    this.reached = (intake.cursor(name) as Cursor | undefined) ?? [0, 0];
    [this.feed, this.splitter] = this.begin(false);
  }

  static async open(name: string, path: string, intake: Intake): Promise<GrowingFile> {
    return new GrowingFile(name, await open(path), intake);
  }

  /** Reads what is new. */
  async poll(stop: AbortSignal): Promise<void> {
    const { size, mtimeMs } = await this.handle.stat();
    const isTouched = mtimeMs !== this.checkedMtimeMs || size < this.reached[0];
    this.checkedMtimeMs = mtimeMs;
    if (isTouched && (await this.cursorAt(this.reached[0]))[1] !== this.reached[1]) this.startOver();
    if (size > this.reached[0]) {
      const encoding = encodingOf(await this.bytesAt(0, CHECKED_BYTES));
      if (encoding === 'binary') throw new BinaryFileError();
      if (encoding === 'utf-8') await this.readOn(size, stop);
      else if (Date.now() - mtimeMs > QUIET_MS) await this.readEncoded(size);
    }
    if (!stop.aborted) await this.rest(Date.now() - mtimeMs);
  }

  /** The file is gone: what was written to it before that is still read. */
  async finish(stop: AbortSignal): Promise<void> {
    await this.poll(stop);
    if (!stop.aborted) await this.rest(LAST_LINE_MS);
  }

  close(): Promise<void> {
    return this.handle.close();
  }

  private begin(afresh: boolean): [DocumentFeed, LineSplitter] {
    const feed = this.intake.document(this.name, afresh);
    return [feed, new LineSplitter((text, cut) => feed.push(text, cut))];
  }

  /** It was truncated or rewritten. Ids come from content, so whatever is read twice is stored once. */
  private startOver(): void {
    this.reached = [0, 0];
    [this.feed, this.splitter] = this.begin(true);
  }

  private async readOn(size: number, stop: AbortSignal): Promise<void> {
    while (this.reached[0] < size && !stop.aborted) {
      const [offset] = this.reached;
      const chunk = await this.bytesAt(offset, Math.min(CHUNK_BYTES, size - offset));
      if (chunk.length === 0) return;
      this.splitter.push(offset === 0 ? withoutBom(chunk) : chunk);
      this.reached = await this.cursorAt(offset + chunk.length);
      await this.commit();
    }
  }

  /** A file that needs decoding cannot be taken up in the middle, so it is read whole each time it changes. */
  private async readEncoded(size: number): Promise<void> {
    this.startOver();
    const raw = this.handle.createReadStream({ start: 0, end: size - 1, autoClose: false });
    for await (const chunk of decoded(raw)) {
      this.splitter.push(chunk);
      await this.feed.commit(NO_PLACE);
    }
    this.splitter.end();
    this.reached = await this.cursorAt(size);
    await this.commit();
  }

  private async rest(silentMs: number): Promise<void> {
    const hasLastLine = silentMs >= LAST_LINE_MS && this.splitter.held > 0;
    if (hasLastLine) this.splitter.end();
    if ((silentMs >= QUIET_MS && this.feed.idle(silentMs)) || hasLastLine) await this.commit();
  }

  private async commit(): Promise<void> {
    const { held } = this.splitter;
    await this.feed.commit(held === 0 ? this.reached : await this.cursorAt(this.reached[0] - held));
  }

  private async cursorAt(offset: number): Promise<Cursor> {
    const length = Math.min(offset, CHECKED_BYTES);
    return [offset, crc32(await this.bytesAt(offset - length, length), crc32(await this.bytesAt(0, length)))];
  }

  private async bytesAt(position: number, length: number): Promise<Buffer> {
    const { buffer, bytesRead } = await this.handle.read(Buffer.allocUnsafe(length), 0, length, position);
    return buffer.subarray(0, bytesRead);
  }
}

import { Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { BinaryFileError } from '../../../runtime/text-files.js';

export type Encoding = 'gzip' | 'utf-16le' | 'utf-16be' | 'utf-8' | 'cr-endings' | 'binary';

const SNIFFED_BYTES = 512;
const [LF, CR] = [0x0a, 0x0d];
/** Progress bars also use a lone CR, so a file that opens with one does not count as having CR line endings. */
const TWO_LINES_AND_NO_BAR = /^(?![^\r]*\r?[^\r]*(?:%\||\[\d\d:\d\d))[^\r]+\r+[^\r]+\r/;
const UTF8_BOM = Buffer.from([0xef, 0xbb, 0xbf]);

export function encodingOf(start: Buffer): Encoding {
  if (start[0] === 0x1f && start[1] === 0x8b) return 'gzip';
  if (start[0] === 0xff && start[1] === 0xfe) return 'utf-16le';
  if (start[0] === 0xfe && start[1] === 0xff) return 'utf-16be';
  const sample = start.subarray(0, SNIFFED_BYTES);
  const zeros = [0, 1].map(
    (parity) => sample.filter((byte, index) => byte === 0 && index % 2 === parity).length,
  );
  const [even = 0, odd = 0] = zeros.map((count) => count / (sample.length / 2));
  if (odd > 0.5 && even < 0.1) return 'utf-16le';
  if (even > 0.5 && odd < 0.1) return 'utf-16be';
  // A log may hold a stray NUL, or a run of them where it was truncated under its writer.
  const controls = sample.filter((byte) => byte > 0 && byte < 7).length;
  if (even + odd > 0 && controls > 2) return 'binary';
  return !start.includes(LF) && TWO_LINES_AND_NO_BAR.test(sample.toString('latin1')) ? 'cr-endings' : 'utf-8';
}

export function withoutBom(start: Buffer): Buffer {
  return start.subarray(0, 3).equals(UTF8_BOM) ? start.subarray(3) : start;
}

/** UTF-8 without a BOM, from text in any encoding that we know, gzipped or not. */
export async function* decoded(
  chunks: AsyncIterable<Buffer>,
  mayBeGzip: boolean = true,
): AsyncGenerator<Buffer> {
  const iterator = chunks[Symbol.asyncIterator]();
  const { start, rest } = await peek(iterator);
  const all = async function* (first: Buffer): AsyncGenerator<Buffer> {
    yield first;
    yield* rest;
  };

  const encoding = encodingOf(start);
  if (encoding === 'binary' || (encoding === 'gzip' && !mayBeGzip)) {
    await iterator.return?.();
    throw new BinaryFileError();
  }
  if (encoding === 'utf-8') {
    yield* all(withoutBom(start));
  } else if (encoding === 'cr-endings') {
    for await (const chunk of all(withoutBom(start)))
      yield Buffer.from(chunk.map((byte) => (byte === CR ? LF : byte)));
  } else if (encoding === 'gzip') {
    const [source, gunzip] = [Readable.from(all(start)), createGunzip({ chunkSize: 64 * 1024 })];
    source.on('error', (error) => gunzip.destroy(error));
    yield* decoded(source.pipe(gunzip), false);
  } else {
    const decoder = new TextDecoder(encoding);
    for await (const chunk of all(start)) yield Buffer.from(decoder.decode(chunk, { stream: true }));
    yield Buffer.from(decoder.decode());
  }
}

/** Enough of the start to tell its encoding, however little each read gives. */
async function peek(
  iterator: AsyncIterator<Buffer>,
): Promise<{ start: Buffer; rest: AsyncIterable<Buffer> }> {
  let start = Buffer.alloc(0);
  while (start.length < 4) {
    const next = await iterator.next();
    if (next.done === true) break;
    start = Buffer.concat([start, next.value]);
  }
  return { start, rest: { [Symbol.asyncIterator]: () => iterator } };
}

import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf, StagewatchError } from '../../../core/model/errors.js';
import type { LineGrammar } from '../../../core/parse/entries.js';
import { newUnpacking, Unpacker } from '../../../core/unwrap/exports/unpacker.js';
import type { Input } from '../source.js';

const SPILL_CHUNK_BYTES = 64 * 1024;

/** The log inside an input, which may be an export. */
export function unpacked(input: Input, grammar: LineGrammar, isSaved: boolean = input.bytes !== null): Input {
  if (input.unpacking !== undefined) return input;
  const unpacking = newUnpacking(grammar, spill, isSaved);
  function* named(pieces: Iterable<Buffer>): Generator<Buffer> {
    try {
      yield* pieces;
    } catch (cause) {
      if (!(cause instanceof StagewatchError)) throw cause;
      throw new StagewatchError('bad_input', `Cannot read all of ${input.name}: ${cause.message}`, { cause });
    }
  }
  return {
    ...input,
    unpacking,
    async *read(onRawBytes): AsyncGenerator<Buffer> {
      const unpacker = new Unpacker(unpacking);
      try {
        for await (const chunk of input.read(onRawBytes)) yield* named(unpacker.push(chunk));
      } finally {
        // What came before a fault is still read.
        yield* named(unpacker.end());
      }
    },
  };
}

/** The file loses its name at once, so that nothing is left behind however the process ends. */
function spill(bytes: Buffer): Iterable<Buffer> {
  const path = join(tmpdir(), `stagewatch-${randomUUID()}`);
  try {
    const file = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    writeFileSync(file, bytes);
    return chunksOf(file, bytes.length);
  } catch (error) {
    throw new StagewatchError(
      'bad_input',
      `it is sorted in ${tmpdir()}, which failed: ${messageOf(error)}. Set TMPDIR to a folder with room.`,
    );
  }
}

function* chunksOf(file: number, length: number): Generator<Buffer> {
  for (let at = 0; at < length; at += SPILL_CHUNK_BYTES) {
    const chunk = Buffer.allocUnsafe(SPILL_CHUNK_BYTES);
    yield chunk.subarray(0, readSync(file, chunk, 0, chunk.length, at));
  }
  closeSync(file);
}

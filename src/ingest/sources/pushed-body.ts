import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { StagewatchError } from '../../core/model/errors.js';
import { LIMITS } from '../../core/model/limits.js';
import type { LineGrammar } from '../../core/parse/entries.js';
import { BinaryFileError } from '../../runtime/text-files.js';
import { decoded } from './files/decoding.js';
import { unpacked } from './files/unpacked.js';
import type { Input } from './source.js';

/** Small enough that the service answers other requests between chunks. */
const CHUNK_BYTES = 64 * 1024;
/** Each row of an export is handed on with its time and its pod, so the text can grow. */
const MOST_UNPACKED_BYTES = 2 * LIMITS.decompressedBytes;

/** A pushed body is decoded as a file is. */
export async function decodedBody(body: Buffer): Promise<Buffer> {
  try {
    return await buffer(decoded(Readable.from([body]), false));
  } catch (error) {
    throw error instanceof BinaryFileError
      ? new StagewatchError('bad_input', 'The body is not text. Send a log, plain or gzipped.')
      : error;
  }
}

export function inputOf(name: string, text: Buffer): Input {
  return {
    name,
    bytes: text.length,
    async *read(): AsyncGenerator<Buffer> {
      for (let at = 0; at < text.length; at += CHUNK_BYTES) {
        if (at > 0) await yieldTurn();
        yield text.subarray(at, at + CHUNK_BYTES);
      }
    },
  };
}

/** The log in a body, which may be an export. */
export async function unpackedBody(
  body: Buffer,
  grammar: LineGrammar,
): Promise<{ log: Buffer; warnings: string[] }> {
  // A collector's records are put in order later, with those of its other batches.
  const input = unpacked(inputOf('the body', body), grammar, false);
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of input.read(() => undefined)) {
    if ((bytes += chunk.length) > MOST_UNPACKED_BYTES)
      throw new StagewatchError('too_large', 'The export has too many rows for one push. Send it in parts.');
    if (chunks.push(chunk) > 1) await yieldTurn();
  }
  const warnings = [...(input.unpacking?.warnings.values() ?? [])].map((text) => `The body ${text}`);
  return { log: Buffer.concat(chunks), warnings };
}

import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { StagewatchError } from '../../core/model/errors.js';
import { BinaryFileError } from '../../runtime/text-files.js';
import { decoded } from './files/decoding.js';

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

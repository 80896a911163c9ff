import { createReadStream } from 'node:fs';
import { StagewatchError } from '../../model/errors.js';
import type { Input } from '../../model/source.js';
import { BinaryFileError, decoded } from './decoding.js';
import { findFiles, STANDARD_INPUT, unreadable } from './paths.js';

const CHUNK_BYTES = 192 * 1024;

/** Files, folders and standard input, which is also what no path means. */
export function inputsAt(paths: string[], onFault: (error: StagewatchError) => void): Input[] {
  return (paths.length === 0 ? [STANDARD_INPUT] : paths).flatMap((named) => {
    if (named === STANDARD_INPUT) return [input('standard input', null, () => process.stdin, false)];
    return findFiles([named], onFault).map(({ path, stats, isIncidental }) =>
      input(
        path,
        stats.isFile() ? stats.size : null,
        () => createReadStream(path, { highWaterMark: CHUNK_BYTES }),
        isIncidental,
      ),
    );
  });
}

function input(
  name: string,
  bytes: number | null,
  open: () => AsyncIterable<Buffer>,
  isIncidental: boolean,
): Input {
  return {
    name,
    bytes,
    async *read(onRawBytes): AsyncGenerator<Buffer> {
      const counted = async function* (): AsyncGenerator<Buffer> {
        for await (const chunk of open()) {
          onRawBytes(chunk.length);
          yield chunk;
        }
      };
      try {
        yield* decoded(counted());
      } catch (error) {
        // A folder of logs may well hold a picture.
        if (isIncidental && error instanceof BinaryFileError)
          throw new StagewatchError('not_found', `Skipped ${name}: it is not text.`);
        throw unreadable(name, error);
      }
    },
  };
}

import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { StagewatchError } from '../../../core/model/errors.js';
import { BinaryFileError, unreadable } from '../../../runtime/text-files.js';
import type { Input } from '../source.js';
import { decoded } from './decoding.js';
import { livePathOf, oldestFirst, podOfPath } from './file-names.js';
import { findFiles, type FoundFile, STANDARD_INPUT } from './paths.js';

const CHUNK_BYTES = 192 * 1024;

/** The inputs at files, folders and patterns. No path means standard input. A rotated log's files come oldest first. */
export function inputsAt(paths: string[], onFault: (error: StagewatchError) => void): Input[] {
  const logs = new Map<string, FoundFile[] | null>();
  for (const named of paths.length === 0 ? [STANDARD_INPUT] : paths) {
    if (named === STANDARD_INPUT) logs.set(named, null);
    for (const file of named === STANDARD_INPUT ? [] : findFiles([named], onFault)) {
      const log = resolve(livePathOf(file.path));
      logs.set(log, [...(logs.get(log) ?? []), file]);
    }
  }
  return [...logs.values()].flatMap((files) => {
    if (files === null) return [input('standard input', null, () => process.stdin, false)];
    return files.sort(oldestFirst).map(({ path, stats, isIncidental }, index) => ({
      ...input(
        path,
        stats.isFile() ? stats.size : null,
        () => createReadStream(path, { highWaterMark: CHUNK_BYTES }),
        isIncidental,
      ),
      continues: index > 0 && files[index - 1]?.path !== path,
      pod: podOfPath(path),
    }));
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

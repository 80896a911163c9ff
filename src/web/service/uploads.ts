import { messageOf } from '../../core/model/errors.js';
import { LIMITS } from '../../core/model/limits.js';
import type { UploadSummary } from '../../ingest/upload-summary.js';
import { queryOf } from '../route.js';
import { Shared } from '../shared.js';
import { post } from './api.js';

/** It is waiting or on its way while it has neither a summary nor an error. */
export interface Upload {
  file: File;
  summary?: UploadSummary;
  error?: string;
}

/** The newest first. They outlive the view, so that Back finds them again. */
export const uploads = new Shared<Upload[]>([]);
let queue: Promise<unknown> = Promise.resolve();

export function isPending({ summary, error }: Upload): boolean {
  return summary === undefined && error === undefined;
}

/** Files go one at a time, behind any that are still waiting. One that fails does not stop the rest. */
export function upload(files: File[]): Promise<Upload[]> {
  uploads.set([...files.map((file) => ({ file })), ...uploads.value]);
  return Promise.all(
    files.map((file) => {
      const turn = queue.then(async () => {
        const ended = await send(file).then(
          (summary): Upload => ({ file, summary }),
          (error: unknown): Upload => ({ file, error: messageOf(error) }),
        );
        uploads.set(uploads.value.map((each) => (each.file === file ? ended : each)));
        return ended;
      });
      queue = turn;
      return turn;
    }),
  );
}

async function send(file: File): Promise<UploadSummary> {
  if (file.size === 0) throw new Error('It is empty.');
  // The service would close the connection, and a browser then hides its answer.
  if (file.size > LIMITS.requestBytes)
    throw new Error('It is over 16 MiB. Gzip it, or read it with "stagewatch ingest".');
  // A folder that is dropped looks like a file until it is read.
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error('It cannot be read. If it is a folder, drop the files in it.');
  });
  return post(`uploads${queryOf({ name: file.name.slice(0, 300) })}`, new Blob([bytes]));
}

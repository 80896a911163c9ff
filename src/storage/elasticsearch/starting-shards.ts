import { setTimeout as sleep } from 'node:timers/promises';
import { StagewatchError } from '../../core/model/errors.js';
import { statusOf } from './connection.js';

const RETRY_DELAYS_MS = [100, 300, 1000, 2000, 4000];

/** An index that another writer has just created cannot be read until its shards have started, so `read` is tried again. */
export async function onceStarted<Result>(read: () => Promise<Result>): Promise<Result> {
  for (const delayMs of RETRY_DELAYS_MS) {
    try {
      return await read();
    } catch (error) {
      const isStarting =
        (error instanceof StagewatchError || statusOf(error) === 503) && /shard/i.test(String(error));
      if (!isStarting) throw error;
    }
    await sleep(delayMs);
  }
  return read();
}

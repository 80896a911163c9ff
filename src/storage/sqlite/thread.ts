import { workerData } from 'piscina';
import { StagewatchError } from '../../core/model/errors.js';
import { systemClock } from '../../runtime/clock.js';
import { openForQueries, withSmallCache } from './database.js';
import { refuseIfDamaged } from './faults.js';
import { type Parts, partsOf } from './parts.js';

// One of a service's SQLite threads. It has a connection of its own, and makes the calls that it is sent.

export interface ThreadData {
  path: string;
  outboxBytes?: number;
  searchLimitMs?: number;
}

export interface Call {
  part: keyof Parts;
  method: string;
  args: unknown[];
}

export interface Answer {
  value?: unknown;
  /** An error loses its class on its way to another thread. */
  failure?: Pick<StagewatchError, 'fault' | 'message'>;
}

let parts: Parts | undefined;

function open({ path, outboxBytes, searchLimitMs = Infinity }: ThreadData): Parts {
  // Opening a file that was deleted would make an empty one.
  refuseIfDamaged(path);
  const opened = partsOf(withSmallCache(openForQueries(path)), outboxBytes, { clock: systemClock });
  opened.store.searchLimitMs = searchLimitMs;
  return opened;
}

export default async function answer({ part, method, args }: Call): Promise<Answer> {
  try {
    parts ??= open(workerData as ThreadData);
    const object = parts[part] as unknown as Record<string, (...values: unknown[]) => unknown>;
    return { value: await object[method]?.(...args) };
  } catch (error) {
    if (!(error instanceof StagewatchError)) throw error;
    return { failure: { fault: error.fault, message: error.message } };
  }
}

import type { DocumentChanges } from './document-reader.js';
import type { PodChanges } from './pod-reader.js';
import type { StreamChanges } from './stream-reader.js';

// A reader's state can be megabytes, and a line changes little of it. So a reader can save its changes instead.

export type ReaderChanges = PodChanges | DocumentChanges;

/** Joins a whole state and the changes after it. Steps are only collected: a stream's reader replays them as it starts. */
export function withChanges(state: ReaderChanges, changes: ReaderChanges[]): ReaderChanges {
  if (!('channels' in state))
    return (changes as PodChanges[]).reduce(
      (before, after) => ({ ...after, stream: joined(before.stream, after.stream) }),
      state,
    );
  const channels = new Map(state.channels);
  for (const [name, after] of (changes as DocumentChanges[]).flatMap((each) => each.channels)) {
    const before = channels.get(name)?.stream;
    channels.delete(name);
    if (after !== null)
      channels.set(name, before && after.stream ? { ...after, stream: joined(before, after.stream) } : after);
  }
  return { ...((changes as DocumentChanges[]).at(-1) ?? state), channels: [...channels] };
}

function joined(before: StreamChanges, after: StreamChanges): StreamChanges {
  if ('fold' in after) return after;
  (before.steps ??= []).push(...after.steps);
  return before;
}

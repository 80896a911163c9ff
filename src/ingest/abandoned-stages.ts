import { batchWith, type Observation } from '../core/model/observations.js';
import type { Engine } from '../core/read/stream-reader.js';
import type { Clock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import { repeatSeldom } from '../runtime/waiting.js';
import { journalBegan } from '../storage/checkpoint-mirror.js';
import type { Journal } from '../storage/journal.js';
import type { Store } from '../storage/store.js';
import { closed, closedIfSilent, lastSeenOf, type ObservedRun, runningRuns } from './silent-stages.js';
import type { Followed } from './sources/configured.js';

export interface AbandonedStagesContext {
  store: Store;
  journal: Journal;
  engine: Engine;
  followed: Followed;
  clock: Clock;
  log: Log;
}

/** Closes running stages that no reader has any more. */
export class AbandonedStages {
  private suspects = new Set<string>();

  constructor(private readonly context: AbandonedStagesContext) {}

  run(stop: AbortSignal): Promise<void> {
    return repeatSeldom('close abandoned stages', () => this.close(), this.context, stop);
  }

  private async close(): Promise<void> {
    const { store, journal } = this.context;
    const [suspects, observations]: [Set<string>, Observation[]] = [new Set(), []];
    for (const key of await store.runningKeys())
      for (const run of await runningRuns(store, key)) {
        const silent = closedIfSilent(run, this.context);
        if (silent !== null) observations.push(silent);
        else if (await this.hasLostItsPod(run)) {
          // Only on the second finding, so that a writer that did follow the pod can close the stage first.
          if (this.suspects.has(run.id))
            observations.push(closed(run, 'its pod ended while it was not followed'), gapOf(run));
          suspects.add(run.id);
        }
      }
    this.suspects = suspects;
    if (observations.length > 0) await journal.commit({ batch: batchWith({ observations }) });
  }

  private async hasLostItsPod(run: ObservedRun): Promise<boolean> {
    const { stream } = run;
    const { store, journal, followed } = this.context;
    if (
      !stream.startsWith('pod:') ||
      !(lastSeenOf(run) < (journalBegan(journal) ?? 0)) ||
      journal.checkpoint(stream) !== null
    )
      return false;
    const [event] = await store.eventsAfter(`${stream}:`, 1);
    return (
      event?.stream === stream &&
      event.pod !== undefined &&
      (followed.isPodGone?.(event.pod, stream) ?? false)
    );
  }
}

function gapOf({ id, stream, key, stages }: ObservedRun): Observation {
  const text = 'Lines may be missing here: the pod was deleted, and the journal that knew of it is lost.';
  return {
    type: 'notice',
    id,
    stream,
    key,
    revision: 0,
    notice: { kind: 'gap', text, time: stages.at(-1)?.last_seen ?? null },
  };
}

import { batchWith, type Observation, type ObservationOf } from '../core/model/observations.js';
import { MINUTE, SECOND } from '../core/model/units.js';
import { spokenSeconds } from '../core/model/wording.js';
import type { Engine } from '../core/read/stream-reader.js';
import { observationsOf } from '../core/timeline/submission-record.js';
import type { Clock } from '../runtime/clock.js';
import type { Log } from '../runtime/log.js';
import { repeatSeldom } from '../runtime/waiting.js';
import { journalBegan } from '../storage/checkpoint-mirror.js';
import type { Journal } from '../storage/journal.js';
import type { Store } from '../storage/store.js';
import type { Followed } from './sources/configured.js';

export interface AbandonedStagesContext {
  store: Store;
  journal: Journal;
  engine: Engine;
  followed: Followed;
  clock: Clock;
  log: Log;
}

type Run = ObservationOf<'run'>;

/** A stream's own reader gets this long to close a stage first. */
const MARGIN_MS = 10 * MINUTE;

/** Closes running stages that no reader has any more. A later line of such a stage still outranks this. */
export class AbandonedStages {
  private suspects = new Set<string>();

  constructor(private readonly context: AbandonedStagesContext) {}

  run(stop: AbortSignal): Promise<void> {
    return repeatSeldom('close abandoned stages', () => this.close(), this.context, stop);
  }

  /** A saved log may end in the middle of a stage. If that was long ago, the stage is not running. */
  async closeOld(keys: string[]): Promise<void> {
    const running = new Set(await this.context.store.runningKeys());
    await this.close(keys.filter((key) => running.has(key)));
  }

  private async close(keys?: string[]): Promise<void> {
    const { store, journal, engine, clock } = this.context;
    const [suspects, observations]: [Set<string>, Observation[]] = [new Set(), []];
    for (const key of keys ?? (await store.runningKeys())) {
      const record = await store.submissionRecord(key);
      for (const run of record === null ? [] : observationsOf(record, 'run')) {
        const stage = run.stages.at(-1);
        if (stage?.outcome !== 'running') continue;
        const lastSeen = Date.parse(stage.last_seen ?? stage.start ?? '');
        const { stageTimeLimitMs } = engine.settings;
        if (clock.now() - lastSeen > stageTimeLimitMs + MARGIN_MS)
          observations.push(
            closed(run, `it was silent for over ${spokenSeconds(stageTimeLimitMs / SECOND)}`),
          );
        else if (await this.hasLostItsPod(run, lastSeen)) {
          // Only on the second finding, so that a writer that did follow the pod can close the stage first.
          if (this.suspects.has(run.id))
            observations.push(closed(run, 'its pod ended while it was not followed'), gapOf(run));
          suspects.add(run.id);
        }
      }
    }
    if (keys === undefined) this.suspects = suspects;
    if (observations.length > 0) await journal.commit({ batch: batchWith({ observations }) });
  }

  private async hasLostItsPod({ stream }: Run, lastSeen: number): Promise<boolean> {
    const { store, journal, followed } = this.context;
    if (
      !stream.startsWith('pod:') ||
      !(lastSeen < (journalBegan(journal) ?? 0)) ||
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

function closed(run: Run, reason: string): Run {
  const stages = run.stages.map((stage) =>
    stage.outcome === 'running' ? { ...stage, outcome: 'unfinished' as const, reason } : stage,
  );
  return { ...run, stages, revision: run.revision | 1 };
}

function gapOf({ id, stream, key, stages }: Run): Observation {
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
